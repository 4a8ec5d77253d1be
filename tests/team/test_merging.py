"""Merging plans by meaning: the rules one by one, on texts alone."""

import pytest

from padwork.protocol import rules
from padwork.scratchpad.archive import archive_finished
from padwork.scratchpad.board import State
from padwork.scratchpad.merging.plans import merge_plans
from padwork.scratchpad.merging.sides import PlanFiles
from padwork.scratchpad.outline import MARKER, TEMPLATE, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.requests import Request, RequestStage
from padwork.workspace.errors import ErrorKind, PadError
from tests.team.clones import add, finish

EMPTY = PlanFiles(TEMPLATE)


def after(files, *changes):
    """Each change is a function of the plan, or an edit by hand as a pair of texts."""
    for change in changes:
        if isinstance(change, tuple):
            assert change[0] in files.scratchpad
            files = files._replace(scratchpad=files.scratchpad.replace(*change))
            continue
        plan = read(files)
        change(plan)
        archive = "\n".join([files.archive or f"{MARKER}\n", *plan.for_archive]) if plan.for_archive else files.archive
        files = PlanFiles(plan.text(), archive)
    return files


def read(files):
    return Plan(files.scratchpad, lambda: files.archive)


def merged(base, ours, theirs):
    merge = merge_plans(base, ours, theirs)
    plan = read(merge.files)
    assert not merge.conflicts and not plan.faults and not plan.archived.faults
    return plan


def adds(name, *args, **fields):
    return lambda plan: add(plan, name, *args, **fields)


def finishes(task_id):
    return lambda plan: finish(plan, task_id)


def board(plan):
    return {task.id: (task.title.removeprefix("Make "), task.state) for task in plan.tasks.values()}


def test_a_task_is_renumbered_everywhere_and_its_stamp_stays_valid():
    ours = after(EMPTY, adds("a"), finishes("T1"))
    theirs = after(
        EMPTY,
        adds("b", role="planner"),
        finishes("T1"),
        adds("child", "T1"),
        adds("c", needs=("T1",), replaces=("T1",), notes="Unlike the T1 model."),
        finishes("T2"),
        lambda plan: plan.keep_standing([Guard("test -f more", "T1")]),
    )
    plan = merged(EMPTY, ours, theirs)
    assert board(plan) == {"T1": ("a", "done"), "T3": ("b", "done"), "T3.1": ("child", "todo"), "T2": ("c", "done")}
    assert plan.tasks["T2"].needs == plan.tasks["T2"].replaces == ("T3",)
    assert plan.tasks["T2"].notes == "Unlike the T1 model."
    assert set(plan.guards()) == {("test -f a", "T1"), ("test -f c", "T2"), ("test -f more", "T3")}
    assert [entry.text for entry in plan.feedback("T3", "handoff", "note")] == ["wrote Make b", 'formerly T1 "Make b"']


def test_renumbering_makes_no_stamp_or_pin_valid():
    ours = after(EMPTY, adds("a"))
    theirs = after(EMPTY, adds("b"))
    as_t2 = read(theirs).tasks["T1"]._replace(id="T2")
    forged = {"state": State.DONE, "ticked": True, "basis": "checked", "stamp": as_t2.stamp, "pin": as_t2.pin}
    task = merged(EMPTY, ours, after(theirs, lambda plan: plan.mark("T1", **forged))).tasks["T2"]
    assert task.state is State.REVIEW and task.mark.pin not in ("", task.pin)


def test_work_on_a_task_follows_it_to_the_id_that_the_other_side_gave_it():
    base = after(EMPTY, adds("a"))
    theirs = merge_plans(EMPTY, after(EMPTY, adds("b")), base).files
    plan = merged(base, after(base, finishes("T1"), adds("c", needs=("T1",))), theirs)
    assert board(plan) == {"T2": ("a", "done"), "T3": ("c", "todo"), "T1": ("b", "todo")}
    assert plan.tasks["T3"].needs == ("T2",)


def test_an_archived_id_stays_since_git_takes_that_archive_as_it_is():
    theirs = after(EMPTY, adds("b"), lambda plan: rules.drop(plan, "T1", "no"), archive_finished)
    assert theirs.scratchpad != TEMPLATE
    plan = merged(EMPTY, after(EMPTY, adds("a")), theirs)
    assert board(plan) == {"T2": ("a", "todo")} and board(plan.archived) == {"T1": ("b", "dropped")}


