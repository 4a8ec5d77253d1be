"""The proof: which work is proved, which is not, and when that cannot be known."""

import pytest

from padwork.checkout.findings import FlagKind
from padwork.checkout.scripts import scripts_of
from tests.checkout.examined import UNITTEST, case, examined, kinds
from tests.rig import need

OLD = {"app.py": "VALUE = 1\n"}
FIX = {"app.py": "VALUE = 2\nNEW = 3\n"}
HOLDS_THE_FIX = "def test_value(self):\n    self.assertEqual(app.VALUE, 2)"
EMPTY = "def test_value(self):\n    pass"
TEST = {"test_app.py": case(HOLDS_THE_FIX)}


@pytest.mark.parametrize(
    ("work", "check", "kind"),
    [
        (FIX | TEST, UNITTEST, "proved"),
        (FIX | {"test_app.py": case(HOLDS_THE_FIX, imports="import app\nfrom app import NEW")}, UNITTEST, "weak"),
        (FIX | {"test_app.py": case(EMPTY, imports="from app import NEW")}, UNITTEST, "weak"),
        (FIX | {"test_app.py": case(EMPTY, imports="import app\n1 / (app.VALUE - 1)")}, UNITTEST, "weak"),
        (FIX | {"test_app.py": case(EMPTY, imports="import app\n1 / (app.VALUE - 1)")}, f"{UNITTEST} test_app", "weak"),
        (FIX | {"test_app.py": case(EMPTY)}, UNITTEST, "none"),
        ({"test_app.py": case("def test_old(self):\n    assert app.VALUE")}, UNITTEST, "none"),
        ({"test_app.py": case(EMPTY), "NEWS": "fixed"}, UNITTEST, "none"),
        (FIX, "grep -q NEW app.py", "proved"),
        ({"a": ""}, "test -f a", "proved"),
        (FIX | {"t.sh": "grep -q NEW app.py"}, "bash t.sh", "proved"),
        (FIX | {"t.sh": "true"}, "bash t.sh", "none"),
        (FIX | {"probe.py": "import app"}, "python probe.py", "none"),
        ({"app.py": "print('hello')\n"}, "python app.py | grep -q hello", "proved"),
    ],
)
def test_the_kind_of_proof(repo, work, check, kind):
    findings = examined(repo, OLD, work, check)
    assert (findings.proof.kind, findings.flags) == (kind, [])


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("test -f a && grep -q x b.txt", {}),
        ("CI=1 timeout 5 uv run python -u 'my probe.py'", {"my probe.py"}),
        ("cd web && node t.js; ./run.sh", {"web/t.js", "web/run.sh"}),
        ("bash scripts/smoke.sh 8000", {"scripts/smoke.sh"}),
        ("python todo.py add milk && python app.py", {}),
        ("npm test", {"run.js"}),
        ("make test", {"all.sh", "unit.py", "one.py"}),
        ("python todo.py | diff - expected.txt", {"expected.txt"}),
    ],
)
def test_which_files_give_a_check_its_verdict(command, scripts):
    files = {
        "package.json": '{"scripts": {"test": "npm run unit", "unit": "node run.js", "dev": "node dev.js"}}',
        "Makefile": "test: unit\n\t@sh all.sh\nunit:\n\tpython unit.py\ndocs:\n\tpython docs.py\n",
        "all.sh": "python one.py\nsh all.sh",
    }
    assert scripts_of([command], lambda path: files.get(path, "")) == set(scripts)


@pytest.mark.parametrize("work", [{"inner.sh": "true"}, {"Makefile": "test:\n\ttrue\n"}])
def test_making_the_check_itself_pass_proves_nothing(repo, work):
    need("make")
    before = {"Makefile": "test:\n\tsh inner.sh\n", "inner.sh": "false"}
    findings = examined(repo, before, work, "make test")
    assert findings.proof.kind == "none"
    assert findings.flags


def test_the_best_proof_of_any_check_counts(repo):
    checks = ("true", "python -c 'from app import NEW'", "grep -q NEW app.py")
    proof = examined(repo, OLD, FIX, *checks).proof
    assert proof.kind == "proved"
    assert checks[2] in proof.detail


def test_a_check_may_need_what_an_earlier_one_builds(repo):
    before = OLD | {".gitignore": "built\n"}
    findings = examined(repo, before, FIX, "cp app.py built", "grep -q NEW built")
    assert (findings.proof.kind, findings.flags) == ("proved", [])


def test_a_project_in_a_subfolder(repo):
    work = {f"part/{name}": text for name, text in (FIX | TEST).items()}
    assert examined(repo, {"part/app.py": OLD["app.py"]}, work, UNITTEST, folder="part").proof.kind == "proved"


def test_a_check_that_ran_no_test_proves_nothing(repo):
    skipped = case(f"@unittest.skip('later')\n{HOLDS_THE_FIX}", imports="from app import NEW")
    findings = examined(repo, OLD, FIX | {"test_app.py": skipped}, UNITTEST)
    assert (findings.proof.kind, kinds(findings)) == ("none", [FlagKind.NO_TEST_PASSED])


def test_a_check_that_fails_elsewhere_whatever_the_code_proves_nothing(repo):
    (repo.root.parent / "beside").touch()
    proof = examined(repo, OLD, FIX, "cat ../beside").proof
    assert proof.kind == "unknown"
    assert "../beside: No such file" in proof.detail


def test_a_slow_check_is_not_run_again(repo):
    runs = repo.root.parent / "runs"
    before = OLD | {".padwork/config.toml": "slow_after = 0.01\n"}
    proof = examined(repo, before, FIX, f"echo >> '{runs}'; sleep 0.02; grep -q NEW app.py").proof
    assert (proof.kind, runs.read_text()) == ("unknown", "\n")
    assert "slow_after" in proof.detail


def test_a_check_that_hangs_without_the_change(repo):
    before = OLD | {".padwork/config.toml": "check_timeout = 1\n"}
    assert examined(repo, before, FIX, "grep -q NEW app.py || sleep 60").proof.kind == "unknown"


def test_a_check_that_names_the_checkout_is_not_run_again(repo):
    assert examined(repo, OLD, FIX, f"cd '{repo.root}' && grep -q NEW app.py").proof.kind == "unknown"


def test_tests_inside_the_source_cannot_be_told_from_the_work(repo):
    work = {"app.py": case(EMPTY, "def test_more(self):\n    pass", imports="")}
    assert examined(repo, {"app.py": case(EMPTY, imports="")}, work, f"{UNITTEST} -v app").proof.kind == "unknown"


def test_no_control_runs_when_every_check_passes_without_the_change(repo):
    runs = repo.root.parent / "runs"
    assert examined(repo, OLD, FIX, f"echo >> '{runs}'").proof.kind == "none"
    assert runs.read_text() == "\n\n"
