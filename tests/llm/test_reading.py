"""Which files a model may read."""

import pytest

from padwork.llm import read_for_model
from padwork.workspace.errors import PadError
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


def test_a_long_file_is_cut_and_says_so(bare_repo):
    bare_repo.write("long.txt", "abcdefghij")
    assert read_for_model(bare_repo.root, "long.txt", 4) == "abcd\n[cut: these are the first 4 of 10 characters]"


def test_a_key_pasted_into_the_code_is_hidden(bare_repo):
    bare_repo.write(".env", "OPENAI_API_KEY=sk-pasted-into-code")
    bare_repo.write("a.py", "KEY = 'sk-pasted-into-code'")
    assert read_for_model(bare_repo.root, "a.py") == "KEY = '[key hidden]'"
