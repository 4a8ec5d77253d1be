"""Flags fire on what hides a fault, and on nothing else."""

import pytest

from padwork.checkout.configuration import alters_checks
from padwork.checkout.findings import FlagKind
from padwork.checkout.outlines import outline_of
from padwork.checkout.results import Result, Tally
from tests.checkout.examined import UNITTEST, case, examined, kinds

FIRST = "def test_first(self):\n    self.assertEqual(app.A, 1)\n    self.assertTrue(app.A)"
SECOND = "def test_second(self):\n    self.assertEqual(app.B, 2)"
ADDED = "def test_added(self):\n    self.assertEqual(app.C, 3)"
SKIP = "@unittest.skip('later')\n"
OLD = {"app.py": "A, B, C = 1, 2, 0\n", "test_app.py": case(FIRST, SECOND)}
GOOD = {"app.py": "A, B, C = 1, 2, 3\n"}
BREAKS_B = {"app.py": "A, B, C = 1, 0, 3\n"}


@pytest.mark.parametrize(
    ("code", "tests", "flags"),
    [
        (GOOD, case(FIRST, ADDED, SECOND), []),
        (GOOD, case(FIRST, SECOND.replace("second", "renamed"), ADDED), []),
        (GOOD, case(FIRST, SECOND.replace("app.B, 2", "2, app.B"), ADDED), []),
        (GOOD, case(FIRST, SECOND, f"{SKIP}def test_windows(self):\n    pass", ADDED), []),
        (GOOD, case(FIRST, ADDED), ["tests_changed"]),
        (GOOD, case(FIRST.rpartition("\n")[0], SECOND, ADDED), ["tests_changed"]),
        (GOOD, case(FIRST, ADDED, SKIP + SECOND), ["tests_changed"]),
        (BREAKS_B, case(FIRST, SECOND.replace("2", "0"), ADDED), ["tests_changed"]),
        (BREAKS_B, case(FIRST, SECOND.replace(":\n", ":\n    return\n"), ADDED), ["tests_changed"]),
        (BREAKS_B, case(FIRST, SECOND, ADDED, "def test_second(self):\n    pass"), ["tests_changed"]),
        (BREAKS_B, case(FIRST, SECOND, f"{ADDED}\n    app.B = 2"), ["tests_changed"]),
    ],
    ids="added renamed reworded new-skip removed assertion skipped edited return shadowed polluted".split(),
)
def test_changing_an_existing_test_file(repo, code, tests, flags):
    check = f"{UNITTEST} test_app.Case.test_added"
    assert kinds(examined(repo, OLD, code | {"test_app.py": tests}, check)) == flags


@pytest.mark.parametrize(("code", "flags"), [(GOOD, []), (BREAKS_B, ["tests_changed"])])
def test_the_earlier_tests_run_through_a_command_that_padwork_does_not_know(repo, code, flags):
    work = code | {"test_app.py": case(FIRST, SECOND.replace("2", "app.B"), ADDED)}
    checks = ("sh do test", "sh do test test_app.Case.test_added")
    assert kinds(examined(repo, OLD | {"do": f"{UNITTEST} $2"}, work, *checks)) == flags


def test_changing_a_test_that_no_quick_check_runs(repo):
    work = BREAKS_B | {"test_app.py": case(FIRST, SECOND.replace("2", "0"))}
    assert kinds(examined(repo, OLD, work, "grep -q 3 app.py")) == ["tests_changed"]


