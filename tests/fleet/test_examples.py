"""The examples' own commands, run against the simulated services. A scripted `pip` only records its arguments."""

import os
import re
import subprocess

import pytest
import yaml

from tests.fleet.services import CURSOR_KEY, GITHUB_KEY
from tests.rig import CHECKOUT, need

EXAMPLES = CHECKOUT / "examples" / "fleet"
SOURCE = "git+https://git.example/padwork@0123abc"
GIVEN = {"PADWORK_GITHUB_TOKEN": GITHUB_KEY, "CURSOR_API_KEY": CURSOR_KEY, "PADWORK_CURSOR_KEY": CURSOR_KEY}
GIVEN["PADWORK_SOURCE"] = SOURCE
RECORD = 'pip() { echo "$@"; }; python3() { shift; "$@"; };'


def action_steps():
    workflow = yaml.safe_load((EXAMPLES / "github-action.yml").read_text(encoding="utf-8"))
    assert workflow[True]["schedule"] and workflow["concurrency"]["cancel-in-progress"] is False  # YAML reads `on` so
    steps = [step for step in workflow["jobs"]["tick"]["steps"] if "run" in step]
    given = re.compile(r"\$\{\{ (?:secrets|vars)\.(\w+) \}\}")
    return [
        (step["run"], {name: GIVEN[given.fullmatch(value)[1]] for name, value in step["env"].items()}) for step in steps
    ]


def automation_steps():
    text = (EXAMPLES / "cursor-automation.md").read_text(encoding="utf-8")
    secrets = {name: GIVEN[name] for name in re.findall(r"\| `(\w+)` \|", text)}
    return [(line, secrets) for line in re.findall(r"```bash\n[ >]*(.*)", text)]


@pytest.mark.parametrize("steps", [action_steps, automation_steps])
def test_the_example_installs_from_the_source_given_and_starts_a_ticket(project, world, steps):
    def run(script, given):
        env = {name: value for name, value in os.environ.items() if name not in GIVEN} | given
        return subprocess.run([need("bash"), "-ec", script], env=env, capture_output=True, encoding="utf-8")

    (install, install_env), (tick, tick_env) = steps()
    assert run(RECORD + install, install_env).stdout == f"install padwork @ {SOURCE}\n"
    assert "git+URL@COMMIT" in run(RECORD + install, {}).stderr
    issue = world.github.open_issue("Round totals")
    done = run(tick, tick_env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (world.github.column(issue), len(world.workers(issue))) == ("In Progress", 1)
