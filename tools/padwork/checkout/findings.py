"""What examining a task's work can find: how far it is proved, and what a reviewer must look at."""

from enum import StrEnum
from typing import NamedTuple


class ProofKind(StrEnum):
    PROVED = "proved"
    """A check fails without the change, and passes with it."""
    WEAK = "weak"
    """It fails without the change only because something new is missing."""
    NONE = "none"
    """Every check passes without the change."""
    UNKNOWN = "unknown"


class Proof(NamedTuple):
    kind: ProofKind
    detail: str
    """One clause that says which check showed it, or why it is unknown."""


class FlagKind(StrEnum):
    NO_CHECK = "no_check"
    NO_CHANGE = "no_change"
    NO_PROOF = "no_proof"
    NO_TEST_PASSED = "no_test_passed"
    FEWER_TESTS = "fewer_tests"
    NEEDS_IGNORED_FILE = "needs_ignored_file"
    WRONG_VERSIONS = "wrong_versions"
    TESTS_CHANGED = "tests_changed"
    CONFIGURATION_CHANGED = "configuration_changed"
    PROTECTED_CHANGED = "protected_changed"
    DELETED_OUTSIDE_SCOPE = "deleted_outside_scope"
    CHECK_REWRITES_FILES = "check_rewrites_files"
    ENDS_GUARD = "ends_guard"
    TICKED_BY_HAND = "ticked_by_hand"
    CHECKS_REMOVED_BY_HAND = "checks_removed_by_hand"
    REPLACES_ADDED_BY_HAND = "replaces_added_by_hand"
    CHANGED_OUTSIDE_TASK = "changed_outside_task"
    WORK_UNKNOWN = "work_unknown"
    NOT_EXAMINED = "not_examined"
    PARTS_DROPPED = "parts_dropped"
    VERDICT_WANTED = "verdict_wanted"
    CANNOT_LAND = "cannot_land"


class Flag(NamedTuple):
    """Something that the checks cannot vouch for, so that a reviewer must."""

    kind: FlagKind
    text: str
    """One clause, which names the files or commands."""


class Findings(NamedTuple):
    proof: Proof
    flags: list[Flag]