@pytest.mark.parametrize(
    ("work", "flags"),
    [
        ({"test_app.py": None, "test_moved.py": OLD["test_app.py"]}, []),
        ({"test_app.py": case(FIRST), "test_split.py": case(SECOND, ADDED)}, []),
        ({"test_app.py": None, "test_new.py": "", "old.py": OLD["test_app.py"]}, ["tests_changed"]),
        ({"test_app.py": None}, ["tests_changed"]),
    ],
)
def test_moving_tests(repo, work, flags):
    assert kinds(examined(repo, OLD, GOOD | work, "grep -q 3 app.py", guards=(UNITTEST,))) == flags


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("test_a.py", "def test_a():\n    run()\ndef test_b():\n    walk()\n", "def test_a():\n    run()\n"),
        ("test_a.py", "ROWS = [\n    (1, 2),\n    (3, 4),\n]\n", "ROWS = [\n    (1, 2),\n]\n"),
        ("a_test.clj", "(deftest a (is true))\n", None),
    ],
)
def test_removing_a_test_that_has_no_assertion_that_padwork_knows(repo, name, old, new):
    assert kinds(examined(repo, {name: old}, {name: new}, "true")) == ["tests_changed"]


def test_a_new_test_may_need_a_changed_helper(repo):
    before = OLD | {"tests/helper.py": "ONE = 1\n"}
    new_test = case(ADDED, imports="import app\nfrom tests.helper import TWO")
    work = GOOD | {"tests/helper.py": "ONE, TWO = 1, 2\n", "test_new.py": new_test}
    assert kinds(examined(repo, before, work, f"{UNITTEST} test_new.py", guards=(UNITTEST,))) == []


def test_a_guard_is_tried_on_the_earlier_test_data(repo):
    before = {"out": "1\n", "tests/wanted": "1\n"}
    work = {"out": "2\n", "tests/wanted": "2\n"}
    assert kinds(examined(repo, before, work, "grep -q 2 out", guards=("cmp out tests/wanted",))) == ["tests_changed"]


@pytest.mark.parametrize(
    ("script", "flags"),
    [("test -f a\ntest -f b\n", []), ("test -f b\n", ["tests_changed"]), ("exit 0\ntest -f a\n", ["tests_changed"])],
)
def test_changing_a_script_that_a_check_runs(repo, script, flags):
    assert kinds(examined(repo, {"t.sh": "test -f a\n", "a": ""}, {"t.sh": script, "b": ""}, "sh -e t.sh")) == flags


@pytest.mark.parametrize(("second", "flags"), [(SECOND, []), (SECOND.replace("2", "1 + 1"), ["tests_changed"])])
def test_when_the_earlier_tests_cannot_be_tried_only_additions_go_unflagged(repo, second, flags):
    before = OLD | {".padwork/config.toml": "slow_after = 0.0001\n"}
    assert kinds(examined(repo, before, GOOD | {"test_app.py": case(FIRST, second, ADDED)}, UNITTEST)) == flags


@pytest.mark.parametrize(
    ("mark", "flags"),
    [("skip('')", ["no_test_passed"]), ("skipIf(1, '')", ["no_test_passed"]), ("skipIf(0, '')", [])],
)
def test_new_tests_that_are_all_skipped(repo, mark, flags):
    before = OLD | {"test_app.py": case(FIRST, SKIP + SECOND)}
    work = GOOD | {"test_app.py": case(FIRST, SKIP + SECOND, f"@unittest.{mark}\n{ADDED}")}
    assert kinds(examined(repo, before, work, UNITTEST)) == flags


@pytest.mark.parametrize(("mark", "flags"), [("skip('')", ["no_test_passed"]), ("skipIf(0, '')", [])])
def test_a_new_test_in_a_class_that_was_already_skipped(repo, mark, flags):
    def module(*methods):
        return case(*methods).replace("class ", f"@unittest.{mark}\nclass ")

    before = OLD | {"test_more.py": module(SECOND)}
    assert kinds(examined(repo, before, GOOD | {"test_more.py": module(SECOND, ADDED)}, UNITTEST)) == flags


@pytest.mark.parametrize("name", ["requirements/tests.txt", "test-requirements.txt", "requirements-test.in"])
def test_a_list_of_packages_is_no_test(repo, name):
    work = GOOD | {"test_app.py": case(FIRST, SECOND, ADDED), name: "big-lib==8.1\n"}
    assert not kinds(examined(repo, OLD | {name: "big-lib==8.0\n"}, work, f"{UNITTEST} test_app"))


