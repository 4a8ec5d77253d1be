"""What a failed check's command and output say about the cause."""

import re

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
# One call of a program that only reads the folder's own files.
_ONLY_LOOKS = re.compile(r"""(?:! )?(?:test|\[|grep|cmp|diff|sleep|true)(?: +(?!['"]?[/~])[^\s$`<>&|;(]+)*""")


def only_looks(command: str) -> bool:
    """Tell whether the command only reads its folder's files, so that neither chance nor another check can fail it."""
    steps = re.split(r"&&|\|\||[;|\n]", command)
    return all(_ONLY_LOOKS.fullmatch(step.strip()) for step in steps)
