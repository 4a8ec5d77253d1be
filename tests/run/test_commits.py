"""What may become a commit: the user's hook and signing, secrets, and other repositories within the project."""

import subprocess
from pathlib import Path

import pytest

from tests.rig import Repo, need
from tests.run.night import MAKES_ITS_FILE, posix

pytestmark = posix
KEY = "sk-dummy-0123456789abcdef"


def pre_commit(repo, script, folder=".git/hooks"):
    repo.write(f"{folder}/pre-commit", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_what_the_pre_commit_hook_refuses_goes_back_and_what_it_formats_lands(night, repo):
    night.tasks(1)
    repo.git("config", "core.hooksPath", ".husky/_")
    repo.write(".husky/_/.gitignore", "*\n")
    refuses = "git diff --cached | grep -q FORBIDDEN && { echo 'not that word'; exit 1; }"
    formats = "grep -q tidy T1.txt || { echo tidy > T1.txt; exit 1; }"
    pre_commit(repo, f"{refuses}\n{formats}", ".husky/_")
    night.script("executor", "echo FORBIDDEN > T1.txt", "T1", call=1)
    night.work()
    assert "not that word" in night.prompt("executor-T1", 2)
    assert repo.git("show", "night:T1.txt") == "tidy"


def test_work_that_the_hook_refuses_is_not_set_aside_either(night, repo):
    night.tasks(1)
    night.settings(max_attempts=1)
    night.script("executor", MAKES_ITS_FILE + "rm README.md")
    pre_commit(repo, "exit 1")
    night.work(code=1)
    assert repo.git("branch", "--list", "night*") == ""


def test_a_hook_that_cannot_run_stops_the_run_and_the_work_is_kept(night, repo):
    night.tasks(1)
    pre_commit(repo, "no-such-linter")
    assert night.work(code=1)["kind"] == "missing_program"
    pre_commit(repo, "true")
    night.work()
    assert night.calls() == ["executor-T1"]


def test_commits_are_signed_if_the_users_are_and_a_missing_key_costs_nothing(night, repo):
    key = night.out / "key"
    for name, value in {"gpg.format": "ssh", "user.signingKey": str(key), "commit.gpgSign": "true"}.items():
        repo.git("config", name, value)
    keygen = need("ssh-keygen")
    night.tasks(2)
    night.script("executor", MAKES_ITS_FILE + "rm README.md", "T2")
    assert night.refusal() == "git"
    assert night.calls() == []
    subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    night.work(code=1)
    for branch in ("night", "night-T2"):
        assert "gpgsig" in repo.git("cat-file", "commit", branch)


@pytest.mark.parametrize(
    "leak",
    [
        'echo "key=$OPENAI_API_KEY" >> README.md',
        'printf "\\0%s" "$OPENAI_API_KEY" > blob.bin',
        'ln -s "$OPENAI_API_KEY" link',
        "(echo '# A copy'; cat .env) > settings.txt",
    ],
)
def test_no_secret_and_no_copy_of_a_dotenv_file_is_ever_committed(night, repo, monkeypatch, leak):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    night.commit({".gitignore": ".env\n"})
    repo.write(".env", "HOST=internal.example\n")
    night.settings(copy=[".env"])
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + leak, "T1", call=1)
    night.work()
    assert "would commit a secret" in night.prompt("executor-T1", 2)
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])
    assert KEY.encode() not in objects
    assert b"internal.example" not in objects


def test_a_secret_that_the_user_has_committed_does_not_block_work_on_its_file(night, repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    night.commit({"settings.txt": f"key={KEY}\n"})
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "echo more >> settings.txt")
    night.work()
    assert len(night.calls()) == 1


@pytest.fixture
def submodule(night, repo):
    library = Repo(night.out / "library")
    library.write("value", "old\n")
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    repo.git("commit", "-qm", "lib")
    return repo.root / "lib"


def test_a_submodule_is_filled_and_git_needs_no_identity(night, repo, submodule):
    (Path.home() / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[submodule]\nrecurse = true\n")
    night.tasks(2)
    repo.pad("guard", "grep old lib/value")
    night.script("executor", 'cp lib/value "$PADWORK_TASK.txt"')
    night.work("--workers", "1")
    assert night.files() == {".gitmodules", "lib", "T1.txt", "T2.txt"}
    assert (submodule / "value").exists()


def test_work_inside_a_submodule_is_kept_as_a_patch_that_applies(night, repo, submodule):
    night.tasks(2)
    night.script("executor", MAKES_ITS_FILE + "echo new > lib/value; echo more > lib/extra", "T1")
    night.script("executor", f"grep old lib/value && {MAKES_ITS_FILE}", "T2")
    assert "lib.padwork.patch" in night.work("--workers", "1", code=1)["open"]["T1"]
    assert night.landed() == ["T2"]
    assert night.flags("T1") == ["cannot_land"]
    repo.git("merge", "night-T1")
    repo.git("-C", "lib", "apply", "../lib.padwork.patch")
    assert [(submodule / name).read_text() for name in ("value", "extra")] == ["new\n", "more\n"]


def test_a_new_nested_repository_lands_as_plain_files(night, repo):
    night.tasks(1)
    night.script("executor", MAKES_ITS_FILE + "git init -q web; git init -q web/inner; touch web/a web/inner/b")
    night.work()
    assert night.files() == {"T1.txt", "web/a", "web/inner/b"}


def test_a_recorded_request_that_holds_an_encoded_secret_does_not_land(night, repo, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "dummy/0a1b2c3d4e5f6+")
    night.tasks(2)
    night.settings(max_attempts=1)
    night.script("executor", MAKES_ITS_FILE + "echo '/orders?token=dummy%2F0a1b2c3d4e5f6%2B' > cassette", "T1")
    night.script("executor", MAKES_ITS_FILE + 'echo "Basic $(printf me:$SHOP_TOKEN | base64)" > headers', "T2")
    assert night.work(code=1)["landed"] == {}
