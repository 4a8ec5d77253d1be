"""The manual describes today's product."""

import re
import runpy
import subprocess

import pytest

from padwork import __version__
from padwork.scratchpad.plan import Plan
from padwork.workspace.settings import FleetSettings, RoleSettings, RunSettings, Settings, load_settings
from tests.rig import CHECKOUT, PAD

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), *CHECKOUT.glob("examples/*/*.md")]


def read(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


def test_the_command_reference_is_current():
    reference = runpy.run_path(CHECKOUT / "docs/make_commands.py")["reference"]
    assert read("docs/commands.md") == reference(), "run python docs/make_commands.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_shown_are_valid(page, bare_repo):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists()
        assert not anchor or anchor in [
            title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", read(path))
        ]
    for block in re.findall(r"(?s)```toml\n(.*?)```", read(page)):
        bare_repo.write(".padwork/config.toml", block)
        assert load_settings(bare_repo.root) != Settings()


def test_every_setting_is_documented():
    pages = read("docs/settings.md") + read("docs/fleet.md")
    for kind in (Settings, RoleSettings, RunSettings, FleetSettings):
        assert [name for name in kind._fields if not re.search(rf"(?m)[`\[]{name}[`\].]|^{name} =", pages)] == []


def test_the_protocols_example_is_a_sound_scratchpad():
    plan = Plan(re.search(r"(?s)```markdown\n(.*?)```", read("docs/protocol.md"))[1])
    assert ([task.state for task in plan.tasks.values()], plan.faults) == (["done", "blocked"], [])


def test_help_groups_commands_by_role_and_version_and_completion_work(bare_repo, monkeypatch):
    assert re.search(r"(?s)Planner:\n  add .*Executor:\n  start .*Anyone:\n  brief ", bare_repo.pad("--help").stdout)
    assert __version__ in bare_repo.pad("--version").stdout and f"## {__version__}" in read("CHANGELOG.md")
    assert "the nearest is 'status'" in bare_repo.pad("stats", code=2).stderr
    for name, value in {"_PAD_COMPLETE": "bash_complete", "COMP_WORDS": "pad su", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert subprocess.check_output(PAD, text=True).split() == ["plain,submit", "plain,suggest", "plain,summary"]
