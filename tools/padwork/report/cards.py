"""A task in brief: its card on the board and in the graph, and a link to it."""

from padwork.protocol import rules
from padwork.report.markup import Content, Html, fold, folded, link, tag
from padwork.scratchpad.board import BY_URGENCY, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.text import join_some, non_empty

_CARDS_SHOWN = 6
_PROOF_IN_WORDS = {"proved": "proved", "weak": "weak proof", "none": "not proved", "unknown": "proof unknown"}


def card(plan: Plan, task: Task) -> Html:
    standing = str(task.state)
    if task.state is State.TODO:
        waiting = rules.waiting_for(plan, task)
        standing = f"waits for {join_some(waiting, 3)}" if waiting else "ready"
    head = tag("span.head", tag("b", task.id), " ", tag("small", " · ".join([standing, *remarks(task)])))
    return link(task.id, head, " ", tag("span.title", task.title), classes=f".card.{task.state}")


def remarks(task: Task) -> list[str]:
    mark = task.mark
    is_unusual = task.state is State.DONE and mark.basis != "checked"
    return non_empty(
        mark.flagged and "flagged",
        task.own_checks and _PROOF_IN_WORDS.get(mark.proof),
        mark.failed and f"{mark.failed} failed",
        is_unusual and mark.basis,
    )


def task_link(plan: Plan, task_id: str) -> Html:
    """Return a line that links to the task, with its title and state."""
    task = plan.find(task_id)
    if not task:
        return tag("p", f"{task_id}, which is no task")
    return tag("p", link(task.id, f"{task.id} {task.title}"), " ", tag(f"span.pill.{task.state}", task.state))


def board(plan: Plan) -> Content:
    columns: dict[State, list[Html]] = {state: [] for state in BY_URGENCY}
    for task in plan.tasks.values():
        columns[task.state].append(card(plan, task))
    if len(columns[State.DONE]) > _CARDS_SHOWN:
        columns[State.DONE].reverse()  # the latest stay in sight
    drawn = [_column(state, cards) for state, cards in columns.items() if cards]
    return tag("div.board", drawn) if drawn else None


def _column(state: State, cards: list[Html]) -> Html:
    heading = tag("h3.key", f"{state} · {len(cards):,}")
    return tag(f"div.column.{state}", heading, tag("div.cards", folded(cards, _CARDS_SHOWN)))


def index(tasks: list[Task]) -> Html:
    """List every task by name, so that one can be found by eye or with the browser's search."""
    by_name = sorted(tasks, key=lambda task: task.title.casefold())
    rows = [tag("p", link(task.id, task.title), " ", tag("small", f"{task.id} · {task.state}")) for task in by_name]
    hint = tag("p.quiet", "Your browser's search (Ctrl+F or ⌘F) finds any word in this list.")
    return fold(f"Find a task by name: all {len(tasks):,}, from A to Z", tag("div.index", hint, rows, id="find-a-task"))
