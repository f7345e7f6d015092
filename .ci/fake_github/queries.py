"""GraphQL. GitHub's own schema validates each query, and the types of what is returned."""

import graphql

from .descriptions import graphql_schema


class NotFound(Exception):
    pass


def connection(items, show):
    def resolve(_info, first, after=None, **_others):
        assert 0 < first <= 100
        start = int(after or 0)
        info = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
        return {"nodes": [show(it) for it in items[start : start + first]], "pageInfo": info}

    return resolve


def actor(login):
    """A bot's login is bare here."""
    return {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def post(it):
    contents = ["THUMBS_UP", "THUMBS_DOWN", "EYES"]
    return {
        "databaseId": it.id,
        "author": actor(it.author),
        "body": it.body,
        "state": it.state,
        "commit": {"oid": it.commit},
        "originalCommit": {"oid": it.commit},
        "pullRequestReview": {"databaseId": it.review},
        "reactionGroups": [
            {"content": own, "reactors": {"totalCount": it.reactions.count(own)}} for own in contents
        ],
        **dict.fromkeys(["createdAt", "updatedAt", "submittedAt"], it.created),
    }


def thread(it):
    place = {"path": it.path, "line": it.line, "originalLine": it.line}
    return {
        "__typename": "PullRequestReviewThread",
        "id": f"thread-{it.id}",
        "isResolved": bool(it.resolved_by),
        "isOutdated": False,
        "resolvedBy": actor(it.resolved_by) if it.resolved_by else None,
        "comments": connection(it.comments, lambda comment: {**post(comment), **place, "diffHunk": ""}),
        **place,
    }


def pull_request(it):
    return {
        "url": f"https://github.invalid/acme/shop/pull/{it.number}",
        "number": it.number,
        "title": "Add discounts",
        "state": it.state,
        "createdAt": it.created,
        "updatedAt": it.updated,
        "baseRefName": "main",
        "baseRefOid": it.base,
        "headRefOid": it.commits[-1],
        "changedFiles": 1,
        "reviewThreads": connection(it.threads, thread),
        "reviews": connection(it.reviews, post),
        "comments": connection(it.comments, post),
        "commits": connection(it.commits, lambda commit: {"commit": {"oid": commit}}),
    }


def execute(state, body):
    def repository(_info, owner, name, **_others):
        if (owner, name) != ("acme", "shop"):
            raise NotFound
        return {
            "pullRequest": lambda _info, number: pull_request(state.pulls[number]),
            "pullRequests": connection(list(reversed(state.pulls.values())), pull_request),
        }

    def node(_info, id):
        return next(
            thread(it) for pull in state.pulls.values() for it in pull.threads if f"thread-{it.id}" == id
        )

    root = {"viewer": {"login": state.viewer}, "repository": repository, "node": node}
    result = graphql.graphql_sync(graphql_schema(), body["query"], root, variable_values=body["variables"])
    if result.errors and isinstance(result.errors[0].original_error, NotFound):
        return {"data": result.data, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve"}]}
    assert not result.errors, result.errors
    return {"data": result.data}
