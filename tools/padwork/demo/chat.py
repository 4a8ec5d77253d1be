"""`pad demo`: one request in five turns, with a refusal, a proof that fails, and an audit that finds something."""

from padwork.demo import shop
from padwork.demo.stage import PYTHON, Stage

_REQUEST = "Prices should parse as customers type them: 1,234.50 and 12,50, with or without a $ in front."
_PLAN = f"""\
### T1 Accept thousands separators
- Check: `{PYTHON} -m unittest -q test_thousands`

### T2 Accept a decimal comma
- Check: `{PYTHON} -m unittest -q test_comma`
- Needs: T1

## Standing Checks
- `{PYTHON} -m unittest -q`
"""
_FINDING = '"with or without a $ in front". Input: $5. Expected: 5. Actual: decimal.InvalidOperation.'


def play(stage: Stage) -> None:
    stage.say("The three roles here are scripted. The commands, the checks and the repository are real.")
    stage.say("\nThe chat keeps the user's words, for every role.")
    stage.pad("request", _REQUEST)
    stage.say("\nTurn 1, the Planner: makes two tasks, and overlooks the dollar sign.")
    stage.pad("add", "--from", "-", stdin=_PLAN)
    _build(stage)
    stage.say("\nTurn 3, the Judge: sees no plan and no diff, and tries the program against the user's words.")
    stage.pad("audit", "Tried each example.", "--findings", "-", stdin=_FINDING)
    stage.say("\nTurn 4, the Executor: fixes the finding, with a test.")
    stage.pad("start")
    stage.write("test_sign.py", shop.unit_test(*shop.DOLLAR_SIGN))
    stage.write("prices.py", shop.WITH_SIGN)
    stage.pad("submit", "--note", "The sign is dropped first.")
    stage.say("\nTurn 5, the Planner: reviews it all once, and verifies the goal.")
    stage.pad("accept", "T1", "T2", "T3")
    stage.pad("verify")


def _build(stage: Stage) -> None:
    stage.say("\nTurn 2, the Executor: does the first task by dropping commas, and goes on to the second.")
    stage.pad("start")
    stage.write("test_thousands.py", shop.unit_test(*shop.THOUSANDS))
    stage.write("prices.py", shop.NO_COMMAS)
    stage.pad("submit", "--note", "Commas are dropped.", "--go-on")

    stage.say("\nIt reads commas as points. Its new test passes, but the first fix is broken.")
    stage.write("test_comma.py", shop.unit_test(*shop.DECIMAL_COMMA))
    stage.write("prices.py", shop.COMMA_IS_POINT)
    stage.pad("submit", code=1)

    stage.say("\nIt makes both hold, but now with a test that would pass anyway.")
    stage.write("prices.py", shop.BOTH)
    stage.write("test_comma.py", shop.unit_test("12", "12"))
    stage.pad("submit")

    stage.say("\nIt puts the real test back, and records how it read the request.")
    stage.write("test_comma.py", shop.unit_test(*shop.DECIMAL_COMMA))
    stage.pad("assume", "A comma is decimal only before the last two digits.")
    stage.pad("submit", "--note", "Both kinds of comma work.")
