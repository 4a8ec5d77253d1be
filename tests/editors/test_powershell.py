"""The commands that the installed rule and role files teach, in real PowerShell.

Its `Legacy` way of passing arguments is that of Windows PowerShell 5.1, and `Standard` is that of PowerShell 7.
"""

import json
import os
import re
import subprocess

import pytest

from tests.rig import need

pytestmark = pytest.mark.skipif(os.name == "nt", reason="compares PowerShell with sh")
both_ways = pytest.mark.parametrize("passing", ["Legacy", "Standard"])

HERE_DOCUMENT = re.compile(r" - <<'EOF'\n(.*?)^EOF$", re.DOTALL | re.MULTILINE)
QUOTING_CHECK = """python -c "assert open('hello.txt').read().split() == ['hi'], '$5 & 100%'" """.strip()
WORDS = 'Say "hi", it\'s $HOME `now` \\ 100% γειά ’\n\n  second line\n'


def taught_commands(repo):
    """Return each command with its here-document, if it has one."""
    commands = []
    for path in sorted((repo.root / ".cursor").rglob("*.md*")):
        text = path.read_text(encoding="utf-8")
        commands += re.findall(r"`(pad [^`\n]*)`", text)
        for block in re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            commands += re.findall(r"^pad [^\n]*<<'EOF'\n.*?^EOF$|^pad [^\n]*", block, re.DOTALL | re.MULTILINE)
    return list(dict.fromkeys(commands))


def with_a_file(command, path):
    """Do as the prompts say for PowerShell: write the text to a file, and name that in place of `-`."""
    found = HERE_DOCUMENT.search(command)
    if not found:
        return command
    path.write_text(found[1], encoding="utf-8")
    return f"{command[: found.start()]} '{path}'"


def run_in_powershell(lines, passing, folder):
    script = folder / "script.ps1"
    settings = [f"$PSNativeCommandArgumentPassing = '{passing}'", "$ErrorActionPreference = 'Stop'"]
    steps = [f"{line}\nif ($LASTEXITCODE) {{ exit $LASTEXITCODE }}" for line in lines]
    script.write_text("\n".join([*settings, *steps]), encoding="utf-8-sig")
    program = need("desktop/bin/pwsh")
    env = os.environ | {
        "DOTNET_ROOT": str(program.parent.parent / "lib" / "dotnet"),
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    argv = [program, "-NoProfile", "-NonInteractive", "-File", script]
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@both_ways
def test_every_taught_command_reaches_pad_as_it_does_from_sh(bare_repo, tmp_path, monkeypatch, passing):
    bare_repo.pad("init")
    taught = taught_commands(bare_repo)
    assert {command.split()[1] for command in taught} >= {"request", "add", "start", "submit", "audit", "accept"}
    lines = [with_a_file(command, tmp_path / f"text {number}.md") for number, command in enumerate(taught)]
    lines.append("""pad guard 'python -c "assert 1 == 1"'""")  # what the prompts warn against
    recorder = bare_repo.write("../recorder/pad", "#!/bin/sh\nprintf '[%s]' \"$@\"; echo\n")
    recorder.chmod(0o755)
    monkeypatch.setenv("PATH", f"{recorder.parent}{os.pathsep}{os.environ['PATH']}")

    *meant, meant_with_quotes = subprocess.check_output(["sh", "-c", "\n".join(lines)], encoding="utf-8").splitlines()
    *arrived, arrived_with_quotes = run_in_powershell(lines, passing, tmp_path).splitlines()
    assert len(meant) == len(taught)
    assert arrived == meant
    assert (arrived_with_quotes == meant_with_quotes) == (passing == "Standard")


@both_ways
def test_text_full_of_quotes_is_stored_exactly_by_the_taught_commands(bare_repo, tmp_path, passing):
    bare_repo.pad("init")
    bare_repo.commit()
    taught = taught_commands(bare_repo)

    def as_taught(beginning, text):
        [command] = [each for each in taught if each.startswith(beginning) and re.search("<<|--file", each)]
        path = tmp_path / f"{beginning}.md"
        line = with_a_file(command, path).replace("PATH", f"'{path}'")
        path.write_text(text, encoding="utf-8")
        return line

    lines = [
        as_taught("pad request", WORDS),
        as_taught("pad add", f"### Greet\n- Check: `{QUOTING_CHECK}`\n"),
        "pad start",
        "Set-Content hello.txt hi",
        "pad assume 'It''s $HOME, in `Greek`: γειά'",
        "pad submit --note 'It greets; 100% & more'",
        as_taught("pad audit", f"1. {WORDS}").replace("--findings", "--check 'test -f wave.txt' --findings"),
    ]
    run_in_powershell(lines, passing, tmp_path)
    [request] = bare_repo.root.glob(".padwork/requests/*")
    assert request.read_text(encoding="utf-8") == WORDS
    assert bare_repo.json("show", "T1")["checks"] == [QUOTING_CHECK]
    assert bare_repo.json("show", "assumptions")["text"] == "1. It's $HOME, in `Greek`: γειά"
    assert bare_repo.json("show", "T2")["notes"].split() == f"1. {WORDS}".split()
    assert bare_repo.states() == {"T1": "review", "T2": "todo"}


@both_ways
def test_the_hook_command_runs(planned, tmp_path, passing):
    command = json.loads(planned.read(".cursor/hooks.json"))["hooks"]["beforeSubmitPrompt"][0]["command"]
    event = json.dumps({"hook_event_name": "beforeSubmitPrompt", "prompt": "Act as Planner: add a page"})
    assert json.loads(run_in_powershell([f"'{event}' | {command}"], passing, tmp_path))["continue"]
