"""`pad demo`: the fix for bug B brings bug A back, and the tool notices."""

from padwork.demo import shop
from padwork.demo.stage import PYTHON, Stage


def play(stage: Stage) -> None:
    say, pad = stage.say, stage.pad
    say("The Planner and the Executor here are scripted. The commands, the checks and the repository are real.")
    say('\nPlanner: two bugs. A: "1,234.50" crashes. B: "12,50" should be twelve and a half.')
    pad("set", "goal", "Prices parse however customers type them.")
    pad("add", "Accept thousands separators", "--check", f"{PYTHON} -m unittest -q test_thousands")
    pad("add", "Accept a decimal comma", "--check", f"{PYTHON} -m unittest -q test_comma", "--needs", "T1")

    say("\nExecutor: fixes bug A by dropping commas.")
    pad("start")
    stage.write("test_thousands.py", shop.unit_test(*shop.THOUSANDS))
    stage.write("prices.py", shop.NO_COMMAS)
    pad("submit", "--note", "Commas are dropped.")
    say("\nPlanner: accepts it. Its check now guards the fix against all later work.")
    pad("accept", "T1")

    say("\nExecutor, in a fresh context: fixes bug B by reading commas as points. Its own test passes; bug A is back.")
    pad("start")
    stage.write("test_comma.py", shop.unit_test(*shop.DECIMAL_COMMA))
    stage.write("prices.py", shop.COMMA_IS_POINT)
    pad("submit", code=1)

    say("\nExecutor: makes both hold, and keeps the lesson.")
    stage.write("prices.py", shop.BOTH)
    pad("lesson", "A comma is decimal only before the last two digits; any other separates thousands.")
    pad("submit", "--note", "Both kinds of comma work.")
    say("\nPlanner: accepts it, and verifies the goal.")
    pad("accept", "T2")
    pad("verify")

    say("\nAll that the two ever shared is scratchpad.md:\n")
    text = (stage.root / "scratchpad.md").read_text(encoding="utf-8")
    say("\n".join(f"    {line}".rstrip() for line in text[text.index("## Project Status") :].splitlines()))
