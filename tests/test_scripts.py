"""The scripts in tools/, copied into a project as `pad init` copies them."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.model_server import HttpError, ModelServer, conversation
from tests.rig import CHECKOUT, need
from tests.web.site import Site

SCRIPTS = {
    "llm_api.py": ("llm", "--prompt --provider --model --image"),
    "plan_exec_llm.py": ("plan", "--prompt --file --provider --model"),
    "search_engine.py": ("search", "--max-results --max-retries"),
    "web_scraper.py": ("fetch", "--max-concurrent"),
    "screenshot_utils.py": ("screenshot", "--output -o, --width -w, --height -H,"),
    "token_tracker.py": ("cost", "--requests"),
}
WITHOUT_PACKAGES = "-S"


@pytest.fixture
def project(bare_repo):
    for name in SCRIPTS:
        bare_repo.write(f"tools/{name}", (CHECKOUT / "tools" / name).read_bytes())
    return bare_repo


@pytest.fixture
def model(project):
    with ModelServer(lambda body: HttpError(401) if "fail" in conversation(body) else "Paris é\n") as server:
        project.write(".env", "".join(f"{name}={value}\n" for name, value in server.env.items()))
        yield server


def python(*args, **env):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8", "env": os.environ | env}
    return subprocess.run([sys.executable, *args], **options)


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_script_is_its_command_with_the_flags_people_type(project, name):
    command, flags = SCRIPTS[name]
    shown = python(f"tools/{name}", "--help", PATH="").stdout
    assert shown.startswith(f"Usage: pad {command} ")
    assert set(flags.split()) <= set(shown.split())


def test_the_scripts_find_padwork_alike_parse_as_python_3_8_and_are_in_the_wheel():
    sources = [ast.parse(path.read_text(), feature_version=(3, 8)) for path in (CHECKOUT / "tools").glob("*.py")]
    finders = [ast.dump(node) for source in sources for node in source.body if getattr(node, "name", "") == "_pad"]
    assert finders == finders[:1] * len(SCRIPTS)
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert wheel["force-include"].items() >= {f"tools/{name}": f"padwork/scripts/{name}" for name in SCRIPTS}.items()


def test_a_python_without_padwork_hands_over_to_pad(project, model):
    done = python(WITHOUT_PACKAGES, "tools/llm_api.py", "--prompt", "Capital?", "--provider", "openai")
    assert (done.returncode, done.stdout, done.stderr) == (0, "Paris é\n\n", "")
    done = python(WITHOUT_PACKAGES, "tools/llm_api.py", "--prompt", "fail")
    assert (done.returncode, done.stdout) == (1, "")


def test_a_copy_of_the_package_beside_the_script_comes_first(project):
    shutil.copytree(CHECKOUT / "tools/padwork", "tools/padwork", ignore=shutil.ignore_patterns("__pycache__"))
    project.edit("Show tokens and money", "The copy", "tools/padwork/cli/llm.py")
    assert "The copy" in python("tools/token_tracker.py", "--help").stdout
    assert "Show tokens and money" in python(WITHOUT_PACKAGES, "tools/token_tracker.py", "--help").stdout


def test_with_no_padwork_at_all_it_says_so(project):
    done = python(WITHOUT_PACKAGES, "tools/token_tracker.py", PATH="")
    assert (done.returncode, done.stdout, done.stderr.splitlines()[0]) == (1, "", "Padwork is not installed.")


def test_query_llm_gives_none_on_a_failure(project, model):
    done = python("-c", "from tools.llm_api import query_llm; print(query_llm('fail', model='m'))", PATH="")
    assert done.stdout == "None\n"
    assert "HTTP 401" in done.stderr


def test_the_screenshot_workflow_of_devin_cursorrules_runs_unchanged(project, model):
    need("chromium")
    code = (
        "import sys; from screenshot_utils import take_screenshot_sync; from llm_api import query_llm\n"
        "path = take_screenshot_sync(sys.argv[1]); print(path)\n"
        "print(repr(query_llm('-What is it?', provider='openai', image_path=path)))"
    )
    with Site({"/": "<h1>Paris</h1>"}) as site:
        done = python(WITHOUT_PACKAGES, "-c", code, site.url, PYTHONPATH="tools")
    path, answer = done.stdout.splitlines()
    assert Path(path).read_bytes().startswith(b"\x89PNG")
    assert answer == repr("Paris é\n")
    assert "data:image/png;base64," in conversation(model.requests[0].body)
    shutil.rmtree(Path(path).parent)


def test_the_scripts_fit_the_line_length_of_the_projects_that_they_land_in():
    lines = [line for script in CHECKOUT.glob("tools/*.py") for line in script.read_text().splitlines()]
    assert max(map(len, lines)) <= 79