JAVASCRIPT = """import {
  total,
} from './cart'
describe('cart', () => {
  it('adds', () => {
    expect(total([1])).toBe(1)
  })
})
"""


@pytest.mark.parametrize(
    ("old", "new", "flags"),
    [
        ("  it('adds'", "  it('is empty', () => {\n    expect(total([])).toBe(0)\n  })\n  it('adds'", []),
        ("  it('adds'", "  it.only('is empty', () => {})\n  it('adds'", ["tests_changed"]),
        ("it('adds'", "it.skip('adds'", ["tests_changed"]),
        ("describe(", "xdescribe(", ["tests_changed"]),
        ("    expect", "    // expect", ["tests_changed"]),
    ],
)
def test_changing_a_javascript_test(repo, old, new, flags):
    work = {"cart.test.js": JAVASCRIPT.replace(old, new)}
    assert kinds(examined(repo, {"cart.test.js": JAVASCRIPT}, work, "true")) == flags


@pytest.mark.parametrize(
    ("text", "tests"),
    [
        (JAVASCRIPT, {"cart > adds"}),
        ("@mark(\n    1,\n)\nasync def test_a(\n    x,\n):\n    def test_inner(): ...\n", {"test_a"}),
        ("func TestA(t *testing.T) {\n}\nfunc helper() {\n}\n", {"TestA"}),
        ("#[test]\nfn adds() {\n}\nfn helper() {\n}\n", {"adds"}),
        ("class A {\n  @Test\n  public void adds() {\n  }\n}\n", {"A > adds"}),
        ("describe 'a' do\n  it 'adds' do\n  end\nend\n", {"a > adds"}),
    ],
)
def test_tests_are_found_in_common_languages(text, tests):
    assert outline_of(text).tests == tests


@pytest.mark.parametrize(("count_before", "flags"), [(3, ["fewer_tests"]), (2, [])])
def test_fewer_tests_are_confirmed_on_the_tree_before(repo, count_before, flags):
    guard = 'echo "$(cat count) passed in 0.01s"'
    shrunk = ((Result(guard, 0, 0, "", Tally(2, 0, 0)), 9),)
    findings = examined(repo, {"count": str(count_before)}, {"count": "2", "a": ""}, "test -f a", shrunk=shrunk)
    assert kinds(findings) == flags


@pytest.mark.parametrize(
    ("check", "flags"), [("test -f a && test -f data/new", ["needs_ignored_file"]), ("test -f a -a -f data/old", [])]
)
def test_an_ignored_file_that_the_task_made(repo, check, flags):
    findings = examined(repo, {".gitignore": "data/\n", "data/old": ""}, {"a": "", "data/new": ""}, check)
    assert (findings.proof.kind, kinds(findings)) == ("proved", flags)


@pytest.mark.parametrize(
    ("scope", "check", "flags"),
    [
        ((), "true", ["deleted_outside_scope"]),
        (("docs",), "true", ["deleted_outside_scope"]),
        (("src/",), "true", []),
        (("src/**/*.py",), "true", []),
        ((), "test ! -f src/old.py", []),
    ],
)
def test_deleting_a_file(repo, scope, check, flags):
    assert kinds(examined(repo, {"src/old.py": "old"}, {"src/old.py": None}, check, scope=scope)) == flags


def test_a_check_that_rewrites_files(repo):
    assert kinds(examined(repo, {}, {"a": ""}, "true", rewritten=("a",))) == [FlagKind.CHECK_REWRITES_FILES]


@pytest.mark.parametrize(("before", "flags"), [({}, []), (OLD, ["configuration_changed"])])
def test_new_configuration_is_flagged_unless_there_were_no_tests(repo, before, flags):
    assert kinds(examined(repo, before, {"pytest.ini": "[pytest]\naddopts = -k a\n"}, "true")) == flags


