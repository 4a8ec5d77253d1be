import json
import sqlite3
from contextlib import closing

import pytest

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import FORMAT, Fact, Journal


@pytest.fixture
def format_1(tmp_path):
    path = tmp_path / "a ?#% journal.db"
    start = {"tree": "aaa", "submitted": "bbb", "checks": ["make"], "replaces": ["T0"]}
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT)")
        db.execute("CREATE TABLE results (command TEXT PRIMARY KEY, tree TEXT, code INT, seconds REAL, output TEXT)")
        db.execute("INSERT INTO facts VALUES ('start:T1', ?)", [json.dumps(start)])
        db.execute("INSERT INTO results VALUES ('make', 'bbb', 0, 1.5, 'ok')")
        db.execute("PRAGMA user_version = 1")
    return path


@pytest.mark.parametrize("copy", [False, True])
def test_a_journal_of_format_1_carries_on_and_a_copy_leaves_the_file_alone(format_1, copy):
    before = format_1.read_bytes()
    journal = Journal(format_1, copy=copy)
    assert journal.sql("SELECT task, before, after FROM attempts") == [("T1", "aaa", "bbb")]
    assert journal.sql("SELECT command, tree, code FROM check_results") == [("make", "bbb", 0)]
    assert journal.read(Fact("first_checks:T1", None)) == [["make"], ["T0"]]
    assert (format_1.read_bytes() == before) is copy


def test_a_newer_journal_is_refused(format_1):
    Journal(format_1).sql(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(PadError) as raised:
        Journal(format_1)
    assert raised.value.kind is ErrorKind.NEWER_FORMAT
