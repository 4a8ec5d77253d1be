"""What a failed check's output says about the cause."""

import re

from padwork.checkout.results import Result

ASSERTION_FAILED = re.compile(
    r"AssertionError|^(?:E +|FAILED .* - )(?:assert |Failed: )|expect\(received\)|^--- FAIL|ERR_ASSERTION", re.MULTILINE
)
SOMETHING_MISSING = re.compile(
    r"ModuleNotFoundError|ImportError|No module named|NameError|has no attribute|unexpected keyword argument"
    r"|No such file or directory|command not found|ENOENT|[Mm]issing script|No rule to make target"
    r"|Cannot find (?:module|package)|MODULE_NOT_FOUND|does not provide an export|is not a (?:function|constructor)"
    r"|is not defined|Failed to (?:load|resolve)|has no exported member|undefined: |\[(?:build|setup) failed\]"
    r"|could not compile|cannot find symbol|uninitialized constant|undefined (?:method|reference)"
    # These say that tests could not be loaded or set up, which an empty test would show as well.
    r"|ERROR (?:collecting|at setup)|during collection|\d+ errors? in \d|Test suite failed to run|Failed Suites"
)
PORT_TAKEN = re.compile(r"address already in use|EADDRINUSE|port \S+ is (?:already )?in use|port is already", re.I)
_SOMETHING_SHARED = re.compile(
    r"\b(?:ports?|sockets?|servers?|https?|urllib|localhost|127\.0\.0\.1|lock(?:ed)?|busy|in use|timed? ?out)\b"
    r"|connect|EADDR|ECONN|EBUSY|EEXIST|(?:already|file) exists|TimeoutError|database|temporarily unavailable",
    re.IGNORECASE,
)
# One call of a program that only reads the folder's own files.
_ONLY_LOOKS = re.compile(r"""(?:! )?(?:test|\[|grep|cmp|diff|sleep|true)(?: +(?!['"]?[/~])[^\s$`<>&|;(]+)*""")


def is_own_fault(failure: Result, usual_seconds: float) -> bool:
    """Tell whether the failure is explained, with no sign that a check in another folder had a part in it."""
    steps = re.split(r"&&|\|\||[;|\n]", failure.command)
    if all(_ONLY_LOOKS.fullmatch(step.strip()) for step in steps):
        return True
    has_waited = failure.seconds > 2 * usual_seconds + 1
    if has_waited or _SOMETHING_SHARED.search(f"{failure.command}\n{failure.output}"):
        return False
    return bool(ASSERTION_FAILED.search(failure.output) or SOMETHING_MISSING.search(failure.output))
