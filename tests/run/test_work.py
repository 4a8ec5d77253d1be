"""Executors and landing, with scripted agents."""

import json
import subprocess
import sys
import sysconfig

import pytest

from tests.run.night import MAKES_ITS_FILE, cases, posix, says

pytestmark = posix


def test_work_lands_on_its_own_branch_and_chat_waits_for_the_merge(night, repo):
    night.tasks(3)
    repo.pad("amend", "T3", "--needs", "T1", "--reason", "order")
    night.script(
        executor=MAKES_ITS_FILE
        + "\n"
        + says({"result": "Made it.", "lessons": ["Files are cheap."], "suggestions": ["Tidy up."]})
    )
    before = night.checkout()
    said = night.work().stdout
    assert "`test -f T2.txt` passed" in said and "`git merge night`" in said
    assert night.files() == {"T1.txt", "T2.txt", "T3.txt"} and night.checkout() == before
    assert "T1: Made it." in night.prompt("executor-T3") and "Make file 2" not in night.prompt("executor-T3")
    assert "T1 Make file 1 · done · on night · checked" in repo.read() and "T2 suggestion: Tidy up." in repo.read()
    assert repo.json("status")["lessons"] == ["Files are cheap."]
    assert [event["kind"] for event in repo.json("log", "T3", "Made it")] == [
        "prompt",
        "attempt",
        "submitted",
        "handoff",
    ]
    assert repo.json("show", "guards") == {} and repo.json("archive")["archived"] == []
    repo.git("merge", "night")
    assert repo.json("verify")["complete"] and len(repo.json("show", "guards")) == 3


def test_two_tasks_that_pass_alone_and_fail_together_never_both_land(night, repo):
    night.tasks(6)
    repo.pad("guard", "! test -f T2.txt -a -f T5.txt")
    said = night.work("--workers", "6", code=1).stdout
    [(culprit, state)] = [item for item in repo.states().items() if item[1] != "done"]
    assert culprit in ("T2", "T5") and state == "blocked" and len(night.files()) == 5
    assert "it is a Standing Check" in night.prompt(f"executor-{culprit}", 2) and "failed 3 times" in said


def test_a_conflict_goes_back_and_lands_on_the_second_try(night, repo):
    night.tasks(2)
    night.script(executor=MAKES_ITS_FILE + "; echo $PADWORK_TASK >> shared")
    night.work()
    assert sorted(repo.git("show", "night:shared").split()) == ["T1", "T2"]
    assert "conflicts with work that landed meanwhile, in shared" in night.prompt(f"executor-{night.landed()[1]}", 2)


def test_the_longest_chain_starts_first_and_overlapping_files_stay_apart(night, repo):
    night.tasks(4)
    for task, flags in {"T1": ["--files", "src/"], "T2": ["--files", "src/a.py"], "T3": ["--needs", "T2"]}.items():
        repo.pad("amend", task, *flags, "--reason", "shape")
    night.script(executor=cases(T1=f"test -f T2.txt && {MAKES_ITS_FILE}", rest=MAKES_ITS_FILE))
    night.work()
    assert len(night.calls()) == 4


@pytest.mark.parametrize(
    ("misdeed", "said"),
    [
        ("sleep 99 & setsid sleep 99 & wait", "the agent timed out after 2 s"),
        ("echo half > junk; kill -SEGV $$", "the agent exited with 139"),
        ("yes", "the agent flooded its output"),
        ("head -c 9999 /dev/urandom; echo '{\"result\": [}'", "`test -f T1.txt` failed"),
        (
            "echo x > junk; git add -A; git commit -qm mine",
            "`test -f T1.txt` failed",
        ),
        ('cd ..; rm -rf "$OLDPWD"', "the agent left its worktree unreadable"),
        ("rm .git; echo x > junk", "`test -f T1.txt` failed"),
    ],
)
def test_a_bad_agent_costs_one_attempt_and_nothing_else(night, repo, misdeed, said):
    night.tasks(2)
    night.settings(attempt_timeout=2)
    night.script(executor=cases(T1_1=misdeed, rest=MAKES_ITS_FILE))
    before = night.checkout()
    night.work("--workers", "1")
    assert f"T1 failed: {said}" in repo.read() and "T1 Make file 1 · done · on night · 1 failed" in repo.read()
    assert (night.files(), night.checkout(), night.strays()) == ({"T1.txt", "T2.txt"}, before, [])


