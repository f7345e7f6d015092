//! Answers of the GraphQL API, and the JSON of `gh pr view`. Their fields depend on the query.

use serde::Deserialize;

use super::{
    post::{Author, Page, Post, PostKind, end_of_hunk, time},
    pulls::Pull,
    rest::refusal,
};
use crate::{
    InputError,
    json::{self, Outline},
    model::Signals,
};

/// Any object from the answer's root down to a comment. `jq` may have cut it out at any level.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object of GitHub's GraphQL API")]
struct Node {
    errors: Option<Vec<Node>>,
    message: Option<String>,
    #[serde(alias = "repository", alias = "pullRequest", alias = "node")]
    data: Option<Box<Node>>,
    pull_requests: Option<List>,
    #[serde(alias = "edges")]
    nodes: Option<Vec<Option<Node>>>,
    page_info: Option<PageInfo>,
    total_count: Option<u32>,

    number: Option<u64>,
    url: Option<String>,
    review_threads: Option<List>,
    reviews: Option<List>,
    latest_reviews: Option<List>,
    comments: Option<List>,

    id: Option<json::TextOrNumber>,
    database_id: Option<u64>,
    full_database_id: Option<serde_json::Value>,
    author: Option<Actor>,
    body: Option<String>,
    state: Option<String>,
    commit: Option<Commit>,
    original_commit: Option<Commit>,
    pull_request_review: Option<Box<Node>>,
    reply_to: Option<Box<Node>>,
    created_at: Option<String>,
    submitted_at: Option<String>,
    updated_at: Option<String>,
    path: Option<String>,
    line: Option<u64>,
    original_line: Option<u64>,
    diff_hunk: Option<String>,
    is_resolved: Option<bool>,
    is_outdated: Option<bool>,
    outdated: Option<bool>,
    reaction_groups: Option<Vec<ReactionGroup>>,
}

/// A connection of the API, or the array that `gh` makes of one.
#[derive(Default)]
struct List {
    nodes: Vec<Node>,
    page: Page,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: Option<bool>,
}

#[derive(Deserialize)]
struct Actor {
    login: Option<String>,
    #[serde(rename = "__typename")]
    account_type: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    oid: Option<String>,
}

#[derive(Deserialize)]
struct ReactionGroup {
    content: Option<String>,
    users: Option<Box<Node>>,
    reactors: Option<Box<Node>>,
}

pub(super) fn detect(outline: &Outline) -> bool {
    const DEPTH: usize = 8;
    const WRAPPERS: [&str; 7] =
        ["data", "repository", "pullRequest", "pullRequests", "nodes", "edges", "node"];
    let mut object = outline.first_object();
    for _ in 0..DEPTH {
        let holds_posts = |key: &&str| is_post(&first_in(&object.member(key)));
        if object.has("reviewThreads")
            || ["reviews", "latestReviews", "comments"].iter().any(holds_posts)
            || is_post(&object) && object.has("submittedAt")
        {
            return true;
        }
        let Some(key) = WRAPPERS.iter().find(|key| object.has(key)) else { return false };
        object = object.member(key).first_object();
    }
    false
}

fn first_in<'a>(list: &Outline<'a>) -> Outline<'a> {
    if list.has("edges") {
        list.member("edges").first().member("node")
    } else if list.has("nodes") {
        list.member("nodes").first()
    } else {
        list.first()
    }
}

fn is_post(object: &Outline) -> bool {
    object.has("authorAssociation") || object.member("author").has("login") && object.has("body")
}

pub(super) fn read(name: &str, content: &[u8], unnamed: &Pull) -> Result<Vec<Post>, InputError> {
    let mut posts = Vec::new();
    json::each_object(name, content, |text| {
        let root: Node = json::value(text).map_err(|malformed| malformed.within(name, ""))?;
        let first_error = root.errors.iter().flatten().next().unwrap_or(&root);
        if let Some(message) = &first_error.message {
            return Err(InputError::new(name, refusal(message)));
        }
        let mut found = Collector { posts: &mut posts, pull: unnamed.clone() };
        found.anything(root, Page::Unstated).map_err(|message| InputError::new(name, message))
    })?;
    Ok(posts)
}

