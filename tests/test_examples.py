"""The demos, and the examples taken through the loop as their READMEs say."""

import shutil

import pytest

from padwork.demo import shop
from tests.rig import CHECKOUT, need


def test_the_demo_tells_the_story_and_says_that_it_is_scripted(bare_repo):
    said = bare_repo.pad("demo").stdout
    story = [
        "are scripted",
        "Proof: proved",
        "Refused: ",
        'protects T1 "Accept thousands',
        "Proof: none",
        "its findings are T3",
        "Done: T1, T2, T3.",
        "The goal is complete",
        "Assumed, where the request leaves room",
    ]
    places = [said.index(text) for text in story]
    assert places == sorted(places) and bare_repo.git("status", "--porcelain") == ""


def test_the_run_demo_has_a_sub_planner_a_conflict_a_regression_and_a_rework(bare_repo):
    said = bare_repo.pad("demo", "--run").stdout
    for text in (
        "are scripted",
        "Planner of T3: Added T3.2",
        "it conflicts",
        "it protects T1",
        "T4 goes back: CHANGES.md",
        "Landed (6)",
    ):
        assert text in said


def test_the_python_example_is_the_demos_project():
    assert (CHECKOUT / "examples/python/prices.py").read_text() == shop.PRICES


JAVASCRIPT = "export const parse = (text) => Number(text{});\n"
EXAMPLES = {
    "python": (
        "prices.py",
        "python -c 'from prices import parse; assert parse(\"{}\") == {}'",
        shop.NO_COMMAS,
        shop.COMMA_IS_POINT,
        shop.BOTH,
    ),
    "javascript": (
        "prices.js",
        'node -e \'import("./prices.js").then((m) => assert.equal(m.parse("{}"), {}))\'',
        JAVASCRIPT.format('.replaceAll(",", "")'),
        JAVASCRIPT.format('.replace(",", ".")'),
        JAVASCRIPT.format('.replace(/,(\\d\\d)$/, ".$1").replaceAll(",", "")'),
    ),
}


@pytest.mark.parametrize("language", EXAMPLES)
def test_in_each_example_the_obvious_second_fix_is_refused(bare_repo, language):
    repo, (name, check, fix_a, fix_b, fix_both) = bare_repo, EXAMPLES[language]
    shutil.copytree(CHECKOUT / "examples" / language, repo.root, dirs_exist_ok=True)
    repo.pad("init")
    if language == "javascript":
        need("node")
        repo.pad("guard", "node --test")
    repo.pad("add", "Thousands", "--check", check.format(*shop.THOUSANDS))
    repo.pad("add", "Decimal comma", "--check", check.format(*shop.DECIMAL_COMMA))
    repo.pad("start")
    repo.pad("submit", code=1)
    repo.write(name, fix_a)
    repo.pad("submit")
    repo.pad("start")
    repo.write(name, fix_b)
    assert "it protects T1" in repo.pad("submit", code=1).stdout
    repo.write(name, fix_both)
    repo.pad("submit")
    repo.pad("accept", "T1", "T2", "--note", "Read the change.")
    assert repo.json("verify")["complete"]
