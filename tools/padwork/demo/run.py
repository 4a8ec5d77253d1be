"""`pad demo --run`: scripted agents, through the real engine."""

import json
import sys
from pathlib import Path

from padwork.demo.stage import Stage


def play(stage: Stage) -> None:
    stage.say("The Planners, the Executors and the Judge here are scripted. The run, git and the checks are real.")
    stage.say("Watch for a sub-planner (T3), a conflict under it, a regression (T2) and the Judge's rework (T4).\n")
    command = json.dumps([sys.executable, str(Path(__file__).with_name("agent.py"))], ensure_ascii=False)
    stage.write(".padwork/config.toml", f'[executor]\nagent = "command"\ncommand = {command}\n')
    stage.pad("run", "Prices parse however customers type them, and the docs say so.", "--branch", "padwork/demo")