/// Gathers the posts of one pull request.
struct Collector<'a> {
    posts: &'a mut Vec<Post>,
    pull: Pull,
}

impl Collector<'_> {
    fn anything(&mut self, mut node: Node, page: Page) -> Result<(), &'static str> {
        if node.submitted_at.is_some() {
            self.review(node, page)
        } else if node.is_thread() {
            self.thread(node, page)
        } else if [&node.review_threads, &node.reviews, &node.latest_reviews, &node.comments]
            .iter()
            .any(|list| list.is_some())
        {
            self.pull_request(node)
        } else if let Some(inner) = node.data.take() {
            self.anything(*inner, page)
        } else {
            let list = node.pull_requests.take().map_or_else(
                || List::from(node),
                // A missing pull request takes nothing from the others.
                |pulls| List { page: Page::Unstated, ..pulls },
            );
            list.nodes.into_iter().try_for_each(|node| self.anything(node, list.page))
        }
    }

    fn pull_request(&mut self, node: Node) -> Result<(), &'static str> {
        let comments = node.comments.unwrap_or_default();
        let urls = node.url.iter().chain(comments.nodes.iter().filter_map(|it| it.url.as_ref()));
        let by_url = urls.filter_map(|url| Pull::of_url(url)).next();
        let by_number = node.number.map(|number| self.pull.with_number(number));
        let pull = by_url.or(by_number).unwrap_or_else(|| self.pull.clone());
        let first_post = self.posts.len();
        let mut within = Collector { posts: self.posts, pull };

        let threads = node.review_threads.unwrap_or_default();
        for thread in threads.nodes {
            within.thread(thread, threads.page)?;
        }
        let reviews = node.reviews.or(node.latest_reviews).unwrap_or_default();
        for review in reviews.nodes {
            within.review(review, reviews.page)?;
        }
        for comment in comments.nodes {
            let post = within.post(comment, PostKind::IssueComment, comments.page)?;
            within.posts.push(post);
        }
        let is_merged = node.state.is_some_and(|state| state == "MERGED");
        self.posts[first_post..].iter_mut().for_each(|post| post.is_merged = is_merged);
        Ok(())
    }

    fn thread(&mut self, thread: Node, page: Page) -> Result<(), &'static str> {
        let mut comments = thread.comments.unwrap_or_default().nodes.into_iter();
        let first =
            comments.next().ok_or("a thread has no `comments`; ask for them in the query")?;
        let mut post = self.post(first, PostKind::Inline, page)?;
        post.node = thread.id.map(String::from).or(post.node);
        post.path = post.path.or(thread.path);
        post.line = thread.original_line.or(post.line).or(thread.line);
        post.signals.resolved = thread.is_resolved;
        post.signals.outdated = thread.is_outdated.or(post.signals.outdated);
        for comment in comments {
            let reply = self.post(comment, PostKind::Reply, page)?;
            if !reply.author.is(&post.author) {
                post.signals.replies.push(reply.body);
            }
        }
        self.posts.push(post);
        Ok(())
    }

    fn review(&mut self, mut review: Node, page: Page) -> Result<(), &'static str> {
        let comments = review.comments.take().unwrap_or_default();
        let review = self.post(review, PostKind::Review, page)?;
        for mut comment in comments.nodes {
            let kind = if comment.reply_to.is_some() { PostKind::Reply } else { PostKind::Inline };
            comment.author.get_or_insert_with(|| Actor {
                login: Some(review.author.login.clone()),
                account_type: review.author.is_bot.then(|| "Bot".to_owned()),
            });
            // Another review's last page does not make this one whole.
            let page = if comments.page == Page::HasNext { Page::HasNext } else { Page::Unstated };
            let mut post = self.post(comment, kind, page)?;
            post.commit = post.commit.or_else(|| review.commit.clone());
            post.created = post.created.or(review.created);
            self.posts.push(post);
        }
        self.posts.push(review);
        Ok(())
    }

    fn post(&self, node: Node, kind: PostKind, page: Page) -> Result<Post, &'static str> {
        let signals = Signals {
            outdated: node.outdated,
            thumbs_up: node.reactions("THUMBS_UP"),
            thumbs_down: node.reactions("THUMBS_DOWN"),
            ..Signals::default()
        };
        let id = node.rest_id();
        let body =
            node.body.ok_or("a comment or a review has no `body`; ask for it in the query")?;
        let login = node.author.as_ref().and_then(|author| author.login.as_deref());
        let account_type = node.author.as_ref().and_then(|author| author.account_type.as_deref());
        let review = node.pull_request_review.unwrap_or_default();
        let review_id = review.rest_id();
        // The `commit` of an inline comment moves with later pushes.
        let commit = match kind {
            PostKind::Review => node.commit,
            _ => node.original_commit.or(review.commit),
        };
        Ok(Post {
            pull: node.url.as_deref().and_then(Pull::of_url).unwrap_or_else(|| self.pull.clone()),
            page,
            kind,
            id,
            node: node.id.map(String::from).filter(|id| !id.is_empty()),
            review: review_id,
            reply_to: node.reply_to.and_then(|parent| parent.rest_id()),
            author: Author::new(login.unwrap_or_default(), account_type, &body),
            state: node.state.unwrap_or_default().to_uppercase(),
            commit: commit.and_then(|commit| commit.oid).filter(|oid| !oid.is_empty()),
            created: time(node.submitted_at.or(node.created_at)),
            updated: time(node.updated_at),
            body,
            path: node.path,
            line: node.original_line.or(node.line),
            hunk: end_of_hunk(node.diff_hunk),
            signals,
            ..Post::default()
        })
    }
}

