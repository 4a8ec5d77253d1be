"""The proof: whether a task's checks fail on the tree before its work, with its test files put in."""

from collections.abc import Sequence

from padwork.checkout.failures import ASSERTION_FAILED, PORT_TAKEN, SOMETHING_MISSING
from padwork.checkout.findings import Proof, ProofKind
from padwork.checkout.results import Result
from padwork.checkout.trees import STAND_IN_MODE, Trees, Work
from padwork.checkout.trials import Trials
from padwork.workspace.errors import PadError


def ran_no_test(result: Result) -> bool:
    """Tell whether the test runner's own summary says that no test passed."""
    return result.tests is not None and result.tests.passed == 0


def find_proof(
    trees: Trees, trials: Trials, work: Work, results: Sequence[Result], tests: Sequence[str], *, changes_code: bool
) -> Proof:
    """Return the best proof that any check gives.

    `tests` are the changed test files, from the repository's top. `changes_code` says whether any other file changed.
    """
    if not results:
        return Proof(ProofKind.NONE, "it has no check")
    if all(map(ran_no_test, results)):
        return Proof(ProofKind.NONE, "its checks ran no test")
    if not changes_code:
        return Proof(ProofKind.NONE, "only tests changed" if tests else "no file changed")
    without = trees.overlay(work.before, work.after, tests)
    doubts = []
    found: dict[ProofKind, int] = {}
    for position, result in enumerate(results):
        try:
            # Unconfirmed, a flaky test or a clash with another worktree would pass for a proof.
            earlier = trials.run(without, result.command, result.seconds, confirm=True)
        except PadError as error:
            doubts.append(error.cause)
            continue
        if not earlier.passed and PORT_TAKEN.search(earlier.output):  # an agent's own server may hold it
            doubts.append(f"`{result.command}` found its port taken when it ran without the change")
        elif not earlier.passed and not ran_no_test(result):
            found.setdefault(_strength(earlier, result), position)
        elif earlier.tests and result.tests and earlier.tests.passed < result.tests.passed:
            doubts.append(f"`{result.command}` does not run its new tests without the change")
        if ProofKind.PROVED in found:
            break
    for kind in (ProofKind.PROVED, ProofKind.WEAK):
        if kind not in found:
            continue
        command = results[found[kind]].command
        if doubt := control(trials, work.after, results[: found[kind] + 1]):
            doubts.insert(0, doubt)
        elif kind is ProofKind.WEAK:
            return Proof(kind, f"`{command}` fails without the change, since something new is missing")
        else:
            return Proof(kind, f"`{command}` fails without the change")
    left_out = trees.differences(Work(without, work.after))
    if any(STAND_IN_MODE in (old.mode, new.mode) for old, new in left_out.values()):
        doubts.append("a huge file or a nested repository changed, and its earlier state is not kept")
    if doubts:
        return Proof(ProofKind.UNKNOWN, doubts[0].removesuffix("."))
    return Proof(ProofKind.NONE, "every check passes without the change")


def control(trials: Trials, after: str, results: Sequence[Result]) -> str:
    """Return why the last of these checks cannot be trusted outside the checkout, or "" if it passes there too.

    Those before it run first, since it may need what they build.
    """
    if trials.is_own_control:
        return ""
    *first, last = results
    for result in first:
        try:
            trials.run(after, result.command, result.seconds)
        except PadError:
            continue
    try:
        again = trials.run(after, last.command, last.seconds)
    except PadError as error:
        return error.cause
    if again.passed:
        return ""
    last_line = again.output.rstrip().rpartition("\n")[2].strip(" =")[:160] or f"exit {again.code}"
    return f"`{last.command}` fails outside the checkout even with the change: {last_line}"


def _strength(failure: Result, success: Result) -> ProofKind:
    """Tell a test that ran and failed from one that never got that far."""
    if failure.could_not_run or (failure.tests and not failure.tests.failed):
        return ProofKind.WEAK
    if failure.tests and ASSERTION_FAILED.search(failure.output):
        return ProofKind.PROVED
    if success.tests and sum(failure.tests or ()) < sum(success.tests):
        return ProofKind.WEAK
    if SOMETHING_MISSING.search(failure.output) and not ASSERTION_FAILED.search(failure.output):
        return ProofKind.WEAK
    return ProofKind.PROVED
