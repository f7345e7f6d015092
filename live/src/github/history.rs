//! All that was said on pull requests, from GraphQL, in the shape that the export's reader takes.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{GitHub, GitHubError, Repository};

const PAGE_INFO: &str = "pageInfo { hasNextPage endCursor }";
const OWN_FIELDS: &str =
    "url number title state createdAt updatedAt baseRefName baseRefOid headRefOid changedFiles";
const POST: &str = "databaseId fullDatabaseId author { __typename login } body createdAt updatedAt";
const REACTIONS: &str = "reactionGroups { content reactors { totalCount } }";
const THREAD_COMMENTS_AT_FIRST: usize = 30;

/// A list on a pull request, and what to ask of each item.
pub(super) struct Connection {
    pub(super) name: &'static str,
    pub(super) fields: String,
}

fn thread_comment() -> String {
    format!(
        "{POST} {REACTIONS} path line originalLine diffHunk originalCommit {{ oid }} pullRequestReview {{ databaseId fullDatabaseId }}"
    )
}

fn connections() -> [Connection; 4] {
    let comments = format!(
        "comments(first: {THREAD_COMMENTS_AT_FIRST}) {{ {PAGE_INFO} nodes {{ {} }} }}",
        thread_comment()
    );
    [
        Connection {
            name: "reviewThreads",
            fields: format!("id isResolved isOutdated {comments}"),
        },
        Connection {
            name: "reviews",
            fields: format!("{POST} state submittedAt commit {{ oid }}"),
        },
        Connection { name: "comments", fields: format!("{POST} {REACTIONS}") },
        Connection { name: "commits", fields: "commit { oid }".into() },
    ]
}

/// The pull requests with these numbers, in one request and one more for each further page.
pub(super) fn load(
    github: &GitHub,
    repository: &Repository,
    numbers: &[u32],
) -> Result<Vec<Value>, GitHubError> {
    let connections = connections();
    let lists = connections.iter().map(|it| it.selection("")).join(" ");
    let aliases = numbers
        .iter()
        .map(|number| format!("pr{number}: pullRequest(number: {number}) {{ ...History }}"));
    let query = format!(
        "query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {} }} }} \
         fragment History on PullRequest {{ {OWN_FIELDS} {lists} }}",
        aliases.format(" ")
    );
    let mut data =
        github.query(&query, json!({"owner": repository.owner, "name": repository.name}))?;
    let whole = |&number: &u32| {
        let mut pull = taken(&mut data, &format!("/repository/pr{number}"))?;
        for connection in &connections {
            let first = taken(&mut pull, &format!("/{}", connection.name))?;
            pull[connection.name] =
                all_pages(first, |after| connection.page(github, repository, number, after))?;
        }
        for thread in pull["reviewThreads"]["nodes"].as_array_mut().into_iter().flatten() {
            let first = taken(thread, "/comments")?;
            thread["comments"] = all_pages(first, |after| replies(github, &thread["id"], after))?;
        }
        Ok(pull)
    };
    numbers.iter().map(whole).collect()
}

impl Connection {
    fn selection(&self, arguments: &str) -> String {
        format!(
            "{}(first: 100{arguments}) {{ {PAGE_INFO} nodes {{ {} }} }}",
            self.name, self.fields
        )
    }

    /// Every item of this list on one pull request.
    pub(super) fn all(
        &self,
        github: &GitHub,
        repository: &Repository,
        number: u32,
    ) -> Result<Value, GitHubError> {
        let page = |after: &Value| self.page(github, repository, number, after);
        Ok(all_pages(page(&Value::Null)?, page)?["nodes"].take())
    }

    fn page(
        &self,
        github: &GitHub,
        repository: &Repository,
        number: u32,
        after: &Value,
    ) -> Result<Value, GitHubError> {
        let query = format!(
            "query($owner: String!, $name: String!, $number: Int!, $after: String) {{ \
             repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {} }} }} }}",
            self.selection(", after: $after")
        );
        let variables = json!({"owner": repository.owner, "name": repository.name, "number": number, "after": after});
        taken(
            &mut github.query(&query, variables)?,
            &format!("/repository/pullRequest/{}", self.name),
        )
    }
}

fn replies(github: &GitHub, thread: &Value, after: &Value) -> Result<Value, GitHubError> {
    let query = format!(
        "query($id: ID!, $after: String) {{ node(id: $id) {{ ... on PullRequestReviewThread {{ \
         comments(first: 100, after: $after) {{ {PAGE_INFO} nodes {{ {} }} }} }} }} }}",
        thread_comment()
    );
    taken(&mut github.query(&query, json!({"id": thread, "after": after}))?, "/node/comments")
}

/// `page` with the nodes of all pages after it. `next` gives the page after a cursor.
fn all_pages(
    mut page: Value,
    next: impl Fn(&Value) -> Result<Value, GitHubError>,
) -> Result<Value, GitHubError> {
    let mut nodes = Vec::new();
    loop {
        nodes.append(page["nodes"].as_array_mut().ok_or_else(unexpected)?);
        match page["pageInfo"]["hasNextPage"].as_bool() {
            Some(false) => return Ok(json!({"nodes": nodes, "pageInfo": {"hasNextPage": false}})),
            Some(true) if page["pageInfo"]["endCursor"].is_string() => {
                page = next(&page["pageInfo"]["endCursor"])?
            }
            _ => return Err(unexpected()),
        }
    }
}

/// The object at `pointer`, which a query asked for.
pub(super) fn taken(data: &mut Value, pointer: &str) -> Result<Value, GitHubError> {
    data.pointer_mut(pointer).map(Value::take).filter(Value::is_object).ok_or_else(unexpected)
}

pub(super) fn unexpected() -> GitHubError {
    GitHubError::Unexpected("a GraphQL query".into())
}

/// The text of a file for `pull`. The reader knows the file by its threads, so they come first.
pub(super) fn export(pull: &Value) -> String {
    let members =
        pull.as_object().into_iter().flatten().sorted_by_key(|(name, _)| *name != "reviewThreads");
    let members = members.map(|(name, value)| format!("{}:{value}", Value::from(name.as_str())));
    format!("{{{}}}\n", members.format(",\n"))
}
