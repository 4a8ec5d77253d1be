"""`pad import` in a repository."""

import json
import os
import subprocess
import sys

import pytest

from padwork.importer import saving
from tests.importer.old import IN_RULES, MORE_RULES, RULES, USUAL, USUAL_LESSONS, USUAL_TASKS, lost_lines, tasks

KILN_TASKS = [("Read the probe", "done"), ("Plot a firing", "todo")]
# Ends the process, with no cleaning up, just after its Nth rename.
KILLED = """
import os, pathlib, sys
from padwork.cli import main
left, rename = int(sys.argv[1]), pathlib.Path.replace
def replace(draft, path):
    global left
    rename(draft, path)
    if not (left := left - 1):
        os._exit(9)
pathlib.Path.replace = replace
main(["import"])
"""


def files(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() and not {".git", "state"} & set(path.parts))
    return {path.relative_to(repo.root).as_posix(): path.read_bytes() for path in paths}


def test_an_old_scratchpad_is_imported_and_the_work_goes_on(bare_repo):
    repo, old = bare_repo, "\ufeff" + USUAL.replace("\n", " \r\n")
    repo.write(".cursor/scratchpad.md", old)
    assert "`pad import`" in repo.pad("status", code=1).stderr
    copy = repo.json("import")["copy"]
    assert (copy.startswith(".padwork/imported/"), repo.read(copy)) == (True, old)
    assert not lost_lines(old, repo.read(".cursor/scratchpad.md"), repo.read(".padwork/archive.md"))
    status = repo.pad("status", "--json")
    assert (status.stderr, json.loads(status.stdout)["problems"]) == ("", [])
    assert (tasks(repo), repo.json("status")["lessons"]) == (USUAL_TASKS, USUAL_LESSONS)
    assert "T1 Catalogue the packets · done · imported" in repo.pad("status").stdout
    assert "stock goes down by one" in repo.pad("start").stdout
    repo.write("loans.py", "")
    repo.pad("submit")
    repo.pad("accept", "T2", "--note", "lent one")
    repo.pad("archive")
    assert repo.pad("add", "Print labels").stdout.startswith("T4")
    assert repo.states() == {"T3": "todo", "T4": "todo"}
    assert not lost_lines(
        USUAL[USUAL.index("## High") : USUAL.index("## Shelf")].replace("\n", " \n"), repo.read(".padwork/archive.md")
    )


def test_what_pad_saw_of_the_old_file_is_neither_a_loss_nor_a_guard(bare_repo):
    old = USUAL + "## Standing Checks\n- `touch ran`\n## High-level Task Breakdown\n### T8 Weed\n"
    for text in (old, old.replace("touch ran", "touch ran too")):
        bare_repo.write("scratchpad.md", text)
        assert "lost" not in bare_repo.pad("status", code=1).stderr
    assert bare_repo.pad("import").stderr == ""
    assert (bare_repo.json("status")["problems"], bare_repo.json("show", "guards")) == ([], {})
    assert next(iter(bare_repo.states())) == "T1"


def test_a_loss_just_after_the_import_is_noticed(bare_repo):
    bare_repo.write("scratchpad.md", USUAL)
    bare_repo.pad("import")
    bare_repo.edit("- Labels fade in sunlight.\n", "")
    assert "lost 1 lesson" in bare_repo.pad("status").stderr


def test_a_dry_run_prints_the_result_and_writes_nothing(bare_repo):
    bare_repo.write("docs/scratchpad.md", USUAL)
    before = sorted(bare_repo.root.rglob("*")), files(bare_repo)
    shown = bare_repo.pad("import", "--dry-run").stdout
    assert (sorted(bare_repo.root.rglob("*")), files(bare_repo)) == before
    bare_repo.pad("import")
    assert bare_repo.read("docs/scratchpad.md") == shown


@pytest.mark.parametrize("name", ["scratchpad.md", "docs/Scratchpad.md", ".cursor/rules/scratchpad.mdc"])
def test_it_finds_the_file_and_a_second_import_changes_nothing(bare_repo, name):
    bare_repo.write(name, USUAL)
    assert "`pad import`" in bare_repo.pad("status", code=1).stderr
    bare_repo.pad("import")
    after = files(bare_repo)
    assert [bare_repo.json("import", *args)["imported"] for args in ([], [name])] == [False, False]
    assert (files(bare_repo), tasks(bare_repo)) == (after, USUAL_TASKS)


