"""A Planner, an Executor and a Judge that share one markdown file, and a tool that holds them to it."""

__version__ = "0.3.0"
