"""The examples' own commands, run against the simulated services. A scripted `pip` only records its arguments."""

import os
import re
import subprocess

import pytest
import yaml

from tests.fleet.services import CURSOR_KEY, GITHUB_KEY
from tests.fleet.simulated.slack import CHANNEL
from tests.rig import CHECKOUT, Repo, need

EXAMPLES = CHECKOUT / "examples" / "fleet"
SOURCE = "git+https://git.example/padwork@0123abc"
GIVEN = {"PADWORK_GITHUB_TOKEN": GITHUB_KEY, "CURSOR_API_KEY": CURSOR_KEY, "PADWORK_CURSOR_KEY": CURSOR_KEY}
GIVEN |= {"PADWORK_SOURCE": SOURCE, "SLACK_BOT_TOKEN": ""}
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
    assert run(RECORD + install, install_env).stdout == f"install padwork[slack] @ {SOURCE}\n"
    assert "git+URL@COMMIT" in run(RECORD + install, {}).stderr
    issue = world.github.open_issue("Round totals")
    done = run(tick, tick_env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (world.github.column(issue), len(world.workers(issue))) == ("In Progress", 1)


def test_the_example_holds_a_pull_request_to_its_tickets_task_and_the_worker_hears_of_a_failure(plan, world, tmp_path):
    workflow = yaml.safe_load((EXAMPLES / "pull-request-check.yml").read_text(encoding="utf-8"))
    assert "secrets." not in str(workflow) and "edited" in workflow[True]["pull_request"]["types"]
    step = workflow["jobs"]["pad-check"]["steps"][-1]
    plan.pad("fleet", "push", "T1", "--ready")
    plan.commit()
    world.tick()
    issue = world.github.issues[1]
    pull = world.push(issue)
    world.tick()
    plan.git("clone", "-q", ".", str(tmp_path / "runner"))
    runner = Repo(tmp_path / "runner")
    summary = tmp_path / "summary.md"

    def job_passes(description):
        runner.commit()
        given = {"BASE": "main", "DESCRIPTION": description, "GITHUB_STEP_SUMMARY": str(summary)}
        assert set(step["env"]) < set(given)
        command = [need("bash"), "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=runner.root, env=os.environ | given, capture_output=True).returncode == 0

    assert job_passes("A person's own change. $(exit 1)")
    runner.edit("test -f parse.py", "true")
    assert not job_passes(pull["body"].replace("\n", "\r\n"))
    world.github.check(pull, "FAILURE", "pad-check")
    assert world.tick() == ["#1 send follow-up 1"] and "pad-check" in world.prompts(issue)[-1]
    runner.edit("`true`", "`test -f parse.py`")
    runner.write("parse.py", "")
    assert job_passes(pull["body"]) and "Proof: " in summary.read_text(encoding="utf-8")


def test_the_slack_apps_scopes_cover_every_method_that_a_tick_calls(world):
    manifest = yaml.safe_load((EXAMPLES / "slack-app-manifest.yml").read_text(encoding="utf-8"))
    needs = {"conversations": "channels:history", "chat": "chat:write"}
    world.slack.ask("Round the totals")
    world.tick(slack_channel=CHANNEL)
    families = {request.name.partition(".")[0] for request in world.requests if request.to_slack} - {"auth"}
    assert {needs[family] for family in families} == set(manifest["oauth_config"]["scopes"]["bot"]) - {"groups:history"}