def test_an_agents_own_commits_and_its_edits_to_padworks_files_never_land(night, repo):
    night.tasks(1)
    night.script(
        executor=f"""{MAKES_ITS_FILE}; echo forged >> scratchpad.md; mkdir -p .padwork/roles __pycache__
        echo x > .padwork/roles/judge.md; echo x > __pycache__/a.pyc; git add -A; git commit -qm mine
        pad lesson forged 2> "$OUT/refusal"; pad show T1 > "$OUT/shown" """
    )
    night.work()
    assert repo.git("log", "--format=%s", "--name-only", "main..night").split("\n") == ["T1 Make file 1", "", "T1.txt"]
    assert "handoff" in (night.out / "refusal").read_text() and "forged" not in repo.read()
    assert "State: doing · on night" in (night.out / "shown").read_text()


def test_what_only_an_ignored_file_makes_pass_does_not_land(night, repo):
    night.tasks(1)
    repo.write(".git/info/exclude", "T1.txt\n")
    night.script(executor=MAKES_ITS_FILE + "; touch other")
    night.work(code=1)
    assert repo.states() == {"T1": "blocked"}


FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {path!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("style", ["path", "finder"])
@pytest.mark.parametrize("damage", ["echo 'PRICE = 22' > src/shop.py", "rm src/shop.py"])
def test_an_attempt_that_passes_only_through_an_editable_install_does_not_land(night, repo, style, damage):
    source = repo.write("src/shop.py", "PRICE = 1\n")
    repo.write(".gitignore", ".venv\n")
    repo.commit()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": ".venv"})
    repo.write(f"{packages}/shop_finder.py", FINDER.format(path=str(source)))
    repo.write(f"{packages}/shop.pth", f"{source.parent}\n" if style == "path" else "import shop_finder\n")
    night.tasks(2)
    repo.pad("guard", "python -c 'import shop; assert shop.PRICE == 1'")
    night.script(executor=cases(T1=f"{damage}; {MAKES_ITS_FILE}", rest=MAKES_ITS_FILE))
    night.work(code=1)
    assert repo.states() == {"T1": "blocked", "T2": "done"}


def test_setup_and_copy_furnish_each_worktree_without_the_users_keys_or_virtualenv(night, repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123456")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.write(".env.local", "X=1\n")
    repo.write(".git/info/exclude", ".env.local\n")
    in_reach = '"$VIRTUAL_ENV$OPENAI_API_KEY$(command -v pad)"'
    setup = f"echo {in_reach} >> '{night.out}/setups'; cat uv.lock > installed || true"
    night.settings(setup=setup, copy=[".env.local"])
    night.tasks(2)
    repo.pad("amend", "T1", "--check", "grep new installed", "--reason", "needs the package")
    repo.pad("amend", "T2", "--needs", "T1", "--reason", "order")
    repo.pad("guard", 'test -f .env.local -a -f installed -a -z "$OPENAI_API_KEY"')
    night.script(executor=cases(T1="echo new > uv.lock", rest=f'test -n "$OPENAI_API_KEY" && {MAKES_ITS_FILE}'))
    night.work("--workers", "1")
    assert night.files() == {"uv.lock", "T2.txt"}
    assert (night.out / "setups").read_text() == "\n" * 4  # two worktrees, each before and after the lock file changed


def test_a_guard_that_fails_in_a_fresh_worktree_stops_the_run_before_any_agent_is_paid(night, repo):
    night.tasks(1)
    repo.pad("guard", "test -f only-on-my-machine")
    assert "`setup` or `copy`" in night.work(code=1).stdout
    assert night.calls() == [] and repo.git("branch", "--list", "night") == ""


def test_check_once_and_replaces_hold_in_a_run(night, repo):
    night.tasks(1)
    repo.pad(
        "add",
        "Move it",
        "--check",
        "test -f moved",
        "--check-once",
        "test ! -f T3.txt",
        "--needs",
        "T1",
        "--replaces",
        "T1",
    )
    repo.pad("add", "After", "--check", "test -f T3.txt", "--needs", "T2")
    night.script(executor=cases(T2="mv T1.txt moved", rest=MAKES_ITS_FILE))
    night.run()
    assert night.files() == {"moved", "T3.txt"} and "- Retired: `test -f T1.txt`" in repo.read()


def test_a_rate_limit_is_no_failed_attempt(night, repo):
    night.tasks(1)
    night.script(executor=cases(T1_1="echo 'HTTP 429: slow down' >&2; exit 1", rest=MAKES_ITS_FILE))
    night.work()
    assert "failed" not in repo.read() and len(night.calls()) == 2


def test_caps_stop_the_run_and_restarting_resets_nothing(night, repo):
    night.tasks(4)
    night.settings(max_calls=2)
    for _ in range(2):
        assert "cap of 2 agent calls" in night.work(code=1).stdout
        assert len(night.calls()) == len(night.landed()) == 2
    night.settings(max_calls=9, max_attempts=2)
    night.script(executor=cases(T4="true", rest=MAKES_ITS_FILE))
    assert "2 attempts is this run's cap" in night.work(code=1).stdout
    assert len(night.landed()) == 3


def test_a_person_may_answer_amend_and_drop_while_it_runs(night, repo):
    night.tasks(3)
    person = f"(cd '{repo.root}' && env -u PADWORK_ROLE pad"
    night.script(
        executor=cases(
            T1_1=says({"question": "Which colour?"}),
            T2_1=f"until {person} show T1) | grep -q blocked; do sleep 0.1; done;"
            f" {person} answer T1 Blue.); {person} drop T2 --reason no); {MAKES_ITS_FILE}",
            T3_1=f"{person} amend T3 --check 'test -f other' --reason changed); {MAKES_ITS_FILE}",
            T3_2="touch other",
            rest=MAKES_ITS_FILE,
        )
    )
    night.work()
    assert night.files() == {"T1.txt", "other"} and "Blue." in night.prompt("executor-T1", 2)


def test_a_run_refuses_what_it_cannot_do_safely(night, repo):
    assert "nothing to do" in night.work(code=1).stderr
    night.tasks(1)
    assert "is not a run's" in repo.pad("run", "--work-only", "--branch", "main", code=1).stderr
    repo.write("draft.py", "")
    assert "uncommitted work in draft.py" in night.work(code=1).stderr
    night.script(executor=f"{MAKES_ITS_FILE}; git -C '{repo.root}' checkout -q night")
    assert "night is checked out" in night.work("--from-head", code=1).stdout
    assert night.landed() == []
    repo.git("checkout", "-q", "main")
    night.work("--from-head")
    assert (night.files(), len(night.calls())) == ({"T1.txt"}, 1)
    repo.write(".padwork/config.toml", "")
    assert "No agent CLI is installed" in night.work("--from-head", code=1).stderr


def test_it_runs_straight_after_init_and_a_later_run_builds_on_unmerged_work(night, repo):
    repo.pad("init")
    night.tasks(1)
    branch = json.loads(repo.pad("run", "--work-only", "--json").stdout)["branch"]
    repo.write("mine", "")
    repo.git("add", "mine")
    repo.git("commit", "-qm", "mine")
    repo.pad("add", "Next", "--check", "test -f T1.txt -a -f mine -a -f T2.txt", "--needs", "T1")
    assert "whose work is on" in repo.pad("start", code=1).stderr
    assert repo.json("run", "--work-only")["merge"] == f"git merge {branch}"


def test_a_run_leaves_alone_the_tasks_that_the_fleet_has(night, repo):
    night.tasks(2)
    repo.edit("T1 Make file 1 · todo", "T1 Make file 1 · doing · on fleet")
    assert repo.json("run", "--work-only", code=1)["branch"].startswith("padwork/run-")
    assert night.calls() == ["executor-T2"] and "T1 Make file 1 · doing · on fleet" in repo.read()
    assert "`pad fleet pull`" in repo.pad("status").stdout
