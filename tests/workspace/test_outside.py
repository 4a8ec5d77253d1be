"""Nothing in a repository steers a write outside it or into `.git`, or brings an outside file in."""

import json

import pytest

from padwork.scratchpad.outline import TEMPLATE
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import MAX_BYTES, write_text

PRECIOUS = "# precious\n"


def refusal(repo, *args):
    return json.loads(repo.pad(*args, "--json", code=1).stderr)["kind"]


def link(repo, name, target):
    path = repo.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@pytest.fixture(params=["../elsewhere", ".git/elsewhere"])
def elsewhere(repo, request):
    return repo.write(f"{request.param}/notes.md", PRECIOUS).parent.resolve()


def is_untouched(folder):
    return {path.name: path.read_text() for path in folder.iterdir()} == {"notes.md": PRECIOUS}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("scratchpad.md", ["import"]),
        ("scratchpad.md", ["lesson", "x"]),
        (".cursorrules", ["import", ".cursorrules"]),
        (".padwork/archive.md", ["add", "x"]),
        (".padwork/config.toml", ["status"]),
        (".padwork/roles/planner.md", ["plan", "x"]),
        (".padwork/state/.gitignore", ["status"]),
        (".padwork/state/journal.db", ["status"]),
        (".padwork/state/journal.db-journal", ["lesson", "x"]),
        (".padwork/state/writing", ["lesson", "x"]),
        (".padwork/state/report.html", ["report"]),
    ],
)
def test_a_linked_file_is_refused(repo, elsewhere, name, command):
    link(repo, name, elsewhere / "notes.md")
    assert refusal(repo, *command) == ErrorKind.OUTSIDE_PROJECT
    assert is_untouched(elsewhere)


@pytest.mark.parametrize("name", [".padwork", ".padwork/state", ".padwork/state/objects/ab", ".padwork/requests"])
def test_a_linked_folder_is_refused(repo, elsewhere, name):
    link(repo, name, elsewhere)
    assert refusal(repo, "request", "Sort the list.") == ErrorKind.OUTSIDE_PROJECT
    assert is_untouched(elsewhere)


def test_the_file_setting_is_held_to_the_project(repo, elsewhere):
    repo.write(".padwork/config.toml", f"file = {json.dumps(str(elsewhere / 'notes.md'))}")
    assert refusal(repo, "import") == ErrorKind.OUTSIDE_PROJECT
    assert is_untouched(elsewhere)


def test_a_link_in_a_drafts_place_is_not_written_through(repo, elsewhere):
    link(repo, ".scratchpad.md.padwork-tmp", elsewhere / "notes.md")
    repo.pad("lesson", "Kept.")
    assert "- Kept." in repo.read()
    assert is_untouched(elsewhere)


def test_a_caller_that_builds_its_own_path_is_held_to_the_rule_too(repo, elsewhere):
    link(repo, "docs", elsewhere)
    with pytest.raises(PadError) as raised:
        write_text(repo.root / "docs" / "new.md", "x")
    assert raised.value.kind is ErrorKind.OUTSIDE_PROJECT
    assert is_untouched(elsewhere)


def test_a_linked_scratchpad_inside_the_project_works(repo):
    repo.write("docs/plan.md", TEMPLATE)
    link(repo, "scratchpad.md", "docs/plan.md")
    repo.pad("lesson", "Kept.")
    assert "- Kept." in repo.read("docs/plan.md")
    assert (repo.root / "scratchpad.md").is_symlink()


def test_no_write_takes_a_file_past_the_size_that_can_be_read(repo):
    with pytest.raises(PadError) as raised:
        write_text(repo.root / "scratchpad.md", "é" * (MAX_BYTES // 2 + 1))
    assert raised.value.kind is ErrorKind.TOO_LARGE
    assert repo.read() == TEMPLATE