def test_a_task_accepted_here_and_given_a_check_there_is_in_review_and_that_check_is_no_guard():
    base = after(EMPTY, adds("a"))
    theirs = after(base, lambda plan: rules.amend(plan, "T1", "more", checks=("test -f a", "test -s a")))
    plan = merged(base, after(base, finishes("T1")), theirs)
    assert plan.tasks["T1"].state is State.REVIEW and plan.guards() == [("test -f a", "T1")]


def test_a_check_that_both_sides_added_is_a_guard_if_one_has_accepted_it():
    base = after(EMPTY, adds("a"), finishes("T1"))
    theirs = after(base, lambda plan: rules.amend(plan, "T1", "more", checks=("test -f a", "test -s a")))
    plan = merged(base, after(theirs, lambda plan: rules.accept(plan, "T1")), theirs)
    assert plan.tasks["T1"].state is State.DONE and len(plan.guards()) == 2


def test_a_check_edited_by_hand_there_ends_no_guard_and_earns_no_pin():
    base = after(EMPTY, adds("a"), adds("b"))
    ours = after(base, finishes("T1"), lambda plan: rules.claim(plan, "T2"))
    plan = merged(base, ours, after(base, ("test -f", "test -n")))
    assert plan.guards() == [("test -f a", "T1")] and plan.tasks["T1"].state is State.REVIEW
    assert plan.tasks["T2"].mark.pin != plan.tasks["T2"].pin


@pytest.mark.parametrize("archives", [(), (archive_finished,)], ids=["on the board", "archived"])
def test_guards_that_each_side_retired_stay_retired_and_the_task_stays_done(archives):
    base = after(EMPTY, adds("a", checks=("one", "two", "three")), finishes("T1"))
    ours = after(base, lambda plan: rules.retire(plan, "one", "old"))
    theirs = after(base, *archives, lambda plan: rules.retire(plan, "two", "old"))
    for plan in (merged(base, ours, theirs), merged(base, theirs, ours)):
        assert plan.guards() == [("three", "T1")] and plan.find("T1").state is State.DONE


def test_a_squashed_task_that_was_undone_is_not_done_by_merging_its_branch_again():
    base = after(EMPTY, adds("a"))
    branch = after(base, finishes("T1"))
    plan = merged(base, after(branch, lambda plan: rules.undo(plan, "T1", "wrong")), branch)
    assert board(plan) == {"T1": ("a", "todo")} and len(plan.feedback("T1", "handoff")) == 1


def test_two_tasks_with_one_id_and_title_are_not_taken_for_one():
    plan = merged(EMPTY, after(EMPTY, adds("a", notes="Ours.")), after(EMPTY, adds("a", notes="Theirs.")))
    assert [task.notes for task in plan.tasks.values()] == ["Ours.", "Theirs."]


def test_a_request_that_one_side_took_back_stays_back():
    request = Request(".padwork/requests/a.md", "Make a")
    base = after(EMPTY, lambda plan: plan.put_request(request._replace(stage=RequestStage.ACCEPTED)))
    undone = after(base, lambda plan: plan.put_request(request))
    assert list(merged(base, after(base, adds("a")), undone).requests.values()) == [request]


def test_a_request_is_as_far_as_either_side_took_it_and_findings_stay_on_the_board():
    request = Request(".padwork/requests/a.md", "Make a")
    base = after(EMPTY, adds("a"), lambda plan: plan.put_request(request))
    ours = after(base, lambda plan: plan.put_request(request._replace(stage=RequestStage.ACCEPTED)))
    findings = {"state": State.REVIEW, "proof": "none", "flagged": True, "terms": "1234567", "untried": ("7654321",)}
    theirs = after(base, lambda plan: plan.put_request(request._replace(audited=True)))
    theirs = after(theirs, lambda plan: plan.mark("T1", **findings))
    plan = merged(base, ours, theirs)
    assert list(plan.requests.values()) == [request._replace(stage=RequestStage.ACCEPTED, audited=True)]
    assert plan.tasks["T1"].mark == read(theirs).tasks["T1"].mark


