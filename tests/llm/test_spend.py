"""`pad cost`. List prices are gpt-4o's: $2.50 a million tokens in, $1.25 cached, $10 out."""

import subprocess
import sys
from datetime import datetime

import pytest

from padwork.llm import PROVIDERS
from padwork.llm.spend import Call, price, record_call, record_spend
from padwork.workspace.project import Project
from tests.model_server import Text, in_turn


@pytest.fixture
def journal(bare_repo):
    return Project(bare_repo.root).journal


def test_a_call_is_priced_from_the_list_unless_its_cost_is_known(journal):
    assert record_spend(journal, "planner", "", "openai", "gpt-4o", 1000, 400, 100) == pytest.approx(0.003)
    assert record_spend(journal, "executor", "T1", "codex", "gpt-4o", 1000, 0, 0) == pytest.approx(0.0025)
    assert record_spend(journal, "executor", "T1", "claude", "gpt-4o", 1000, 0, 0, usd=0.5) == 0.5


@pytest.mark.parametrize(
    "call", [("openai", "unheard-of", 9), ("local", "gpt-4o", 9), ("command", "", 9), ("openai", "gpt-4o", 0)]
)
def test_what_cannot_be_priced_is_never_free(bare_repo, journal, call):
    assert record_spend(journal, "", "", *call, 0, 0) is None
    assert bare_repo.json("cost")["total"]["usd"] is None
    shown = bare_repo.pad("cost").stdout
    assert shown.endswith("unpriced\n")
    assert "$" not in shown


def test_every_default_model_with_a_price_list_is_on_it():
    for name, row in PROVIDERS.items():
        if row.prices and row.model:
            assert price(name, row.model, 1000, 0, 0) > 0
            assert price(name, row.planning_model, 1000, 0, 0) > 0


def test_totals_by_role_task_model_and_day(bare_repo, journal):
    first, second = datetime(2026, 3, 1, 12).timestamp(), datetime(2026, 3, 2, 12).timestamp()
    record_call(journal, Call(first, "planner", "", "openai", "gpt-4o", 1000, 400, 100, None))
    record_call(journal, Call(second, "executor", "T1", "claude", "sonnet", 20_000, 0, 50, 1.5))
    record_call(journal, Call(second, "executor", "T2", "local", "smol", 5, 0, 5, None))
    report = bare_repo.json("cost")
    assert {by: {name: amount["usd"] for name, amount in report[by].items()} for by in report if by != "total"} == {
        "by_role": {"planner": 0.003, "executor": 1.5},
        "by_task": {"": 0.003, "T1": 1.5, "T2": None},
        "by_model": {"gpt-4o": 0.003, "sonnet": 1.5, "smol": None},
        "by_day": {"2026-03-01": 0.003, "2026-03-02": 1.5},
    }
    assert bare_repo.pad("cost", "--by", "role").stdout.splitlines() == [
        "By role     calls   input  cached  output  cost",
        "  planner       1   1,000     400     100  $0.0030",
        "  executor      2  20,005       0      55  $1.50 + 1 unpriced",
        "",
        "In all      calls   input  cached  output  cost",
        "  total         3  21,005     400     155  $1.50 + 1 unpriced",
    ]
    one_day = bare_repo.pad("cost", "--requests", "--session", "2026-03-01").stdout
    assert "2026-03-01 12:00 planner openai gpt-4o" in one_day
    assert "executor" not in one_day


def test_llm_records_its_calls_even_a_truncated_one(bare_repo, server, monkeypatch):
    assert bare_repo.pad("cost").stdout == "No model calls are recorded.\n"
    server.script = in_turn("Whole.", Text("Half", "length"))
    monkeypatch.setenv("PADWORK_TASK", "T3")
    assert bare_repo.json("llm", "hi", "--model", "gpt-4o", "--role", "executor")["usd"] == pytest.approx(0.00035)
    bare_repo.pad("llm", "hi", "--model", "gpt-4o", code=1)
    report = bare_repo.json("cost", "--requests")
    assert [(call["role"], call["task"]) for call in report["requests"]] == [("executor", "T3"), ("", "T3")]
    assert report["total"]["usd"] == pytest.approx(0.0007)


def test_counting_spend_imports_no_sdk():
    code = "import sys, padwork.llm.spend; print({'openai', 'anthropic', 'genai_prices', 'httpx2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
