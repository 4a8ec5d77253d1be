"""How submit, accept and verify run checks."""

import os
import signal

import psutil
import pytest

from padwork.checkout.results import Result, remember
from padwork.workspace.project import Project
from tests.protocol.story import counted, done, flags, runs, started, submitted
from tests.rig import wait_until

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_check_runs_from_the_root_with_the_projects_programs_and_no_input(repo, monkeypatch):
    repo.write("node_modules/.bin/mine", "#!/bin/sh\n").chmod(0o755)
    started(
        repo, "--check", 'test -f README.md && test "$CI" = 1 && mine && test -z "$(cat)"', "--check", "false | true"
    )
    monkeypatch.chdir(repo.root / "node_modules")
    assert repo.json("submit", code=1)["failure"]["command"] == "false | true"


def test_a_check_that_cannot_run_costs_no_attempt(repo):
    started(repo, "--check", "no-such-program")
    for _ in range(4):
        assert "could not run (exit 127)" in repo.pad("submit", code=1).stdout
    assert "failed" not in repo.read()


def test_only_the_end_of_the_output_is_shown_and_keys_are_hidden(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-123456")
    started(repo, "--check", "seq 500000; printf '\\377'; echo $OPENAI_API_KEY; false")
    said = repo.pad("submit", code=1).stdout
    assert "500000\n\ufffd[key hidden]" in said and "Only the end is shown" in said and len(said) < 1000
    assert b"dummy-key" not in (repo.root / ".padwork/state/journal.db").read_bytes()
    assert "holds one of your keys" in repo.pad("lesson", "use dummy-key-123456", code=1).stderr


@posix
def test_the_time_limit_ends_the_whole_process_tree(repo):
    repo.write(".padwork/config.toml", "check_timeout = 1\n")
    started(repo, "--check", "python -c 'import os, time; os.setsid(); time.sleep(99)' & echo $! > ../pid; sleep 99")
    assert "Stopped at the time limit of 1 s" in repo.pad("submit", code=1).stdout
    assert wait_until(lambda: gone(int(repo.read("../pid"))))


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interrupted_submit_costs_nothing_and_carries_on(repo, name):
    started(
        repo,
        "--check",
        counted("first"),
        "--check",
        "test -f ../pid || { sleep 99 & echo $! > ../p; mv ../p ../pid; wait; }",
    )
    submit = repo.spawn("submit", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until((repo.root.parent / "pid").exists)
    submit.send_signal(getattr(signal, name))
    assert "Traceback" not in submit.communicate()[0]
    assert wait_until(lambda: gone(int(repo.read("../pid"))))
    assert "failed" not in repo.read()
    repo.pad("submit")
    assert runs(repo, "first") == 1


def test_a_finished_submit_never_stands_in_for_another(repo):
    started(repo, "--check", counted("first"), "--check", "false")
    repo.pad("submit", code=1)
    repo.pad("submit", code=1)
    assert runs(repo, "first") == 2


def test_a_guard_that_passes_its_second_run_is_flaky(repo):
    repo.pad("guard", flaky := "test -f ../once || { touch ../once; false; }")
    started(repo, "--check", "true")
    assert repo.json("submit")["flaky"] == [flaky]


def test_guards_run_once_each_and_slow_ones_wait_for_accept(repo):
    slow = counted("slow", "sleep 0.1")
    same = counted("same", "test -f a")
    repo.pad("guard", slow)
    done(repo, "a", check=same)
    repo.write(".padwork/config.toml", "slow_after = 2\n")
    remember(Project(repo.root).journal, "an earlier tree", [Result(slow, 0, 3, "")])
    first = submitted(repo, "b", "--check", same)
    second = submitted(repo, "c")
    assert (runs(repo, "slow"), runs(repo, "same")) == (1, 3)
    assert "They have grown slow" in repo.pad("brief", "planner").stdout
    repo.pad("accept", first, second)
    assert (runs(repo, "slow"), runs(repo, "same")) == (2, 3)


def test_the_fastest_guard_runs_first(repo):
    repo.pad("guard", "exit 1")
    repo.pad("guard", "exit 2")
    remember(Project(repo.root).journal, "an earlier tree", [Result("exit 1", 0, 9, ""), Result("exit 2", 0, 1, "")])
    assert repo.json("check", code=1)["failure"]["command"] == "exit 2"


def test_a_failure_within_the_whole_suite_names_the_task_that_it_breaks(repo):
    repo.write("test_a.py", "import os\ndef test(): assert os.path.exists('a')")
    repo.pad("guard", "pytest")
    task = submitted(repo, "a", check="pytest test_a.py")
    (repo.root / "a").unlink()
    assert repo.json("check", code=1)["failure"]["task"] == task


def test_a_check_once_never_becomes_a_guard(repo):
    done(repo, "a", "--check-once", "test ! -f b")
    done(repo, "b")
    assert repo.json("show", "guards") == {"test -f a": "T1", "test -f b": "T2"}


@pytest.mark.parametrize("archived", [False, True])
def test_replaces_suspends_a_tasks_checks_and_retires_them_on_acceptance(repo, archived):
    first = done(repo, "a")
    if archived:
        repo.pad("archive")
    second = started(repo, "--check", "test ! -f a", "--replaces", first)
    (repo.root / "a").unlink()
    repo.pad("verify", code=1)
    repo.pad("submit")
    repo.pad("accept", second, "--note", "a is gone on purpose")
    assert repo.json("verify")["checks"] == ["test ! -f a"]
    assert set(repo.states().values()) == {"done"} and repo.json("status")["problems"] == []


def test_a_check_that_changes_a_tracked_file_needs_a_note(repo):
    task = started(repo, "--check", "test -f a && echo more >> README.md")
    repo.write("a", "")
    assert "check_rewrites_files" in flags(repo.json("submit"))
    repo.pad("accept", task, code=1)
    repo.pad("accept", task, "--note", "it only appends")


def test_verify_runs_everything_afresh_and_says_when_the_goal_is_complete(repo):
    assert "nothing to run" in repo.pad("verify", code=1).stderr
    repo.pad("set", "criteria", "- It feels fast", "--check", counted("goal"))
    task = submitted(repo, "a")
    assert repo.json("verify", code=1)["complete"] is False
    repo.pad("accept", task)
    said = repo.pad("verify").stdout
    assert "The goal is complete" in said and "Unverified (prose, so judge it yourself): It feels fast" in said
    assert runs(repo, "goal") == 2
    assert "Next: nothing" in repo.pad("status").stdout  # or "run the plan" would verify for ever


def test_a_guard_that_hangs_is_not_put_off_as_slow(repo):
    repo.write(".padwork/config.toml", "slow_after = 0.01\ncheck_timeout = 0.1\n")
    repo.pad("guard", "sleep 60")
    started(repo)
    for _ in range(2):
        assert "Stopped at the time limit" in repo.pad("submit", code=1).stdout


def test_a_time_limit_may_be_endless(repo):
    repo.write(".padwork/config.toml", "check_timeout = inf\n")
    repo.pad("guard", "sleep 0.1")
    checking = repo.spawn("check")
    assert "Traceback" not in checking.communicate()[0]
    assert checking.returncode == 0


def test_a_task_cannot_replace_its_own_checks(repo):
    submitted(repo, "a")
    repo.pad("amend", "T1", "--replaces", "T1", "--reason", "a slip")
    repo.pad("accept", "T1")
    assert (repo.states(), repo.json("show", "guards")) == ({"T1": "done"}, {"test -f a": "T1"})


def test_retiring_a_check_changes_only_its_own_line(repo):
    kept = "- **All** upright <!-- really -->\n* Check: `true` is quick\n"
    repo.edit("Criteria\n", f"Criteria\n{kept}- Check: `false`\n")
    done(repo, "a", "--check", "echo")
    repo.edit("- Check: `echo`", "* **Check:** `echo` prints nothing")
    repo.pad("retire", "false", "--reason", "wrong")
    repo.pad("retire", "test -f a", "--reason", "obsolete")
    assert f"Criteria\n{kept}\n##" in repo.read() and "a\n* **Check:** `echo` prints nothing\n" in repo.read()
    assert sorted(repo.json("verify")["checks"]) == ["echo", "true"]
