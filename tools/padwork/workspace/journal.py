"""The journal: local history in SQLite. Its write transaction is also the scratchpad's lock."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from padwork.workspace.errors import PadError
from padwork.workspace.keys import redact

FORMAT = 1
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, at REAL, kind TEXT, task TEXT, text TEXT, data TEXT)",
    "CREATE INDEX IF NOT EXISTS events_by_task ON events (task, kind)",
    "CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind)",
    "CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE IF NOT EXISTS versions (id INTEGER PRIMARY KEY, at REAL, body BLOB)",
    "CREATE TABLE IF NOT EXISTS results (command TEXT PRIMARY KEY, tree TEXT, code INT, seconds REAL, output TEXT)",
    "CREATE TABLE IF NOT EXISTS spend (at REAL, role TEXT, task TEXT, provider TEXT, model TEXT,"
    " input_tokens INT, cached_tokens INT, output_tokens INT, usd REAL)",
    f"PRAGMA user_version = {FORMAT}",
)


class Event(NamedTuple):
    at: float
    kind: str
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
                with closing(sqlite3.connect(path)) as source:
                    source.backup(self._db)
        except sqlite3.DatabaseError as error:
            raise _explain(error) from None
        self.sql("PRAGMA synchronous = NORMAL")
        [(found,)] = self.sql("PRAGMA user_version")
        if found > FORMAT:
            raise PadError(f"{path} was written by a newer Padwork.", "upgrade Padwork.")
        if found < FORMAT:
            with self.lock():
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

    def record(self, kind: str, task: str = "", text: str = "", **data: object) -> None:
        text = redact(text).encode(errors="replace").decode()
        row = (time.time(), kind, task, text, redact(json.dumps(data)) if data else "{}")
        self.sql("INSERT INTO events (at, kind, task, text, data) VALUES (?, ?, ?, ?, ?)", *row)

    def events(self, *, task: str = "", kind: str = "", words: Sequence[str] = (), limit: int = -1) -> list[Event]:
        """The latest `limit` events that match, oldest first. Words match anywhere, in any ASCII case."""
        tests = [("task = ?", task), ("kind = ?", kind)]
        tests += [("instr(lower(kind || ' ' || task || ' ' || text), lower(?))", word) for word in words]
        used = [(test, value) for test, value in tests if value]
        where = " AND ".join(test for test, _ in used) or "1"
        query = f"SELECT at, kind, task, text, data FROM events WHERE {where} ORDER BY id DESC LIMIT ?"
        rows = self.sql(query, *(value.encode(errors="replace").decode() for _, value in used), limit)
        return [Event._make((*row[:4], json.loads(row[4]))) for row in reversed(rows)]

    def get(self, key: str, default: Any = None) -> Any:
        rows = self.sql("SELECT value FROM facts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def put(self, key: str, value: object) -> None:
        """Remember a JSON value; None forgets it."""
        if value is None:
            self.sql("DELETE FROM facts WHERE key = ?", key)
        else:
            self.sql("INSERT OR REPLACE INTO facts VALUES (?, ?)", key, json.dumps(value))

    def under(self, prefix: str) -> dict[str, Any]:
        """Every value whose key starts so, by the rest of its key."""
        rows = self.sql("SELECT key, value FROM facts WHERE key >= ? AND key < ?", prefix, prefix + "\U0010ffff")
        return {key.removeprefix(prefix): json.loads(value) for key, value in rows}

    def forget(self, prefix: str) -> None:
        self.sql("DELETE FROM facts WHERE key >= ? AND key < ?", prefix, prefix + "\U0010ffff")


def _explain(error: sqlite3.DatabaseError) -> PadError:
    if isinstance(error, sqlite3.OperationalError):
        return PadError(f"The journal cannot be used: {error}.", "check the disk and .padwork/state/.")
    fix = "delete .padwork/state/; it holds only history, and the plan is safe in the scratchpad."
    return PadError(f"The journal is damaged: {error}.", fix)