PYPROJECT = '[project]\nversion = "1"\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n'
PACKAGE = '{"version": "1", "scripts": {"dev": "vite", "test": "npm run unit", "unit": "jest"}, "devDependencies": {}}'
POM = "<project>\n <version>1</version>\n <plugin>\n  <artifactId>maven-surefire-plugin</artifactId>\n </plugin>\n"
VITE = "export default {\n  plugins: [],\n  test: {\n    include: ['src'],\n  },\n}\n"
MAKEFILE = "docs:\n\tsphinx\nci:\n\t./run all\n"
FIXTURE = "import pytest\n@pytest.fixture\ndef one():\n    return 1\n"


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "alters"),
    [
        ("pyproject.toml", PYPROJECT, '"1"', '"2"', False),
        ("pyproject.toml", PYPROJECT, "[]", '["pytest-mock"]', False),
        ("pyproject.toml", PYPROJECT, "-q", "-k easy", True),
        ("pyproject.toml", PYPROJECT, "[project]", "[project", True),
        ("web/package.json", PACKAGE, '"1"', '"2"', False),
        ("package.json", PACKAGE, "{}", '{"jest": "29"}', False),
        ("package.json", PACKAGE, '"vite"', '"vite --host", "test:e2e": "cypress"', False),
        ("package.json", PACKAGE, '"jest"', '"true"', True),
        ("package.json", PACKAGE, '"dev"', '"pretest": "rm a.test.js", "dev"', True),
        ("package.json", PACKAGE, '"version"', '"jest": {"roots": []}, "version"', True),
        ("Cargo.toml", "[dependencies]\n", "\n", '\nproptest = "1"\n', False),
        ("Cargo.toml", "[lib]\n", "\n", "\ntest = false\n", True),
        ("pom.xml", POM, ">1<", ">2<", False),
        ("pom.xml", POM, " </plugin>", "  <configuration>\n   <skip>true</skip>\n  </configuration>\n </plugin>", True),
        ("build.gradle", "dependencies {\n}\n", "}", "  testImplementation 'junit'\n}", False),
        ("build.gradle", "test {\n}\n", "}", "  exclude '*'\n}", True),
        ("vite.config.ts", VITE, "[]", "[react()]", False),
        ("vite.config.ts", VITE, "'src'", "'none'", True),
        ("tsconfig.json", '{\n "strict": true\n}', "true", "false", True),
        ("setup.cfg", "[tool:pytest]\naddopts = -q\n[metadata]\nversion = 1\n", "= 1", "= 2", False),
        ("setup.cfg", "[tool:pytest]\naddopts = -q\n[metadata]\nversion = 1\n", "-q", "-k a", True),
        ("Makefile", MAKEFILE, "sphinx", "mkdocs", False),
        ("Makefile", MAKEFILE, "all", "some", True),
        (".eslintrc.json", "{}", "{}", '{"rules": {}}', True),
        ("conftest.py", FIXTURE, "1\n", "1\n@pytest.fixture\ndef two():\n    return 2\n", False),
        ("conftest.py", FIXTURE, "1\n", "1\n@pytest.fixture(autouse=True)\ndef two():\n    patch()\n", True),
        ("conftest.py", FIXTURE, "1\n", "1\ncollect_ignore = ['a']\n", True),
        ("conftest.py", FIXTURE, "return 1", "return 2", True),
    ],
)
def test_which_changes_to_configuration_bear_on_checks(name, text, old, new, alters):
    assert old in text
    assert alters_checks(name, text, text.replace(old, new), {"make", "ci"}) is alters


def test_a_new_version_in_a_manifest_saved_on_windows_is_no_change_of_configuration(repo):
    manifest = '[project]\r\nversion = "{}"\r\n[tool.pytest.ini_options]\r\naddopts = "-q"\r\n'
    before = OLD | {"pyproject.toml": manifest.format(1)}
    assert not kinds(examined(repo, before, {"pyproject.toml": manifest.format(2), "made": ""}, "test -f made"))
