"""Which files a model may read."""

import re

import pytest

from padwork.llm import read_for_model
from padwork.workspace.errors import ErrorKind, PadError
from tests.rig import Repo


@pytest.fixture
def root(bare_repo):
    for name in ("src/a [1].py", ".env.example", "deploy/.ENV", "build/out.txt", "debug.log", "../outside.txt"):
        bare_repo.write(name, "\ufefftext")
    bare_repo.write(".gitignore", "build/\n*.log\nvendor/\n")
    bare_repo.write("logo.png", b"\x89PNG\xff")
    Repo(bare_repo.root / "vendor").write("lib.py", "text")
    nested = Repo(bare_repo.root / "nested")
    for name, text in {".gitignore": "secret\n", "secret": "text", "open": "text"}.items():
        nested.write(name, text)
    links = {
        "out": "../outside.txt",
        "keys": ".env.example",
        "log": "debug.log",
        "good": "src/a [1].py",
        "loop": "loop",
    }
    for name, target in links.items():
        (bare_repo.root / name).symlink_to(target)
    return bare_repo.root


def test_a_file_that_git_does_not_ignore_is_read(root):
    for name in ("src/a [1].py", "src/../good", root / "good", "nested/open"):
        assert read_for_model(root, name) == "text"


def test_every_other_file_is_refused_with_the_reason(root):
    reasons = {
        "outside the project": ["../outside.txt", "out", root.parent / "outside.txt"],
        "hold keys": [".env.example", "deploy/.ENV", "keys"],
        "belongs to git": [".git/config", "nested/.git/HEAD"],
        "git ignores it": ["build/out.txt", "debug.log", "log", "vendor/lib.py", "nested/secret"],
        "no such file": ["gone.py", "src", "", "loop", "x" * 5000],
        "not UTF-8": ["logo.png"],
        "not a file's name": ["a\0b"],
    }
    for reason, names in reasons.items():
        for name in names:
            with pytest.raises(PadError, match=reason):
                read_for_model(root, name)


def test_a_long_file_is_cut_at_a_line_and_says_so(bare_repo):
    bare_repo.write("long.txt", "one\ntwo\nthree\n")
    assert read_for_model(bare_repo.root, "long.txt", 10) == "one\ntwo\n[These are lines 1-2 of 3.]"
    assert read_for_model(bare_repo.root, "long.txt", 2).startswith("on\n[These are lines 1-1 of 3. The line is cut")


def test_asking_for_the_range_that_a_cut_names_gives_the_whole_file(bare_repo):
    written = [f"line {number}\x0c of the file" for number in range(1, 201)]
    bare_repo.write("long.txt", "\n".join(written))
    seen = []
    lines = None
    while True:
        *shown, notice = read_for_model(bare_repo.root, "long.txt", 1000, lines, can_ask=True).split("\n")
        seen += shown
        offer = re.search(r"long\.txt:(\d+)-(\d+)", notice)
        if not offer:
            break
        lines = (int(offer[1]), int(offer[2]))
    assert seen == written


def test_a_range_is_inclusive_and_may_end_past_the_file(bare_repo):
    bare_repo.write("a.txt", "one\ntwo\nthree\n")
    assert read_for_model(bare_repo.root, "a.txt", lines=(2, 2)) == "two\n[These are lines 2-2 of 3.]"
    assert read_for_model(bare_repo.root, "a.txt", lines=(2, 99)) == "two\nthree\n[These are lines 2-3 of 3.]"


@pytest.mark.parametrize("lines", [(0, 2), (3, 2), (4, 9)])
def test_a_range_that_the_file_lacks_is_refused(bare_repo, lines):
    bare_repo.write("a.txt", "one\ntwo\nthree\n")
    with pytest.raises(PadError) as refusal:
        read_for_model(bare_repo.root, "a.txt", lines=lines)
    assert refusal.value.kind is ErrorKind.BAD_INPUT


def test_a_key_pasted_into_the_code_is_hidden(bare_repo):
    bare_repo.write(".env", "OPENAI_API_KEY=sk-pasted-into-code")
    bare_repo.write("a.py", "KEY = 'sk-pasted-into-code'")
    assert read_for_model(bare_repo.root, "a.py") == "KEY = '[key hidden]'"
