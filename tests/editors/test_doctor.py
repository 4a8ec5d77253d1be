"""`pad doctor` finds what an editor would skip in silence, and says how to fix it."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from padwork.editors.table import EDITORS
from tests.editors.disk import contents
from tests.rig import Repo

RULE, HOOKS = ".cursor/rules/padwork.mdc", ".cursor/hooks.json"


def findings(repo, problems=True):
    found = repo.json("doctor", code=int(problems))["findings"]
    return [f"{each['text']} {each['fix']}" for each in found if each["is_problem"] == problems]


def test_a_fresh_install_is_sound_and_doctor_writes_nothing(bare_repo):
    assert "not installed" in bare_repo.pad("doctor", code=1).stderr
    models = ["--planner-model=big", "--executor-model=fast"]
    bare_repo.pad("init", *(f"--editor={name}" for name in EDITORS), "--hooks", "--mcp", *models)
    before = contents(bare_repo)
    assert bare_repo.json("doctor") == {"ok": True, "findings": []}
    assert contents(bare_repo) == before


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (RULE, "true", '"true"', "Write `alwaysApply: true`."),
        (RULE, "true", "True", "Write `alwaysApply: true`."),
        (RULE, "true", "true # on", "Remove the comment."),
        (RULE, "---\nalways", "\n---\nalways", "Put `---` on the very first line"),
        (RULE, "true\n", 'true\nglobs: ["*.py"]\n', "Write them bare"),
        (RULE, "true\n", "true\ndescription: >\n  Long.\n", "Put it on one line."),
        (RULE, "true\n", "true\ndescription: a --- b\n", "Remove the dashes."),
        (".cursor/agents/judge.md", "inherit", '"big"', "Remove the quotes."),
        (".claude/agents/judge.md", "name: judge\n", "", "has a `name` and a `description`"),
        (HOOKS, '"hooks": {', '"hooks": {"afterEdit": [],', "The nearest is `afterFileEdit`."),
        (HOOKS, '"stop": [', '"stop": [{"command": "echo a://b"},', "A string holds `//`"),
        (HOOKS, '"stop": [', '"stop": [{"command": "a", "loop_limit": 0},', "a `loop_limit` above 0"),
        (HOOKS, '"stop": [', '"stop": [{"cmd": "a"},', "Give it a `command`."),
        (HOOKS, '"version"', '"v"', 'Add `"version": 1`'),
        (HOOKS, '"version"', "version", "is not valid JSON (line "),
        (HOOKS, "!pad hook", "!pad  hook", "Cursor runs both"),
        (".claude/settings.json", '"hooks": {', '// ours\n"hooks": {', "takes no comments"),
        (".mcp.json", '"padwork"', '"other"', ".mcp.json lacks Padwork's part. Run `pad init`."),
        (".padwork/config.toml", "# slow_after", "slow_aftr", "the nearest is `slow_after`"),
        ("scratchpad.md", "- Check:", "- Needs: T7\n- Check:", "T1 needs T7, which is no task"),
    ],
)
def test_each_quirk_is_one_problem_with_its_fix(planned, name, old, new, said):
    planned.edit(old, new, name)
    [problem] = findings(planned)
    assert said in problem


def test_one_broken_file_does_not_hide_the_rest(planned):
    planned.write(".cursor/rules/a.mdc", b"\xff")
    planned.write(".cursor/rules/style.md", "Use tabs.")
    planned.write(".cursor/agents/empty.md", "---\nname: empty\n---\n")
    planned.write("scratchpad.md", "# Plan\n- [ ] Parse\n")
    (planned.root / RULE).unlink()
    fixes = ["`pad init`.", "`pad import`.", "in your editor.", "end in `.mdc`.", "below the front matter."]
    assert [problem[-len(fix) :] for problem, fix in zip(findings(planned), fixes, strict=True)] == fixes


def test_a_shared_model_and_an_old_rule_are_only_notes(bare_repo, upgrade):
    bare_repo.pad("init")
    upgrade()
    notes = findings(bare_repo, problems=False)
    assert notes[0] == f"{RULE} is out of date. Run `pad init`."
    assert "share a model" in notes[-1]


def test_a_rule_that_an_editor_no_longer_reaches(bare_repo):
    bare_repo.write("AGENTS.md", "A long rule.\n" * 3000)
    bare_repo.pad("init", "--editor=claude", "--editor=codex")
    bare_repo.write("CLAUDE.md", "This hides AGENTS.md from Claude Code.\n")
    hidden, cut = findings(bare_repo)
    assert hidden.startswith(".claude/rules/padwork.md is missing") and cut.endswith("Move the block up.")


def test_pad_missing_from_path(planned, monkeypatch, system_path):
    monkeypatch.setenv("PATH", os.pathsep.join(system_path))
    [problem] = findings(planned)
    assert problem.startswith("`pad` is not on PATH")


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_hooks_behind_a_symlink(planned):
    (planned.root / HOOKS).symlink_to((planned.root / HOOKS).rename(planned.root / "hooks.json"))
    assert findings(planned) == [f"Cursor ignores {HOOKS} behind a symlink. Replace the link with a copy."]


def test_a_fresh_clone_is_told_how_to_get_the_merge_driver(bare_repo, monkeypatch):
    bare_repo.pad("init", "--planner-model=big")
    bare_repo.commit()
    bare_repo.git("clone", "-q", ".", "../clone")
    clone = Repo(bare_repo.root.parent / "clone")
    monkeypatch.chdir(clone.root)
    [note] = findings(clone, problems=False)
    assert "merge driver" in note
    assert note.endswith("Run `pad init`.")
    clone.pad("init")
    assert findings(clone, problems=False) == []
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize("is_users", [True, False])
def test_a_read_boundary_that_hides_the_install(planned, monkeypatch, is_users):
    install = Path.home() / ".local" / "share" / "pipx" / "venvs" / "padwork"
    monkeypatch.setattr(sys, "prefix", str(install))
    name = (Path.home() if is_users else planned.root) / ".cursor" / "sandbox.json"
    planned.write(name, '{"readBoundary": "workspace"} // strict')
    [problem] = findings(planned)
    folders = json.loads(re.search(r"Add (.*) to `additionalReadPaths`", problem)[1])
    assert folders[0] == str(install)
    planned.write(name, json.dumps({"readBoundary": "workspace", "additionalReadPaths": ["~/.local", *folders[1:]]}))
    assert planned.json("doctor")["ok"]
