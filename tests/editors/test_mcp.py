"""`pad mcp`, with the official client."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from padwork.editors.mcp_server import call


def test_a_real_client_drives_a_task_from_add_to_done(bare_repo, tmp_path):
    bare_repo.pad("init", "--mcp")
    entry = json.loads(bare_repo.read(".cursor/mcp.json"))["mcpServers"]["padwork"]
    args = [arg.replace("${workspaceFolder}", str(bare_repo.root)) for arg in entry["args"]]
    server = StdioServerParameters(command=entry["command"], args=args, cwd=tmp_path, env=dict(os.environ))

    async def story():
        async with Client(server) as client:

            async def say(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == refused, result.content
                return result.content[0].text

            await say("decide", command="set", target="goal", text="Greet in Greek: γειά")
            assert (await say("add", title="Greet", checks=["echo noise; test -f hello.txt"])).startswith("T1 added")
            assert "γειά" in await say("work", command="start")
            assert "test -f hello.txt" in await say("submit", refused=True)
            bare_repo.write("hello.txt", "γειά\n")
            assert "T1 is in review" in await say("submit", note="Wrote it.")
            assert "+γειά" in await say("read", command="diff", id="T1")
            assert "Done: T1" in await say("accept", ids=["t1"])
            assert "The goal is complete" in await say("verify")
            return await client.list_tools()

    listing = asyncio.run(story())
    assert bare_repo.states() == {"T1": "done"}
    assert len(listing.tools) == 7
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 3500
    marked = [tool.name for tool in listing.tools if tool.annotations.destructive_hint]
    warned = [tool.name for tool in listing.tools if "outside the editor's sandbox" in tool.description]
    assert marked == warned == ["submit", "accept", "verify"]


@pytest.fixture
def say(planned):
    return lambda tool, **arguments: call(planned.root, tool, arguments).content[0].text


def test_a_question_an_answer_and_an_amendment_reach_the_brief(planned, say):
    say("add", title="Wave", needs=["1"], files=["a.py"])
    say("work", command="start")
    say("work", command="lesson", text="The world is round.")
    say("work", command="ask", text="Which world?")
    assert "Which world?" in say("read", command="brief", role="planner")
    say("decide", command="answer", target="T1", text="This one.")
    say("add", id="T2", needs=[], reason="It stands alone.")
    assert "This one." in say("read", command="brief", role="executor")
    status = planned.json("status")
    assert (status["tasks"][1]["needs"], status["lessons"]) == ([], ["The world is round."])
    assert "a.py" in say("read", command="show", id="T2")


@pytest.mark.parametrize("task", ["T1", "T9"])
def test_a_reply_tells_of_a_loss_even_when_it_is_a_refusal(planned, say, task):
    planned.pad("lesson", "Zebras bite.")
    planned.edit("- Zebras bite.\n", "")
    assert say("read", command="show", id=task).startswith("An edit outside pad lost 1 lesson")
    assert say("work", command="restore").startswith("Restored 1 lesson")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("add", {"title": "Wave", "check": "true"}, "`check`: Extra inputs are not permitted"),
        ("add", {}, "title"),
        ("accept", {"ids": []}, "No task was named"),
        ("read", {"command": "brief"}, "give `role`"),
        ("decide", {"command": "set", "target": "gaol", "text": "x"}, "give one of goal, challenges, criteria"),
        ("plan", {}, "There is no tool 'plan'"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(planned, tool, arguments, cause):
    before = planned.read()
    result = call(planned.root, tool, arguments)
    assert result.is_error and cause in result.content[0].text and "\nNext: " in result.content[0].text
    assert planned.read() == before


def test_without_the_extra_it_says_how_to_get_it(planned):
    hidden = planned.write("hidden/mcp.py", "raise ImportError").parent
    said, _ = planned.spawn("mcp", env=os.environ | {"PYTHONPATH": str(hidden)}).communicate()
    assert said.startswith("`pad mcp` needs the mcp extra.\nNext: ")
