"""A simulated repository and board: objects with the fields of GitHub's schema, and what people do to them."""

import re
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any

from padwork.fleet.block import MAX_BODY
from padwork.fleet.ticket import Column

Json = dict[str, Any]

URL = "https://github.example/demo/shop"
VIEWER = "maintainer"


class ApiError(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def page(items: list[Json], first: int | None = None, after: str | None = None, **_: Any) -> Json:
    if first is None or not 1 <= first <= 100:
        raise ApiError("EXCESSIVE_PAGINATION", "A connection needs `first`, between 1 and 100.")
    end = int(after or 0) + first
    nodes, more = items[end - first : end], {"hasNextPage": end < len(items), "endCursor": str(end)}
    return {"nodes": nodes, "edges": nodes, "totalCount": len(items), "pageInfo": more}


class SimulatedGitHub:
    """Keys that start with an underscore are the simulation's own."""

    def __init__(self) -> None:
        self.nodes: dict[str, Json] = {}
        self.issues: dict[int, Json] = {}
        self.pulls: list[Json] = []
        self.cards: list[Json] = []
        self.labels: dict[str, Json] = {}
        self._label_ids = count()
        self.access = {VIEWER: "ADMIN"}
        self.base = 0
        self.clock = 0
        self.indexed_up_to = float("inf")
        """A search finds no issue with a higher number: the real index lags."""
        self.options = [{"id": name, "name": name, "color": "GRAY", "description": ""} for name in Column]
        self.repository = {
            "id": "repository",
            "url": URL,
            "viewerPermission": "ADMIN",
            "defaultBranchRef": {"name": "main"},
            "issue": lambda number: _found(self.issues.get(number)),
            "issues": self._issues,
            "label": lambda name: self.labels.get(name),
            "pullRequests": self._pulls_of,
            "collaborators": self._collaborators,
        }
        field = {"__typename": "ProjectV2SingleSelectField", "id": "status", "options": lambda: self.options}
        self.project = {"id": "project", "url": f"{URL}/projects/1", "field": lambda name: field, "items": self._items}
        boards = {"__typename": "Organization", "projectV2": lambda number: _found(number == 1 and self.project)}
        self.root = {
            "repository": lambda owner, name, **_: _found((owner, name) == ("demo", "shop") and self.repository),
            "repositoryOwner": lambda login: boards if login == "demo" else None,
            "nodes": lambda ids: [self.nodes.get(node) for node in ids],
            "search": self._search,
            "createIssue": lambda input: {"issue": self.open_issue(input["title"], input["body"], "")},
            "updateIssue": lambda input: self._update_issue(**input),
            "closeIssue": lambda input: self.close(self.nodes[input["issueId"]], input["stateReason"]),
            "reopenIssue": lambda input: self.reopen(self.nodes[input["issueId"]]),
            "removeBlockedBy": lambda input: self._unblock(input["issueId"], input["blockingIssueId"]),
            "updatePullRequestBranch": lambda input: self._update_branch(**input),
            "updatePullRequest": lambda input: self.edit(self.nodes[input["pullRequestId"]], input["body"]),
            "addComment": lambda input: self.comment(self.nodes[input["subjectId"]], input["body"]),
            "addBlockedBy": lambda input: self.block(
                self.nodes[input["issueId"]], self.nodes[input["blockingIssueId"]]
            ),
            "addProjectV2ItemById": lambda input: {"item": self._card(self.nodes[input["contentId"]])},
            "updateProjectV2ItemFieldValue": self._move,
            "createLabel": lambda input: self._create_label(input["name"], input["description"]),
            "updateLabel": lambda input: self._describe(self._label(input["id"]), input["description"]),
            "updateProjectV2Field": self._set_options,
        }

    # What people, workers and CI do.

    def open_issue(self, title: str, body: str = "", column: str = Column.READY, author: str = VIEWER) -> Json:
        issue = self._numbered("Issue", "issues", body, title=title, stateReason=None, _cards=[], _blockers=[])
        issue.update(author=_actor(author), viewerDidAuthor=author == VIEWER, _edits=[])
        issue.update(timelineItems={"nodes": []}, closedAt=None, _changed=self._now(), _closed_by=[])
        issue["createdAt"] = issue["_changed"]
        issue["closedByPullRequestsReferences"] = lambda **paging: page(issue["_closed_by"], **paging)
        issue["userContentEdits"] = lambda **paging: page(issue["_edits"][::-1], **paging)
        issue["projectItems"] = lambda **paging: page(issue["_cards"], **paging)
        issue["blockedBy"] = lambda **paging: page(issue["_blockers"], **paging)
        self.issues[issue["number"]] = issue
        if column:
            self.drag(issue, column)
        return issue

    def edit(self, node: Json, body: str, editor: str = VIEWER) -> Json:
        if len(body) > MAX_BODY:
            raise ApiError("UNPROCESSABLE", f"Body is too long (maximum is {MAX_BODY} characters)")
        if body == node["body"]:
            return {}
        if node["__typename"] == "Issue":
            if not node["_edits"]:  # the first edit also lists the body as it was opened
                node["_edits"].append({"diff": node["body"], "editor": node["author"], "editedAt": node["createdAt"]})
            node["_edits"].append({"diff": body, "editor": _actor(editor), "editedAt": self._now()})
        node.update(body=body, _changed=self._now())
        return {}

    def rename(self, issue: Json, title: str, editor: str = VIEWER) -> None:
        event = {"__typename": "RenamedTitleEvent", "actor": _actor(editor), "createdAt": self._now()}
        issue.update(title=title, timelineItems={"nodes": [*issue["timelineItems"]["nodes"], event]})

    def drag(self, issue: Json, column: str) -> None:
        option = next(option["id"] for option in self.options if option["name"] == column)
        self._card(issue).update(_option=option, _moved=self._now())

    def column(self, issue: Json) -> str:
        chosen = issue["_cards"] and issue["_cards"][0]["_option"]
        return next((str(option["name"]) for option in self.options if option["id"] == chosen), "")

    def block(self, issue: Json, blocker: Json) -> Json:
        if any(other is blocker for other in issue["_blockers"]):
            raise ApiError("UNPROCESSABLE", "Target issue has already been taken")
        issue["_blockers"].append(blocker)
        return {}

    def close(self, issue: Json, reason: str = "COMPLETED") -> Json:
        issue.update(state="CLOSED", stateReason=reason, closedAt=self._now(), _changed=self._now())
        return {}

    def reopen(self, issue: Json) -> Json:
        issue.update(state="OPEN", stateReason="REOPENED", closedAt=None, _changed=self._now())
        return {}

    def comment(self, on: Json, body: str, author: str = VIEWER, *, under: str = "_comments", **fields: Any) -> Json:
        who = _actor(author)
        said = self._node("Comment", body=body, author=who, viewerDidAuthor=author == VIEWER, isMinimized=False)
        on[under].append(said)
        said.update(fields, url=f"{URL}#{said['id']}", createdAt=self._now())
        return said

    def review(self, pull: Json, body: str, author: str = VIEWER, state: str = "CHANGES_REQUESTED") -> Json:
        return self.comment(pull, body, author, under="_reviews", state=state, __typename="PullRequestReview")

    def thread(self, pull: Json, body: str, author: str = VIEWER, path: str = "totals.py") -> Json:
        thread = self._node("PullRequestReviewThread", isResolved=False, path=path, line=12, _comments=[])
        thread["comments"] = lambda **paging: page([_in_thread(said) for said in thread["_comments"]], **paging)
        pull["_threads"].append(thread)
        self.comment(thread, body, author)
        return thread

    def open_pull(self, branch: str, body: str) -> Json:
        pull = self._numbered("PullRequest", "pull", body, _reviews=[], _threads=[], _pushes=0)
        pull.update(headRefName=branch, baseRefName="main", isCrossRepository=False, mergeStateStatus="UNKNOWN")
        pull.update(isDraft=False, mergedAt=None, mergeCommit=None)
        pull["headRef"] = {"compare": lambda headRef: {"aheadBy": (self.base - pull["_base"]) * (headRef == "main")}}
        pull["reviews"] = lambda states, **paging: page([r for r in pull["_reviews"] if r["state"] in states], **paging)
        pull["reviewThreads"] = lambda **paging: page(pull["_threads"], **paging)
        rollup = {"contexts": lambda **paging: page(pull["_checks"], **paging)}
        pull["statusCheckRollup"] = lambda: rollup if pull["_checks"] else None
        self.pulls.append(pull)
        self.push(pull)
        return pull

    def push(self, pull: Json) -> None:
        """A new head, up to date with the base and not yet checked."""
        pull["_pushes"] += 1
        head = f"{pull['number']:04x}{pull['_pushes']:03x}".ljust(40, "0")
        pull.update(headRefOid=head, mergeable="MERGEABLE", _base=self.base, _checks=[])

    def check(
        self, pull: Json, conclusion: str | None, name: str = "tests", title: str = "", workflow: str = "CI"
    ) -> None:
        run = {"__typename": "CheckRun", "name": name, "conclusion": conclusion, "title": title, "detailsUrl": None}
        suite = {"app": {"slug": "github-actions"}, "workflowRun": {"workflow": {"name": workflow}}}
        run.update(startedAt=self._now(), databaseId=self.clock, checkSuite=suite)
        pull["_checks"].insert(0, run)  # the runs that it supersedes stay in the list

    def merge(
        self, pull: Json, added: Sequence[str] = ("b" * 40,), onto: str = "a" * 40, other_parent: str = ""
    ) -> None:
        """`added` are the base's new commits, newest first: only a rebase adds more than one."""
        history = [{"oid": oid, "associatedPullRequests": {"nodes": [pull]}} for oid in added]
        history.append({"oid": onto, "associatedPullRequests": {"nodes": []}})
        parents = [{"oid": oid} for oid in (history[1]["oid"], other_parent) if oid]
        commit = {"oid": added[0], "history": {"nodes": history}, "parents": {"nodes": parents}}
        pull.update(state="MERGED", headRef=None, mergedAt=self._now(), mergeCommit=commit)
        self.base += 1
        for number in re.findall(r"Closes #(\d+)", pull["body"]):
            self.close(self.issues[int(number)])
            self.issues[int(number)]["_closed_by"].append(pull)

    # What the API does.

    def _issues(self, orderBy: Json, **paging: Any) -> Json:
        field = "_changed" if orderBy["field"] == "UPDATED_AT" else "number"
        return page(sorted(self.issues.values(), key=lambda issue: issue[field], reverse=True), **paging)

    def _update_issue(self, id: str, body: str, title: str = "") -> Json:
        if title and title != self.nodes[id]["title"]:
            self.rename(self.nodes[id], title)
        self.edit(self.nodes[id], body)
        return {"issue": self.nodes[id]}

    def _create_label(self, name: str, description: str) -> Json:
        if name in self.labels or len(name) > 50:
            raise ApiError("UNPROCESSABLE", "Name has already been taken, or is too long")
        self.labels[name] = self._describe({"id": f"Label{next(self._label_ids)}", "name": name}, description)
        return {}

    def _label(self, label_id: str) -> Json:
        return _found(next((label for label in self.labels.values() if label["id"] == label_id), None))

    def _describe(self, label: Json, description: str) -> Json:
        if len(description) > 100:
            raise ApiError("UNPROCESSABLE", "Description is too long (maximum is 100 characters)")
        label["description"] = description
        return label

    def _unblock(self, issue_id: str, blocker_id: str) -> Json:
        issue = self.nodes[issue_id]
        issue["_blockers"] = [other for other in issue["_blockers"] if other["id"] != blocker_id]
        return {}

    def _update_branch(self, pullRequestId: str, expectedHeadOid: str) -> Json:
        pull = self.nodes[pullRequestId]
        if pull["headRefOid"] != expectedHeadOid or pull["mergeable"] != "MERGEABLE" or pull["state"] != "OPEN":
            raise ApiError("UNPROCESSABLE", "The branch cannot be updated.")
        self.push(pull)
        return {}

    def _node(self, kind: str, **fields: Any) -> Json:
        node = {"__typename": "IssueComment" if kind == "Comment" else kind, "id": f"{kind}{len(self.nodes)}", **fields}
        return self.nodes.setdefault(node["id"], node)

    def _numbered(self, kind: str, path: str, body: str, **fields: Any) -> Json:
        number = max(self.issues, default=0) + 1
        number = max(number, self.pulls[-1]["number"] + 1) if self.pulls else number
        node = self._node(kind, number=number, url=f"{URL}/{path}/{number}", body=body, state="OPEN", **fields)
        node.update(
            repository=self.repository, _comments=[], comments=lambda **paging: page(node["_comments"], **paging)
        )
        return node

    def _card(self, issue: Json) -> Json:
        if not issue["_cards"]:
            card = self._node("ProjectV2Item", content=issue, project=self.project, _option=None)
            value = {"__typename": "ProjectV2ItemFieldSingleSelectValue", "name": lambda: self.column(issue)}
            value["updatedAt"] = lambda: card["_moved"]
            card["fieldValueByName"] = lambda name: value if self.column(issue) else None
            issue["_cards"].append(card)
            self.cards.append(card)
        return self.nodes[issue["_cards"][0]["id"]]

    def _items(self, query: str, **paging: Any) -> Json:
        terms = dict(term.split(":") for term in shlex.split(query))
        options = [option["id"] for option in self.options if option["name"].lower() == terms["status"].lower()]
        return page([card for card in self.cards if card["_option"] in options], **paging)

    def _search(self, query: str, **paging: Any) -> Json:
        words, fields = re.findall(r'"(.*?)"', query.lower()), ["title"] if "in:title" in query else ["title", "body"]
        texts = ((issue, " ".join(issue[field] for field in fields).lower()) for issue in self.issues.values())
        found = [issue for issue, text in texts if all(word in text for word in words)]
        found = [issue for issue in found if issue["number"] <= self.indexed_up_to]
        for day in re.findall(r"created:>=(\S+)", query):
            found = [issue for issue in found if issue["createdAt"] >= day]
        return page(found[::-1] if "sort:created-desc" in query else found, **paging)

    def _pulls_of(self, headRefName: str, **paging: Any) -> Json:
        return page([pull for pull in self.pulls[::-1] if pull["headRefName"] == headRefName], **paging)

    def _collaborators(self, login: str | None = None, **paging: Any) -> Json:
        edges = [{"permission": access, "node": {"login": name}} for name, access in self.access.items()]
        return page([edge for edge, name in zip(edges, self.access, strict=True) if login in (None, name)], **paging)

    def _now(self) -> str:
        self.clock += 1
        return f"{datetime.fromtimestamp(1_800_000_000 + self.clock, UTC):%Y-%m-%dT%H:%M:%SZ}"

    def _move(self, input: Json) -> Json:
        option = _found(next((o for o in self.options if o["id"] == input["value"]["singleSelectOptionId"]), None))
        self.nodes[input["itemId"]].update(_option=option["id"], _moved=self._now())
        return {}

    def _set_options(self, input: Json) -> Json:
        self.options = [{"id": f"new {option['name']}", **option} for option in input["singleSelectOptions"]]
        return {}


def _actor(name: str) -> Json:
    return {"__typename": "Bot" if name.endswith("[bot]") else "User", "login": name.removesuffix("[bot]")}


def _in_thread(comment: Json) -> Json:
    return {"state": "SUBMITTED", **comment, "__typename": "PullRequestReviewComment"}


def _found(node: Any) -> Any:
    if not node:
        raise ApiError("NOT_FOUND", "Could not resolve to a node.")
    return node
