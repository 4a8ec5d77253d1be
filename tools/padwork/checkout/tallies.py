"""Reading how many tests passed from the summaries that test runners print."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from padwork.checkout.results import Tally

_PASSED = ("passed", "xpassed", "passing", "pass")
_FAILED = ("failed", "error", "errors", "failing", "fail", "cancelled")
_SKIPPED = ("skipped", "xfailed", "pending", "todo", "ignored")

# One quick pass drops most of a long output, so that the patterns below stay cheap.
_LONGEST_SUMMARY = 500
_MAY_MATTER = re.compile(r"pass|fail|skip|pending|todo|cancelled|[Tt]est| in \d|%\]|^(?:OK|FAIL|NO |ok|\?|--- |=== )")

# Tools for monorepos, such as turbo, pnpm and compose, put the package's name before each line.
_START = r"(?m)^(?:\S+(?: test\S*)?: |\S+ +\| )?"
_PYTEST = _START + r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in \d+\.\d+(?:s| seconds)\b[ (\d:)=]*$"
_PYTEST_WORDS = r"\d+ (x?passed|x?failed|errors?|skipped|deselected|warnings?)\b|no tests ran"
_PYTEST_PROGRESS = r"(?m)^([.XFEsxRu,-]+) +\[ *\d+%\]$"
_UNITTEST = r"(?m)^Ran (\d+) tests? in [\d.]+s\n(?:OK|FAILED|NO TESTS RAN)(.*)"
_NODE = _START + r"[#ℹ] (pass|fail|cancelled|skipped|todo) (\d+)$"
_COUNTS_IN_WORDS = (
    r" +Tests {2}(\d+ .*\(\d+\)|no tests)$",  # vitest
    r"Tests: +(.*\d+ total)$",  # jest
    r"(No test(?:s| files) found)(?:, exiting with code \d)$",  # vitest and jest
    r" {2}(\d+ passing) \(\w+\)$",  # mocha
    r" {2}(\d+ (?:pending|failing))$",  # mocha
    r"test result: \w+\. (\d+ passed; .*)$",  # cargo
)
_GO_PACKAGE = r"(?m)^(ok|FAIL|\?) *\t\S+[\t ](.*)$"
_GO_TEST = r"(?m)^--- (PASS|FAIL|SKIP): "


def read_tally(output: str) -> Tally | None:
    """Add up every summary in the output, which has no colour codes. Return None when it holds no summary."""
    lines = (line for line in output.splitlines() if len(line) < _LONGEST_SUMMARY)
    output = "\n".join(filter(_MAY_MATTER.search, lines))
    if not output:
        return None
    found = [*_pytest(output), *_unittest(output), *_node(output), *_go(output)]
    for pattern in _COUNTS_IN_WORDS:
        found += map(_from_words, re.findall(_START + pattern, output))
    return add_up(found) if found else None


def add_up(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(Tally(0, 0, 0), *tallies, strict=True)))


def _from_words(text: str) -> Tally:
    """Read counts such as "2 passed, 1 skipped"."""
    counts: Counter[str] = Counter()
    for number, word in re.findall(r"(\d+) ([a-z]+)", text):
        counts[word] += int(number)
    return Tally(*(sum(counts[word] for word in words) for words in (_PASSED, _FAILED, _SKIPPED)))


def _pytest(output: str) -> Iterator[Tally]:
    summaries = [text for text in re.findall(_PYTEST, output) if re.match(_PYTEST_WORDS, text)]
    yield from map(_from_words, summaries)
    if summaries:
        return
    for marks in re.findall(_PYTEST_PROGRESS, output):  # with `-qq` there is only a mark for each test
        yield Tally(*(sum(map(marks.count, kind)) for kind in (".X", "FE", "sx")))


def _unittest(output: str) -> Iterator[Tally]:
    for ran, details in re.findall(_UNITTEST, output):
        counts = Counter({name: int(number) for name, number in re.findall(r"(\w[a-z ]*)=(\d+)", details)})
        failed = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        skipped = counts["skipped"] + counts["expected failures"]
        yield Tally(max(int(ran) - failed - skipped, 0), failed, skipped)


def _node(output: str) -> Iterator[Tally]:
    for word, number in re.findall(_NODE, output):
        yield _from_words(f"{number} {word}")


def _go(output: str) -> Iterator[Tally]:
    """Without `-v`, go does not name the tests that pass, so each package that passes counts as one."""
    packages = re.findall(_GO_PACKAGE, output)
    if not packages:
        return
    tests = Counter(re.findall(_GO_TEST, output))
    passed = tests["PASS"]
    if "=== RUN " not in output:
        passed = sum(verdict == "ok" and "[no tests to run]" not in rest for verdict, rest in packages)
    yield Tally(passed, tests["FAIL"], tests["SKIP"])