impl Node {
    /// `databaseId` has 32 bits by the schema, which recent posts exceed.
    fn rest_id(&self) -> Option<u64> {
        let full = self.full_database_id.as_ref().and_then(|id| id.as_str()?.parse().ok());
        full.or(self.database_id)
    }

    fn is_thread(&self) -> bool {
        let first_comment = self.comments.as_ref().and_then(|comments| comments.nodes.first());
        self.is_resolved.is_some()
            || self.is_outdated.is_some()
            || self.path.is_some()
            || first_comment.is_some_and(|comment| comment.path.is_some())
    }

    /// `gh` leaves out the reactions that nobody gave.
    fn reactions(&self, content: &str) -> Option<u32> {
        let mut groups = self.reaction_groups.as_ref()?.iter();
        match groups.find(|group| group.content.as_deref() == Some(content)) {
            Some(group) => group.reactors.as_ref().or(group.users.as_ref())?.total_count,
            None => Some(0),
        }
    }
}

impl From<Node> for List {
    fn from(connection: Node) -> Self {
        let without_edge = |node: Node| match node {
            Node {
                data: Some(inner),
                body: None,
                comments: None,
                reviews: None,
                review_threads: None,
                ..
            } => *inner,
            node => node,
        };
        let nodes: Vec<_> =
            connection.nodes.into_iter().flatten().flatten().map(without_edge).collect();
        let is_short = connection.total_count.is_some_and(|total| total as usize > nodes.len());
        let page = match connection.page_info.and_then(|info| info.has_next_page) {
            Some(true) => Page::HasNext,
            Some(false) => Page::Last,
            None if is_short => Page::HasNext,
            None => Page::Unstated,
        };
        Self { nodes, page }
    }
}

// An untagged enum would do, but it copies each list, and hides where a fault in it is.
impl<'de> Deserialize<'de> for List {
    fn deserialize<D: serde::Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        use serde::de::{
            MapAccess, SeqAccess, Visitor,
            value::{MapAccessDeserializer, SeqAccessDeserializer},
        };

        struct ArrayOrConnection;

        impl<'de> Visitor<'de> for ArrayOrConnection {
            type Value = List;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an array, or an object with `nodes`")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, array: A) -> Result<List, A::Error> {
                let nodes = Vec::deserialize(SeqAccessDeserializer::new(array))?;
                Ok(List { nodes, page: Page::Unstated })
            }

            fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<List, A::Error> {
                Node::deserialize(MapAccessDeserializer::new(object)).map(List::from)
            }
        }

        json.deserialize_any(ArrayOrConnection)
    }
}
