"""Putting Padwork into a repository, refreshing it, and taking it out again."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import frontmatter
import pytest
from click.testing import CliRunner

from padwork.cli import group
from padwork.editors.table import EDITORS
from padwork.roles import main_role
from padwork.scratchpad.merging import driver
from padwork.workspace.settings import Settings, load_settings
from tests.editors.disk import contents
from tests.rig import CHECKOUT, Repo, need

ALL = [*(f"--editor={name}" for name in EDITORS), "--hooks", "--mcp"]
RULE = "is ordinary chat"
OLD = "# Scratchpad\n\n## Project Status Board\n- [ ] Parse the amounts\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symlinks or a pseudo-terminal")


def test_init_makes_a_project_that_pad_can_plan_in(bare_repo):
    assert 'Next: in Cursor, say "act as Planner"' in bare_repo.pad("init").stdout
    assert bare_repo.pad("add", "A task").stdout.startswith("T1")
    for script in (CHECKOUT / "tools").glob("*.py"):
        assert bare_repo.read(f"tools/{script.name}") == script.read_text(encoding="utf-8")
    assert not {".cursor/hooks.json", ".cursor/mcp.json"} & contents(bare_repo).keys()


def test_the_rules_are_small_and_say_each_thing_once(bare_repo):
    bare_repo.pad("init")
    pointer, rule = bare_repo.read(".cursorrules"), bare_repo.read(".cursor/rules/padwork.mdc")
    assert len((pointer + rule).encode()) <= 1200
    assert rule.startswith("---\nalwaysApply: true\n---\n")
    assert "`.cursor/agents/ROLE.md`" in rule
    assert "If you are such a subagent" in rule, "a subagent loads the rule too, and must not delegate again"
    assert not set(pointer.splitlines()) & set(rule.splitlines())


def test_this_repositorys_own_files_are_what_init_writes(bare_repo):
    bare_repo.pad("init")
    written = {name: data for name, data in contents(bare_repo).items() if name.startswith((".cursor", "scratchpad"))}
    own = [CHECKOUT / ".cursorrules", CHECKOUT / "scratchpad.md", *(CHECKOUT / ".cursor").rglob("*.md*")]
    found = {path.relative_to(CHECKOUT).as_posix(): path.read_bytes() for path in own}
    assert found == {name: data for name, data in written.items() if data}, "refresh them with `pad init`"


def test_every_commented_setting_is_a_real_one(bare_repo):
    bare_repo.pad("init")
    text = bare_repo.read(".padwork/config.toml")
    assert tomllib.loads(text) == {}
    bare_repo.write(".padwork/config.toml", re.sub(r"(?m)^# (?=\[|\w+ = )", "", text))
    settings = load_settings(bare_repo.root)
    assert (settings.check_timeout, settings.planner.agent, settings.run.setup) == (600, "cursor", "npm ci")
    tables = {"planner", "executor", "judge", "roles", "run", "fleet"}
    assert set(re.findall(r"(?m)^# (\w+) = ", text)) >= set(Settings._fields) - tables


def test_outside_a_repository_there_is_one_message(bare_repo):
    (bare_repo.root / ".git").rename(bare_repo.root.parent / "gone")
    said = bare_repo.pad("init", code=1).output
    assert said.endswith("is not in a git repository.\nNext: run `git init` there.\n")
    assert contents(bare_repo) == {}


def test_init_in_a_plain_subfolder_installs_at_the_top_and_says_so(bare_repo, monkeypatch):
    monkeypatch.chdir(bare_repo.write("src/main.go", "").parent)
    assert f"In {bare_repo.root}, " in bare_repo.pad("init").stdout
    assert {"scratchpad.md", "src/scratchpad.md"} & contents(bare_repo).keys() == {"scratchpad.md"}


def test_init_in_a_package_of_a_monorepo_installs_there_and_says_so(bare_repo, monkeypatch):
    bare_repo.write("pnpm-lock.yaml", "")
    package = bare_repo.write("packages/my web/package.json", '{"scripts": {"test": "vitest run"}}').parent
    monkeypatch.chdir(bare_repo.write("packages/my web/src/main.js", "").parent)
    before = contents(bare_repo)
    said = bare_repo.pad("init", "--hooks").stdout
    assert f"In {package}, " in said
    assert "pad guard 'pnpm run test'" in said
    assert all(name.startswith("packages/my web/") for name in contents(bare_repo).keys() - before.keys())
    assert bare_repo.git("check-attr", "merge", "packages/my web/scratchpad.md").endswith(": padwork")

    command = json.loads((package / ".cursor/hooks.json").read_text())["hooks"]["stop"][0]["command"]
    event = {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "A", "prompt": "Act as Planner: add a page"}
    subprocess.run([need("sh"), "-c", command], input=json.dumps(event).encode(), cwd=package, check=True)
    assert "add a page" in (package / "scratchpad.md").read_text()


def test_a_package_shares_a_plan_above_it_unless_asked(bare_repo, monkeypatch):
    bare_repo.pad("init")
    package = bare_repo.write("web/package.json", "{}").parent
    monkeypatch.chdir(package)
    assert bare_repo.json("init")["root"] == str(bare_repo.root)
    assert bare_repo.json("init", "--here")["root"] == bare_repo.json("init")["root"] == str(package)
    bare_repo.pad("init", "--remove")
    assert [path.name for path in package.iterdir()] == ["package.json"]
    assert "merge.padwork.driver" in bare_repo.git("config", "--local", "--list")


def test_the_merge_driver_is_all_that_goes_into_gits_settings_and_it_comes_out(bare_repo):
    before = bare_repo.read(".git/config")
    known = set(bare_repo.git("config", "--list", "--name-only").split())
    assert "merge.padwork.driver" in bare_repo.pad("init", *ALL).stdout
    assert set(bare_repo.git("config", "--list", "--name-only").split()) - known == {"merge.padwork.driver"}
    assert bare_repo.git("check-attr", "merge", "scratchpad.md", ".padwork/archive.md").count(": padwork") == 2
    bare_repo.commit()
    bare_repo.pad("init", "--remove", "--hooks")
    assert bare_repo.read(".git/config") != before
    bare_repo.pad("init", "--remove")
    assert bare_repo.read(".git/config") == before


def test_where_gits_settings_cannot_be_written_init_says_so_and_goes_on(bare_repo):
    bare_repo.write(".git/config.lock", "")
    assert "in your own terminal" in bare_repo.pad("init").stdout
    assert bare_repo.json("add", "A task")["id"] == "T1"


def test_the_whole_suite_is_advised_until_there_is_a_standing_check(bare_repo):
    bare_repo.write("pyproject.toml", "[tool.ruff]\n[tool.pytest.ini_options]\n")
    [suite, linter] = [note for note in bare_repo.json("init")["notes"] if "pad guard" in note]
    assert "whole test suite" in suite
    assert suite.endswith(": pad guard 'pytest -q'")
    assert linter.endswith(": pad guard 'ruff check .'")
    bare_repo.pad("guard", "pytest")
    assert "pad guard" not in bare_repo.pad("init").stdout


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n"}, ["pytest -q", "ruff check ."]),
        ({"package.json": '{"scripts": {"test": "touch ran"}}', "yarn.lock": ""}, ["yarn run test"]),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, []),
        ({"go.mod": "", "Makefile": "test:\n\ttouch ran\n"}, ["go test ./..."]),
        ({"Makefile": b"# caf\xe9\ntest:\n\ttouch ran\n"}, ["make test"]),
        ({"tests/test_a.py": "import unittest\n"}, ["python -m unittest discover -s tests"]),
        ({"tests/test_a.py": "from unittest import mock\ndef test_a(): ...\n"}, ["pytest -q"]),
    ],
)
def test_checks_are_suggested_and_neither_run_nor_added(bare_repo, files, checks):
    for name, text in files.items():
        bare_repo.write(name, text)
    assert bare_repo.json("init")["suggested_checks"] == checks
    assert bare_repo.json("show", "guards") == {}
    assert "ran" not in contents(bare_repo)


@pytest.mark.parametrize("name", ["scratchpad.md", ".cursor/scratchpad.md", ".cursorrules"])
def test_an_unconverted_scratchpad_is_left_for_import(bare_repo, name):
    text = f"# Instructions\nBe brief.\n\n{OLD}" if name == ".cursorrules" else OLD
    bare_repo.write(name, text)
    assert f"Next: `pad import` converts the scratchpad in {name}" in bare_repo.pad("init").stdout
    assert bare_repo.read(name) == text
    assert ("scratchpad.md" in contents(bare_repo)) == (name == "scratchpad.md")
    bare_repo.pad("import")
    bare_repo.pad("init")
    assert bare_repo.states() == {"T1": "todo"}
    assert bare_repo.json("doctor")["ok"]


def test_a_users_own_files_are_never_overwritten(bare_repo):
    for name in ("tools/llm_api.py", ".cursor/agents/planner.md"):
        bare_repo.write(name, "mine\n")
    files = bare_repo.json("init", "--planner-model", "big")["files"]
    assert files["yours"] == [".cursor/agents/planner.md", "tools/llm_api.py"]
    assert bare_repo.read("tools/llm_api.py") == bare_repo.read(".cursor/agents/planner.md") == "mine\n"


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_a_teammate_with_a_newer_padwork_refreshes_only_what_nobody_changed(bare_repo, upgrade, monkeypatch, autocrlf):
    bare_repo.pad("init", *ALL, "--planner-model", "big")
    bare_repo.edit("You are the Judge.", "You are a stern Judge.", ".cursor/agents/judge.md")
    bare_repo.commit()
    bare_repo.git("clone", "-q", "-c", f"core.autocrlf={autocrlf}", ".", "../clone")
    clone = Repo(bare_repo.root.parent / "clone")
    monkeypatch.chdir(clone.root)
    clone.pad("init")
    assert clone.git("status", "--porcelain") == ""
    upgrade()
    files = clone.json("init")["files"]
    assert files["edited"] == [".cursor/agents/judge.md"]
    assert {"AGENTS.md", ".cursor/agents/planner.md", ".codex/agents/judge.toml"} <= set(files["refreshed"])
    planner = clone.read(".cursor/agents/planner.md")
    assert ("Newer words." in planner, "model: big" in planner, "\r\n" in planner) == (True, True, autocrlf == "true")
    clone.pad("init", "--remove")
    assert [name for name, data in contents(clone).items() if data] == [".cursor/agents/judge.md"]


def test_what_a_formatter_rewrote_is_still_padworks(bare_repo):
    bare_repo.pad("init", *ALL)
    written = contents(bare_repo)
    subprocess.run([need("node"), need("node_modules/prettier/bin/prettier.cjs"), "--write", "."], check=True)
    assert contents(bare_repo) != written
    bare_repo.pad("init", "--remove")
    assert contents(bare_repo) == {}


def test_an_edited_block_is_left_as_it_is(bare_repo, upgrade):
    bare_repo.pad("init", "--editor", "codex")
    bare_repo.edit("# Padwork", "# Our Padwork", "AGENTS.md")
    edited = bare_repo.read("AGENTS.md")
    upgrade()
    for flags in ([], ["--remove"]):
        assert bare_repo.json("init", *flags)["files"]["edited"] == ["AGENTS.md"]
    assert bare_repo.read("AGENTS.md") == edited


def test_models_are_kept_and_sharing_one_is_pointed_out(bare_repo):
    assert "share a model (that of the chat)" in bare_repo.pad("init").stdout
    assert (
        "share" not in bare_repo.pad("init", "--planner-model", "big[effort=high]", "--executor-model", "fast").stdout
    )
    bare_repo.pad("init", "--editor", "claude", "--executor-model", "haiku")
    bare_repo.pad("init")

    def models(folder):
        texts = (bare_repo.read(f"{folder}/agents/{role}.md") for role in ("planner", "executor", "judge"))
        return [re.search(r"model: (.*)", text)[1] for text in texts]

    assert models(".cursor") == ["big[effort=high]", "fast", "big[effort=high]"]
    assert models(".claude") == ["inherit", "haiku", "inherit"]
    for flags in (["--planner-model", "a\nreadonly: true"], ["--editor=windsurf", "--planner-model=big"]):
        assert json.loads(bare_repo.pad("init", *flags, "--json", code=1).stderr)["kind"] == "bad_input"


@posix_only
def test_on_a_terminal_the_models_are_asked_once(bare_repo):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"big\nfast\n")
    for _ in range(2):
        assert bare_repo.spawn("init", stdin=terminal, stdout=terminal, stderr=terminal).wait(60) == 0
    assert os.read(keyboard, 65536).count(b"Cursor model for the Planner") == 1
    assert "model: fast\n" in bare_repo.read(".cursor/agents/executor.md")
    os.close(keyboard)
    os.close(terminal)


def test_every_editor_gets_the_same_prompt_and_an_override_reaches_all(bare_repo):
    bare_repo.write(
        ".padwork/roles/judge.md", '---\ndescription: "Judges: \\"all\\" # it\'s"\n---\nSay """no""" \\n é.'
    )
    bare_repo.pad("init", *ALL)
    _, description, prompt = main_role(bare_repo.root, "judge", chat=True)
    codex = tomllib.loads(bare_repo.read(".codex/agents/judge.toml"))
    assert codex == {"name": "judge", "description": description, "developer_instructions": f"{prompt}\n"}
    for name in (".claude/agents/judge.md", ".github/agents/judge.agent.md"):
        post = frontmatter.loads(bare_repo.read(name))
        assert (post["description"], post.content) == ('Judges: "all" # it\'s', prompt)
    for name in (".cursor/agents/judge.md", ".windsurf/roles/judge.md"):
        assert bare_repo.read(name).endswith(f"{prompt}\n")


@pytest.mark.parametrize(
    ("editors", "claude_md", "homes"),
    [
        ("cursor claude", None, {".cursor/rules/padwork.mdc", ".claude/rules/padwork.md"}),
        ("cursor codex copilot windsurf", None, {"AGENTS.md"}),
        ("claude codex", None, {"AGENTS.md"}),
        ("claude codex", "@AGENTS.md\n", {"AGENTS.md"}),
        ("claude codex", "Be brief.\n", {"AGENTS.md", ".claude/rules/padwork.md"}),
    ],
)
def test_each_editor_loads_the_rule_once(bare_repo, editors, claude_md, homes):
    if claude_md:
        bare_repo.write("CLAUDE.md", claude_md)
    for name in editors.split():
        bare_repo.pad("init", "--editor", name)
    counts = {name: data.count(RULE.encode()) for name, data in contents(bare_repo).items() if data}
    assert {name: count for name, count in counts.items() if count} == dict.fromkeys(homes, 1)


def test_both_editors_get_one_hook_command_with_no_path_in_it(planned):
    commands = re.findall(
        r'"command": "(.*)"', planned.read(".cursor/hooks.json") + planned.read(".claude/settings.json")
    )
    assert commands == ["git -c 'alias.padwork-hook=!pad hook || echo {}' padwork-hook"] * 11


@pytest.mark.parametrize("flags", [["--editor=cursor", "--editor=claude", "--hooks", "--mcp"], ALL])
def test_init_twice_then_remove_leaves_every_byte_as_it_was(bare_repo, flags):
    own = {
        ".cursorrules": "\ufeffBe brief.\r\nNo last newline",
        "AGENTS.md": "",
        ".gitattributes": "*.png binary\r\n* text=auto",
        ".cursor/rules/style.mdc": "---\nalwaysApply: true\n---\nUse tabs.\n",
        ".cursor/hooks.json": '\ufeff{\r\n\t"version": 1, //\r\n\t"hooks": {\r\n\t\t"stop": [ { "command": "a" }, ],'
        '\r\n\t\t"preCompact": []\r\n\t}\r\n}',
        ".cursor/mcp.json": '{ "mcpServers": { } }',
        ".claude/settings.json": '{\n     "permissions": {"allow": ["Bash(ls)"]}\n}\n\n',
        ".mcp.json": "{}\n",
        ".vscode/mcp.json": "// nothing yet",
        ".codex/config.toml": 'model = "x"\n[analytics]\nenabled = false',
        "tools/llm_api.py": "print('mine')\n",
        "tools/build.sh": "make\n",
    }
    for name, text in own.items():
        bare_repo.write(name, text)
    (bare_repo.root / ".claude" / "agents").mkdir()
    before = contents(bare_repo)
    bare_repo.pad("init", *flags)
    installed = contents(bare_repo)
    assert b"padwork-hook" in installed[".cursor/hooks.json"]
    bare_repo.pad("init", *flags)
    assert contents(bare_repo) == installed
    bare_repo.pad("status")
    bare_repo.pad("init", "--remove")
    assert contents(bare_repo) == before


def test_remove_keeps_what_the_user_added_later(planned):
    planned.edit('"stop": [', '"stop": [\n      {"command": "mine"},', ".cursor/hooks.json")
    planned.write(".cursorrules", planned.read(".cursorrules") + "Use tabs.\n")
    settings = json.loads(planned.read(".claude/settings.json")) | {"model": "opus"}
    planned.write(".claude/settings.json", json.dumps(settings, indent=4, sort_keys=True))
    planned.pad("init", "--remove")
    assert json.loads(planned.read(".cursor/hooks.json")) == {"version": 1, "hooks": {"stop": [{"command": "mine"}]}}
    assert planned.read(".claude/settings.json") == '{\n    "model": "opus"\n}'
    assert planned.read(".cursorrules") == "Use tabs.\n"


def test_remove_never_deletes_anyones_work(planned):
    planned.write(".padwork/config.toml", "slow_after = 5\n")
    planned.write(".padwork/archive.md", "Old tasks.\n")
    plan = planned.read()
    kept = planned.json("init", "--remove")["kept"]
    assert kept == ["scratchpad.md", ".padwork/archive.md", ".padwork/config.toml", ".padwork/state"]
    assert (planned.read(), planned.read(".padwork/config.toml")) == (plan, "slow_after = 5\n")


def test_remove_keeps_the_history_of_a_deleted_scratchpad(planned):
    (planned.root / "scratchpad.md").unlink()
    planned.pad("init", "--remove")
    planned.pad("restore")
    assert planned.states() == {"T1": "todo"}


def test_one_editor_or_only_the_hooks_can_be_removed(planned):
    planned.pad("init", "--remove", "--editor", "claude", "--hooks")
    planned.pad("init")
    left = contents(planned).keys()
    assert left & {".claude", ".mcp.json", ".cursor/hooks.json", ".cursor/mcp.json"} == {".cursor/mcp.json"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".cursor/hooks.json", '{\n"hooks": {oops}}', ".cursor/hooks.json is not valid JSON (line 2"),
        (".cursor/hooks.json", '{"hooks": []}', "`hooks` must be an object"),
        (".cursor/mcp.json", "[" * 500_000, "too deeply nested"),
        (".cursorrules", "Be brief.".encode("utf-16"), "is not UTF-8"),
        (".cursorrules", "<!-- padwork begin -->\nMy rules.\n", "has a broken Padwork block"),
        (".padwork/installed.json", '{"editors": ["vim"]}', "is damaged"),
        (".padwork/config.toml", "fiel = 1", "the nearest is `file`"),
        (".cursor/agents", "a file", "is in the way of .cursor/agents/planner.md"),
    ],
)
def test_a_broken_file_stops_init_before_it_writes_anything(bare_repo, name, text, cause):
    bare_repo.write(name, text)
    before = contents(bare_repo)
    refusal = json.loads(bare_repo.pad("init", "--hooks", "--mcp", "--json", code=1).stderr)
    assert cause in refusal["error"]
    assert refusal["next"]
    assert contents(bare_repo) == before


def test_a_file_called_tools_costs_only_the_scripts(bare_repo):
    bare_repo.write("tools", "a program")
    assert "tools/llm_api.py" in bare_repo.json("init")["files"]["yours"]
    assert bare_repo.json("doctor")["ok"]


@posix_only
def test_links_stay_links_and_nothing_outside_the_project_changes(bare_repo):
    shared = bare_repo.write("../team-rules", "Be brief.\n")
    (bare_repo.root / ".cursorrules").symlink_to(shared)
    assert "links outside the project: .cursorrules" in bare_repo.pad("init").stdout
    (bare_repo.root / "AGENTS.md").symlink_to(bare_repo.write("CLAUDE.md", "Use tabs.\n"))
    bare_repo.pad("init", "--editor", "claude", "--editor", "codex")
    assert RULE in bare_repo.read("CLAUDE.md") and ".claude/rules" not in contents(bare_repo)
    bare_repo.pad("init", "--remove")
    assert (shared.read_text(), bare_repo.read("AGENTS.md")) == ("Be brief.\n", "Use tabs.\n")
    assert (bare_repo.root / "AGENTS.md").is_symlink()


@posix_only
@pytest.mark.parametrize("flags", [ALL, ["--remove"]])
@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("AGENTS.md", ".git/config"),
        (".gitattributes", ".git/hooks/post-checkout"),
        (".cursor", ".git/hooks"),
        (".claude", "../outside"),
        ("tools", "../outside"),
        (".padwork", "../outside"),
        (".padwork/state", "../../outside/state"),
        (".padwork/installed.json", "../../outside/notes.md"),
        (".padwork/roles/judge.md", "../../../outside/notes.md"),
        ("scratchpad.md", "../outside/new.md"),
        (".AGENTS.md.padwork-tmp", "../outside/notes.md"),
    ],
)
def test_no_link_steers_init_outside_the_project_or_into_git(bare_repo, link, target, flags):
    outside = bare_repo.write("../outside/notes.md", "Private words.").parent
    bare_repo.write("../outside/state/notes.md", "Private words.")
    bare_repo.git("config", driver.SETTING, driver.COMMAND)
    bare_repo.write("other/.gitattributes", "scratchpad.md merge=padwork")
    (bare_repo.root / link).parent.mkdir(parents=True, exist_ok=True)
    (bare_repo.root / link).symlink_to(target)

    def forbidden():
        paths = [*outside.rglob("*"), *(bare_repo.root / ".git").rglob("*")]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before = forbidden()
    CliRunner().invoke(group.pad, ["init", *flags], catch_exceptions=False)
    assert forbidden() == before
    written = [path for path in bare_repo.root.glob(".*/agents/*") if not path.is_symlink()]
    assert not any("Private words" in path.read_text(encoding="utf-8") for path in written)


@posix_only
def test_two_editors_may_share_one_linked_mcp_file(bare_repo):
    (bare_repo.root / ".cursor").mkdir()
    (bare_repo.root / ".cursor/mcp.json").symlink_to(bare_repo.write(".mcp.json", "{}\n"))
    before = contents(bare_repo)
    bare_repo.pad("init", "--editor=cursor", "--editor=claude", "--mcp")
    assert json.loads(bare_repo.read(".mcp.json"))["mcpServers"]["padwork"]["args"] == ["mcp"]
    bare_repo.pad("init", "--remove")
    assert contents(bare_repo) == before


def test_a_copy_made_by_hand_calls_itself_and_keeps_its_scripts(bare_repo):
    shutil.copytree(CHECKOUT / "tools", bare_repo.root / "tools", ignore=shutil.ignore_patterns("__pycache__"))
    before = contents(bare_repo)

    def pad(*args):
        subprocess.run([sys.executable, "-B", "tools/padwork", *args], check=True, capture_output=True)

    pad("init", "--hooks", "--mcp")
    assert "!python tools/padwork hook" in bare_repo.read(".cursor/hooks.json")
    assert json.loads(bare_repo.read(".cursor/mcp.json"))["mcpServers"]["padwork"]["command"] == "python"
    pad("init", "--remove")
    assert contents(bare_repo) == before


def test_another_editors_unreadable_rules_do_not_stop_init(bare_repo):
    (bare_repo.root / ".windsurfrules").write_bytes("café".encode("latin-1"))
    assert "act as Planner" in bare_repo.pad("init").stdout


@posix_only
def test_a_link_to_itself_is_named(bare_repo):
    (bare_repo.root / ".cursorrules").symlink_to(".cursorrules")
    assert ".cursorrules lies behind a link that leads to itself" in bare_repo.pad("init", code=1).stderr


@pytest.mark.parametrize("is_upgraded", [True, False])
def test_what_release_0_1_installed_is_upgraded_and_removed_cleanly(bare_repo, monkeypatch, is_upgraded):
    for name, text in json.loads(Path(__file__).with_name("installed_by_release_0_1.json").read_bytes()).items():
        bare_repo.write(name, text)
    bare_repo.pad("status")
    if is_upgraded:
        bare_repo.pad("init")
        assert bare_repo.json("doctor") == {"ok": True, "findings": []}
        fresh = Repo(bare_repo.root.parent / "fresh")
        with monkeypatch.context() as patch:
            patch.chdir(fresh.root)
            fresh.pad("init", "--hooks", "--mcp", "--planner-model=big")
        for name in (".cursor/rules/padwork.mdc", ".cursor/agents/judge.md", ".padwork/config.toml", ".gitattributes"):
            assert bare_repo.read(name) == fresh.read(name)
        assert json.loads(bare_repo.read(".cursor/hooks.json")) == json.loads(fresh.read(".cursor/hooks.json"))
    bare_repo.pad("init", "--remove")
    assert contents(bare_repo) == {}
