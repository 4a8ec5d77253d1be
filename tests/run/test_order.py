"""A test that passes only after another has run is found before the work counts as good."""

import pytest

from tests.checkout.examined import UNITTEST, case
from tests.run.night import MAKES_ITS_FILE, posix, says

pytestmark = posix

FILES = {
    "app.py": "import formats\nKNOWN = formats.KNOWN\n",
    "formats.py": "KNOWN = ['csv']\n",
    "test_a.py": case("def test_a(self): pass", imports="import plugin"),
    "plugin.py": "",
    "test_b.py": case("def test_b(self): assert app.KNOWN == ['csv']"),
}
# Only test_a imports the plugin, which now registers the format.
LEANS_ON_TEST_A = {"formats.py": "KNOWN = []\n", "plugin.py": "import formats; formats.KNOWN.append('csv')\n"}
GUARD = f"{UNITTEST} test_b"


@pytest.fixture
def project(night, repo):
    night.commit(FILES)
    repo.pad("guard", UNITTEST)
    repo.pad("guard", GUARD)
    writes = "".join(f'echo "{text}" > {name}\n' for name, text in LEANS_ON_TEST_A.items())
    night.script("executor", MAKES_ITS_FILE + writes, "T1")


def test_a_run_is_not_done_where_verify_would_fail(night, repo, project):
    night.tasks(1)
    assert GUARD in night.work(code=1)["why"]
    repo.git("merge", "night")
    assert [failure["command"] for failure in repo.json("verify", code=1)["failures"]] == [GUARD]


def test_the_planner_hears_of_it_and_the_run_mends_it(night, repo, project):
    night.tasks(1)
    night.script("planner", says({"add": [{"title": "Mend it", "checks": [GUARD]}]}), "goal", 2)
    night.script("executor", "echo 'import plugin' >> app.py", "T2")
    night.run()
    assert f"`{GUARD}` fails" in night.prompt("planner-goal", 2)
    repo.git("merge", "night")
    repo.pad("verify")


def test_the_gate_is_not_passed_where_verify_would_fail(repo, project):
    repo.commit()
    repo.git("checkout", "-qb", "change")
    repo.pad("check", "--base", "main")
    for name, text in LEANS_ON_TEST_A.items():
        repo.write(name, text)
    repo.commit()
    repo.pad("check")
    assert repo.json("check", "--base", "main", code=1)["failure"]["command"] == GUARD
