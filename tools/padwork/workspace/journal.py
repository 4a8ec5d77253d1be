"""The journal: local history in SQLite. Its write transaction is also the scratchpad's lock."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.secrets import redact

FORMAT = 2
# Format 1 kept one result for each command, and a task's trees in a fact called `start:ID`, beside its first checks.
_FROM_FORMAT_1 = (
    "INSERT OR IGNORE INTO check_results SELECT command, tree, 0, code, seconds, output, 'null' FROM results",
    "DROP TABLE results",
    "INSERT INTO attempts SELECT NULL, substr(key, 7), 'chat', json_extract(value, '$.tree'),"
    " json_extract(value, '$.submitted'), '', 0, 0, 0 FROM facts WHERE key LIKE 'start:%'",
    "UPDATE OR IGNORE facts SET key = 'first_checks:' || substr(key, 7),"
    " value = json_array(json_extract(value, '$.checks'), json_extract(value, '$.replaces')) WHERE key LIKE 'start:%'",
)
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, at REAL, kind TEXT, task TEXT, text TEXT, data TEXT)",
    "CREATE INDEX IF NOT EXISTS events_by_task ON events (task, kind)",
    "CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind)",
    "CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE IF NOT EXISTS versions (id INTEGER PRIMARY KEY, at REAL, body BLOB)",
    "CREATE TABLE IF NOT EXISTS results (command TEXT PRIMARY KEY, tree TEXT, code INT, seconds REAL, output TEXT)",
    "CREATE TABLE IF NOT EXISTS spend (at REAL, role TEXT, task TEXT, provider TEXT, model TEXT,"
    " input_tokens INT, cached_tokens INT, output_tokens INT, usd REAL)",
    "CREATE TABLE IF NOT EXISTS attempts (id INTEGER PRIMARY KEY, task TEXT, owner TEXT, before TEXT, after TEXT,"
    " pin TEXT, began REAL, ended REAL, withdrawn INT)",
    "CREATE INDEX IF NOT EXISTS attempts_by_task ON attempts (task)",
    "CREATE TABLE IF NOT EXISTS check_results (command TEXT, tree TEXT, at REAL, code INT, seconds REAL, output TEXT,"
    " tests TEXT, PRIMARY KEY (command, tree))",
    *_FROM_FORMAT_1,
    f"PRAGMA user_version = {FORMAT}",
)

FeedbackKind = Literal[
    "question",
    "answer",
    "suggestion",
    "handoff",
    "failed",
    "rejected",
    "accepted",
    "amended",
    "blocked",
    "dropped",
    "retired",
    "undone",
    "audit",
    "message",
    "note",
]
"""The events that also get a line in the scratchpad."""
EventKind = (
    FeedbackKind
    | Literal[
        "added",
        "assumed",
        "attempt",
        "cycle",
        "edited",
        "guard",
        "imported",
        "landed",
        "lesson",
        "lost",
        "output",
        "prompt",
        "released",
        "request",
        "run",
        "set",
        "started",
        "submitted",
        "verdict",
        "verified",
    ]
)

T = TypeVar("T")


class Fact(Generic[T]):
    """A value that the journal remembers as JSON. The module that owns a fact declares it once, with its type.

    `load` turns the JSON back into that type. A key that ends with a colon names a family: `fact.of("T1")` is a member.
    """

    def __init__(self, key: str, default: T, load: Callable[[Any], T] = lambda value: value) -> None:
        self.key = key
        self.default = default
        self.load = load

    def of(self, name: str) -> "Fact[T]":
        return Fact(self.key + name, self.default, self.load)


class Event(NamedTuple):
    at: float
    kind: EventKind
    task: str
    text: str
    data: dict[str, Any]


class Journal:
    """One connection, safe to share between threads. With `copy`, it works in memory and leaves the file alone."""

    def __init__(self, path: Path, *, copy: bool = False) -> None:
        self._mutex = threading.RLock()
        try:
            where = ":memory:" if copy else path
            self._db = sqlite3.connect(where, timeout=60, isolation_level=None, check_same_thread=False)
            if copy and path.is_file():
                with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=60)) as source:
                    source.backup(self._db)
        except sqlite3.DatabaseError as error:
            raise _explain(error) from None
        self.sql("PRAGMA synchronous = NORMAL")
        [(found,)] = self.sql("PRAGMA user_version")
        if found > FORMAT:
            raise PadError(f"{path} was written by a newer Padwork.", "upgrade Padwork.", ErrorKind.NEWER_FORMAT)
        if found < FORMAT:
            self._upgrade()

    def _upgrade(self) -> None:
        with self.lock():
            if self.sql("PRAGMA user_version") != [(FORMAT,)]:  # another process may have been quicker
                for statement in _SCHEMA:
                    self.sql(statement)

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    def sql(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._mutex:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise _explain(error) from None

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Shut out every other writer. The system frees the lock when its holder dies, so none is ever stale."""
        with self._mutex:
            if self._db.in_transaction:
                yield
                return
            self.sql("BEGIN IMMEDIATE")
            try:
                yield
                if self._db.in_transaction:  # a full disk ends it early
                    self.sql("COMMIT")
            finally:
                self._db.rollback()

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """Within the lock: an exception undoes only what was written here."""
        self.sql("SAVEPOINT edit")
        try:
            yield
        except Exception:
            if self._db.in_transaction:
                self.sql("ROLLBACK TO edit")
            raise

    def record(self, kind: EventKind, task: str = "", text: str = "", **data: object) -> None:
        """Add an event, with any secret in it hidden."""
        row = (time.time(), kind, task, _storable(redact(text)), json.dumps(_redacted(data)))
        self.sql("INSERT INTO events (at, kind, task, text, data) VALUES (?, ?, ?, ?, ?)", *row)

    def events(
        self, *, task: str = "", kind: EventKind | None = None, words: Sequence[str] = (), limit: int = -1
    ) -> list[Event]:
        """The latest `limit` events that match, oldest first. Words match anywhere, in any ASCII case."""
        tests = [("task = ?", task), ("kind = ?", kind)]
        tests += [("instr(lower(kind || ' ' || task || ' ' || text), lower(?))", word) for word in words]
        used = [(test, value) for test, value in tests if value]
        where = " AND ".join(test for test, _ in used) or "1"
        query = f"SELECT at, kind, task, text, data FROM events WHERE {where} ORDER BY id DESC LIMIT ?"
        rows = self.sql(query, *(_storable(value) for _, value in used), limit)
        return [Event(at, kind, task, text, json.loads(data)) for at, kind, task, text, data in reversed(rows)]

    def read(self, fact: Fact[T]) -> T:
        rows = self.sql("SELECT value FROM facts WHERE key = ?", fact.key)
        return fact.load(json.loads(rows[0][0])) if rows else fact.default

    def write(self, fact: Fact[T], value: T | None) -> None:
        """Remember the value. None forgets it."""
        if value is None:
            self.sql("DELETE FROM facts WHERE key = ?", fact.key)
        else:
            self.sql("INSERT OR REPLACE INTO facts VALUES (?, ?)", fact.key, json.dumps(value))

    def read_all(self, family: Fact[T]) -> dict[str, T]:
        """Return every member of a family of facts, by its name."""
        rows = self.sql("SELECT key, value FROM facts WHERE key >= ? AND key < ?", *_key_range(family.key))
        return {key.removeprefix(family.key): family.load(json.loads(value)) for key, value in rows}

    def forget_all(self, family: Fact[Any]) -> None:
        self.sql("DELETE FROM facts WHERE key >= ? AND key < ?", *_key_range(family.key))


def _storable(text: str) -> str:
    """Replace the lone surrogates that undecodable bytes leave in a text, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def _redacted(value: object) -> object:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {name: _redacted(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return value


def _key_range(prefix: str) -> tuple[str, str]:
    return prefix, prefix + "\U0010ffff"


def _explain(error: sqlite3.DatabaseError) -> PadError:
    if isinstance(error, sqlite3.OperationalError):
        return PadError(
            f"The journal cannot be used: {error}.", "check the disk and .padwork/state/.", ErrorKind.STORAGE
        )
    fix = "delete .padwork/state/; it holds only history, and the plan is safe in the scratchpad."
    return PadError(f"The journal is damaged: {error}.", fix, ErrorKind.STORAGE)
