"""Large plans and their journals, written directly: no agent did this work."""

import random

from padwork.llm.spend import record_spend
from padwork.scratchpad.board import Mark, State, write_line
from padwork.scratchpad.outline import MARKER, Part
from padwork.scratchpad.task import Task, write_task

NIGHT = 1_700_000_000


def chain(number):
    return [number - 1] * (number > 1)


def web(number):
    return random.Random(number).sample(range(max(number - 60, 1), number), min(number - 1, 2))


def scratchpad(size, needs=chain, done=0.6):
    """The first tasks are done; then come one blocked, one in review and one in hand."""
    finished, breakdown, board = int(size * done), [], []
    states = [State.DONE] * finished + [State.BLOCKED, State.REVIEW, State.DOING] + [State.TODO] * size
    for number, state in enumerate(states[:size], 1):
        ids = tuple(f"T{other}" for other in needs(number))
        task = Task(f"T{number}", f"Port module {number} to the new parser", checks=(f"test {number}",), needs=ids)
        mark = Mark(state, True, basis="checked", stamp=task.stamp) if state is State.DONE else Mark(state)
        breakdown += [*write_task(task), ""]
        board.append(write_line(task.id, task.title, mark))
    head = [MARKER, f"## {Part.GOAL}", "Every module uses the new parser.", f"## {Part.TASKS}"]
    tail = [f"## {Part.FEEDBACK}", f"- T{finished + 1} question: Keep the old flag?", ""]
    return "\n".join([*head, *breakdown, f"## {Part.BOARD}", *board, *tail])


def night_of_work(journal, tasks, workers):
    free, chance = [NIGHT] * workers, random.Random(0)
    with journal.lock():
        for number in range(1, tasks + 1):
            task, worker = f"T{number}", number % workers
            began = free[worker] + chance.uniform(1, 60)
            free[worker] = began + chance.uniform(120, 900)
            times = {"worker": str(worker + 1), "began": began, "ended": free[worker]}
            outcome = "replied" if number % 9 else "failed"
            journal.record("prompt", task, "PROMPT " * 1000, role="executor")
            journal.record("attempt", task, "REPLY " * 500, role="executor", outcome=outcome, **times)
            check = {"command": f"test {number}", "code": 0, "seconds": 1.5, "output": "ok\n" * 20}
            journal.record("submitted", task, checks=[check], changes=[f"m{number}.py (+9 -4)"], flaky=[])
            record_spend(journal, "executor", task, "codex", "scripted", 90_000, 0, 4000, 0.25)