def test_what_people_typed_on_both_sides_is_kept():
    base = after(EMPTY, adds("a", why="Because."), lambda plan: plan.set_prose(Part.CRITERIA, "Fast.", ("one",)))
    ours = after(base, ("Because.", "Because of us."), ("## Lessons\n", "## Lessons\n- Ours.\n\n## Our notes\nMine.\n"))
    ours = after(ours, lambda plan: plan.add_criteria(("two",)), ("Analysis\n", "Analysis\nOur risk.\n"))
    theirs = after(base, ("`test -f a`\n", "`test -f a`\n\nSee **this**.\n"), ("· todo\n", "· todo\n  - a remark\n"))
    theirs = after(theirs, ("Fast.", "Fast and small."), ("Analysis\n", "Analysis\nTheir risk.\n"), ("Make a", "Do a"))
    theirs = after(theirs, ("## Lessons\n", "## Lessons\n* Theirs.\n\n## Links\n```\n# code\n```\n"))
    theirs = after(theirs, ("## Project Status Board", "### Typed\n\n## Project Status Board"))
    plan = merged(base, ours, theirs)
    for text in ("Our risk.\nTheir risk.", "Mine.", "## Links\n```\n# code\n```", "\nSee **this**.", "  - a remark"):
        assert text in plan.text()
    assert [(task.title, task.why) for task in plan.tasks.values()] == [("Do a", "Because of us."), ("Typed", "")]
    assert plan.criteria() == ("Fast and small.", ("one", "two")) and plan.lessons == ["Ours.", "Theirs."]


@pytest.mark.parametrize("old", ["Make a", "Because.", "It works.", "test -f a", "A note.", "A lesson.", "The goal."])
def test_two_edits_of_one_text_leave_both_between_markers_and_merge_the_rest(old):
    base = after(EMPTY, adds("a", why="Because.", done_when=("It works.",), notes="A note."))
    base = after(base, lambda plan: plan.learn("A lesson."), lambda plan: plan.set_prose(Part.GOAL, "The goal."))
    merge = merge_plans(base, after(base, (old, "our words"), adds("b")), after(base, (old, "their words"), adds("c")))
    text = merge.files.scratchpad
    assert len(merge.conflicts) == 1 and merge.is_unsettled("scratchpad")
    assert text.index("<<<<<<<") < text.index("our words") < text.index("=======") < text.index("their words")
    assert "### T2 Make b" in text and "### T3 Make c" in text


@pytest.mark.parametrize("text", ["", "# My plan\n", TEMPLATE.replace("format 1", "format 99"), TEMPLATE + "```\n"])
def test_a_side_that_is_no_sound_plan_is_refused(text):
    base = after(EMPTY, adds("a"))
    with pytest.raises(PadError) as refusal:
        merge_plans(base, after(base, adds("b")), PlanFiles(text))
    assert refusal.value.kind is ErrorKind.FAULTY_PLAN


def test_their_lessons_stay_lessons_when_they_also_add_a_section():
    theirs = after(EMPTY, lambda plan: plan.learn("Theirs."), ("## Assumptions", "## Links\nOne.\n\n## Assumptions"))
    plan = merged(EMPTY, after(EMPTY, lambda plan: plan.learn("Ours.")), theirs)
    assert plan.lessons == ["Ours.", "Theirs."] and plan.text().endswith("## Links\nOne.\n")


def test_our_line_endings_and_mark_stay():
    ours = after(EMPTY, adds("a"))
    saved_on_windows = PlanFiles("\ufeff" + ours.scratchpad.replace("\n", "\r\n"))
    theirs = after(EMPTY, adds("b"))
    expected = "\ufeff" + merged(EMPTY, ours, theirs).text().replace("\n", "\r\n")
    assert merged(EMPTY, saved_on_windows, theirs).text() == expected


def test_a_side_that_changed_nothing_changes_nothing():
    base = after(EMPTY, adds("a"), adds("b"), finishes("T1"))
    changed = after(base, archive_finished, finishes("T2"), adds("c"), lambda plan: plan.learn("So."))
    assert merge_plans(base, changed, base).files == merge_plans(base, base, changed).files == changed
