"""The REST calls, with the refusals that GitHub is known to make."""

from .state import ids, now

REPO = "/repos/{owner}/{repo}"
ROUTES = []
STATES = {"COMMENT": "COMMENTED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


class Refusal(Exception):
    def __init__(self, status, message):
        self.status = status
        self.message = message


def route(method, template, needs=None):
    def add(handler):
        ROUTES.append((method, REPO + template, needs, handler))
        return handler

    return add


def require(condition, message, status=422):
    if not condition:
        raise Refusal(status, message)


def page(items, query):
    size = min(int(query.get("per_page", 30)), 100)
    return items[(int(query.get("page", 1)) - 1) * size :][:size]


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def pull_of(state, number):
    require(int(number) in state.pulls, "Not Found", 404)
    return state.pulls[int(number)]


def comment_of(state, comment_id):
    return next(
        (pull, it) for pull in state.pulls.values() for it in pull.comments if it.id == int(comment_id)
    )


def shown_comment(pull, comment):
    issue_url = f"https://api.github.invalid/repos/acme/shop/issues/{pull.number}"
    return {"id": comment.id, "body": comment.body, "user": user(comment.author), "issue_url": issue_url}


def shown_review(review):
    shown = {"id": review.id, "body": review.body, "user": user(review.author)}
    return {**shown, "state": review.state, "commit_id": review.commit}


def check_length(text, limit=65536):
    require(len(text) <= limit, f"body is too long (maximum is {limit} characters)")


@route("GET", "/pulls/{pull_number}", "pull-requests: read")
def get_pull(state, number, query):
    pull = pull_of(state, number)
    return {
        "number": pull.number,
        "title": pull.title,
        "body": None,
        "state": "open" if pull.state == "OPEN" else "closed",
        "draft": pull.draft,
        "html_url": f"https://github.invalid/acme/shop/pull/{number}",
        "user": user(pull.author),
        "base": {"sha": pull.base, "ref": "main", "repo": {"id": 1, "clone_url": state.clone_url}},
        "head": {"sha": pull.commits[-1], "repo": {"id": 2 if pull.is_from_fork else 1}},
    }


@route("GET", "/pulls/{pull_number}/commits")
def list_commits(state, number, query):
    return page([{"sha": commit} for commit in pull_of(state, number).commits], query)


@route("GET", "/contents/{path}", "contents: read")
def get_file(state, path, query):
    shown = state.git("show", f"{query['ref']}:{path}")
    require(shown.returncode == 0, "Not Found", 404)
    return shown.stdout


@route("GET", "/collaborators/{username}/permission")
def get_permission(state, login, query):
    return {"permission": "write" if login in state.writers else "read"}


@route("GET", "/pulls/{pull_number}/reviews")
def list_reviews(state, number, query):
    return page([shown_review(review) for review in pull_of(state, number).reviews], query)


@route("POST", "/pulls/{pull_number}/reviews", "pull-requests: write")
def create_review(state, number, body):
    pull = pull_of(state, number)
    require(body["event"] == "COMMENT" or pull.author != state.viewer, "Can not request changes on your own")
    inline = [(it["path"], it["line"], it["body"]) for it in body.get("comments", [])]
    for path, line, text in inline:
        check_length(text)
        require(state.is_in_diff(pull, body["commit_id"], path, line), "Line could not be resolved")
    check_length(body["body"])
    return shown_review(
        pull.review(state.viewer, body["body"], inline, STATES[body["event"]], body["commit_id"])
    )


@route("PUT", "/pulls/{pull_number}/reviews/{review_id}/dismissals", "pull-requests: write")
def dismiss_review(state, number, review_id, body):
    (review,) = (it for it in pull_of(state, number).reviews if it.id == int(review_id))
    assert review.state == "CHANGES_REQUESTED", "only that can be dismissed"
    review.state = "DISMISSED"
    return shown_review(review)


@route("GET", "/issues/comments/{comment_id}")
def get_comment(state, comment_id, query):
    return shown_comment(*comment_of(state, comment_id))


@route("GET", "/issues/{issue_number}/comments")
def list_comments(state, number, query):
    pull = pull_of(state, number)
    return page([shown_comment(pull, comment) for comment in pull.comments], query)


@route("POST", "/issues/{issue_number}/comments", "pull-requests: write")
def create_comment(state, number, body):
    check_length(body["body"])
    pull = pull_of(state, number)
    return shown_comment(pull, pull.comment(state.viewer, body["body"]))


@route("PATCH", "/issues/comments/{comment_id}", "pull-requests: write")
def edit_comment(state, comment_id, body):
    check_length(body["body"])
    pull, comment = comment_of(state, comment_id)
    assert comment.author == state.viewer, "it is someone else's"
    comment.body = body["body"]
    pull.updated = now()
    return shown_comment(pull, comment)


@route("POST", "/issues/comments/{comment_id}/reactions", "pull-requests: write")
def react(state, comment_id, body):
    comment_of(state, comment_id)[1].reactions.append(body["content"].upper())
    return {"id": next(ids), "content": body["content"]}


@route("GET", "/commits/{ref}/check-runs", "checks: read")
def list_checks(state, commit, query):
    checks = [it for it in state.checks if it["head_sha"] == commit]
    checks = [it for it in checks if it["name"] == query.get("check_name", it["name"])]
    if query.get("filter") != "all":
        checks = list({it["name"]: it for it in checks}.values())
    return {"total_count": len(checks), "check_runs": page(checks, query)}


@route("POST", "/check-runs", "checks: write")
def create_check(state, body):
    require(state.viewer.endswith("[bot]"), "You must authenticate via a GitHub App.", 403)
    state.checks.append({"id": next(ids), "app": {"slug": state.viewer.removesuffix("[bot]")}})
    return update_check(state, state.checks[-1]["id"], body)


@route("PATCH", "/check-runs/{check_run_id}", "checks: write")
def update_check(state, check_id, body):
    (check,) = (it for it in state.checks if it["id"] == int(check_id))
    require(f"{check['app']['slug']}[bot]" == state.viewer, "It is another App's.", 403)
    check_length(body.get("output", {}).get("summary", ""), 65535)
    check.update(body)
    return check