@pytest.mark.parametrize(
    ("settings", "after"),
    [
        ("# file = 'x'\r\n[run]\r\nworkers = 2", "file = \"my notes/план.md\"\r\n# file = 'x'\r\n[run]\r\nworkers = 2"),
        ("\ufeffFile = 'gone.md' # ours\nslow_after = 9\n", '\ufefffile = "my notes/план.md" # ours\nslow_after = 9\n'),
    ],
)
def test_a_file_elsewhere_is_noted_in_the_settings_and_the_rest_of_them_stays(repo, monkeypatch, settings, after):
    repo.write(".padwork/config.toml", settings)
    monkeypatch.chdir(repo.write("my notes/план.md", USUAL).parent)
    repo.pad("import", "план.md")
    assert (repo.read(".padwork/config.toml"), tasks(repo)) == (after, USUAL_TASKS)


def test_the_section_in_an_old_cursorrules_moves_out_and_the_rules_stay(bare_repo):
    bare_repo.write(".cursorrules", RULES + IN_RULES + MORE_RULES)
    assert "`pad import`" in bare_repo.pad("status", code=1).stderr
    assert "delete any rule in .cursorrules that still tells the agent to plan" in bare_repo.pad("import").stdout
    pointer = "\nThe scratchpad and the lessons are now in `scratchpad.md`.\n"
    assert bare_repo.read(".cursorrules") == RULES + MORE_RULES + pointer
    assert not lost_lines(IN_RULES, bare_repo.read(), bare_repo.read(".padwork/archive.md"))
    assert tasks(bare_repo) == KILN_TASKS
    assert bare_repo.json("status")["lessons"] == ["Ask before deleting.", "The kiln's clock drifts."]
    assert bare_repo.json("show", "goal")["text"] == "Log the kiln's temperature."
    assert not bare_repo.json("import", ".cursorrules")["imported"]


def test_rules_alone_are_no_scratchpad(bare_repo):
    bare_repo.write(".cursorrules", RULES)
    assert "`pad init`" in bare_repo.pad("status", code=1).stderr
    assert "Found no scratchpad" in bare_repo.pad("import", code=1).stderr


@pytest.mark.parametrize("renames", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("name", "old", "expected"),
    [("docs/scratchpad.md", USUAL, USUAL_TASKS), (".cursorrules", RULES + IN_RULES, KILN_TASKS)],
    ids=["file", "rules"],
)
def test_after_a_kill_at_any_step_importing_again_finishes_the_job(bare_repo, name, old, expected, renames):
    bare_repo.write(name, old)
    assert subprocess.run([sys.executable, "-c", KILLED, str(renames)]).returncode == 9
    assert (bare_repo.read(name) == old) == (renames < 4)
    bare_repo.pad("import")
    assert (tasks(bare_repo), bare_repo.json("status")["problems"]) == (expected, [])
    assert (bare_repo.read(name) != old, bare_repo.read(".padwork/archive.md").count("# Imported")) == (True, 1)


def test_a_save_during_the_import_is_not_overwritten(bare_repo, monkeypatch):
    bare_repo.write("scratchpad.md", USUAL)
    monkeypatch.setattr(saving, "append_to_archive", lambda *_: bare_repo.write("scratchpad.md", USUAL + "- New\n"))
    assert "was saved during the import" in bare_repo.pad("import", code=1).stderr
    assert bare_repo.read() == USUAL + "- New\n"


@pytest.mark.parametrize(
    ("content", "name", "kind"),
    [
        (lambda: {"scratchpad.md": USUAL.encode("utf-16")}, [], "bad_input"),
        (lambda: {"scratchpad.md": b"x" * 20_000_001}, [], "too_large"),
        (lambda: {"scratchpad.md": "# A\n<<<<<<< HEAD\n"}, [], "conflict"),
        (lambda: {"a/scratchpad.md": USUAL, "b/scratchpad.md": USUAL}, [], "bad_input"),
        (lambda: {"../scratchpad.md": USUAL}, ["../scratchpad.md"], "outside_project"),
        (lambda: {"scratchpad.md": USUAL, ".cursorrules": IN_RULES}, [".cursorrules"], "conflict"),
        (dict, ["plan.md"], "not_found"),
    ],
)
def test_bad_input_gets_its_cause_and_a_next_step_and_changes_nothing(bare_repo, content, name, kind):
    for path, text in content().items():
        bare_repo.write(path, text)
    before = files(bare_repo)
    error = json.loads(bare_repo.pad("import", *name, "--json", code=1).stderr)
    assert (error["kind"], files(bare_repo)) == (kind, before)
    assert error["next"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "# Seeds\nA library.\n"),
        ("scratchpad.md", "# Seeds\n## Lessons\n- Mulch\n"),
        (".cursor/plans/seeds_1a2b.plan.md", USUAL),
        ("specs/001-seeds/tasks.md", USUAL),
    ],
)
def test_another_tools_plan_or_a_file_with_no_task_is_pointed_to_a_request(bare_repo, name, text):
    bare_repo.write(name, text)
    assert "pad request --file" in bare_repo.pad("import", name, code=1).stderr
    assert files(bare_repo) == {name: text.encode()}


def test_every_box_that_is_no_task_is_listed_and_so_is_a_ticked_task_with_open_steps(bare_repo):
    bare_repo.write(
        "scratchpad.md",
        "## Project Status Board\n- [x] Dig\n  - [ ] Edge the bed\n- [ ] Sow\n\n-[ ] Water\n"
        "## Ideas\nUse rows[] and a [ ](link).\n- [x] Buy a hose\n```\n- [ ] An example\n```\n",
    )
    said = bare_repo.pad("import", "--dry-run").stderr
    result = bare_repo.json("import")
    assert result["open_steps"] == ["T1 Dig: done, with unticked steps: Edge the bed"]
    assert result["other_boxes"] == [
        {"line": 3, "text": "- [ ] Edge the bed", "ticked": False, "step_of": "T1"},
        {"line": 6, "text": "-[ ] Water", "ticked": False, "step_of": ""},
        {"line": 9, "text": "- [x] Buy a hose", "ticked": True, "step_of": ""},
    ]
    for text in (said, bare_repo.read(".padwork/archive.md")):
        assert "Line 6: -[ ] Water" in text
        assert result["open_steps"][0] in text


def test_a_plan_in_use_is_not_displaced(repo):
    repo.pad("add", "Weed")
    repo.write("docs/scratchpad.md", USUAL)
    assert "scratchpad.md, which is not empty" in repo.pad("import", "docs/scratchpad.md", code=1).stderr
    assert tasks(repo) == [("Weed", "todo")]


def test_when_an_agent_has_rewritten_the_plan_its_old_way_ids_are_not_reused(repo):
    repo.pad("add", "Weed")
    repo.write("scratchpad.md", USUAL)
    assert "lost task T1" in repo.pad("import").stderr
    repo.pad("restore")
    assert sorted(repo.states()) == ["T1", "T2", "T3", "T4"]


def test_an_agent_in_an_unattended_run_cannot_import(bare_repo, monkeypatch):
    bare_repo.write("scratchpad.md", USUAL)
    monkeypatch.setitem(os.environ, "PADWORK_ROLE", "executor")
    assert "only its coordinator" in bare_repo.pad("import", code=1).stderr


def test_briefs_keep_their_bounds_on_a_295_kb_file(bare_repo):
    def many(line):
        return "".join(f"{line} {n} {'with much more to say about it ' * 4}\n" for n in range(450))

    sections = {
        "Background and Motivation": "Aim",
        "Key Challenges and Analysis": "- Risk",
        "Project Status Board": "- [ ] Bed",
        "Executor's Feedback or Assistance Requests": "- Dug bed",
        "Lessons": "- Bed lesson",
    }
    old = "".join(f"## {title}\n{many(line)}" for title, line in sections.items())
    bare_repo.write("scratchpad.md", old)
    assert (len(old) > 295_000, len(bare_repo.json("import")["tasks"])) == (True, 450)
    assert not lost_lines(old, bare_repo.read(), bare_repo.read(".padwork/archive.md"))
    assert len(bare_repo.pad("brief", "planner").stdout_bytes) <= 12_000
    task_itself = bare_repo.pad("show", "T1").stdout_bytes
    assert len(bare_repo.pad("brief", "executor").stdout_bytes) <= 6_000 + len(task_itself)
