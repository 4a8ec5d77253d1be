"""Where each editor looks for rules, subagents, hooks and MCP servers."""

from collections.abc import Mapping
from typing import NamedTuple

SHARED_RULES = "AGENTS.md"
NO_MCP = ("`pad mcp` needs the mcp extra.", "Install Padwork again from its clone, as `pip install '.[mcp]'`.")

# Cursor reads front matter line by line and keeps any quotes, so its values are bare; the others read YAML or TOML.
_BARE = "---\nname: {name}\ndescription: {description}\n{model}---\n{prompt}\n"
_YAML = "---\nname: {name}\ndescription: '{yaml_description}'\n{model}---\n{prompt}\n"
_TOML = (
    'name = "{name}"\ndescription = {toml_description}\n{model}developer_instructions = """\n{escaped_prompt}\n"""\n'
)


class Editor(NamedTuple):
    title: str
    rule: str
    """The path of the rule that it always loads."""
    role: str
    """The path of a role's file, with `{}` for its name."""
    role_form: str
    """The template of a role's file."""
    model_line: str = ""
    """The template of the line that names a role's model. An editor with no subagents has none."""
    no_model: str = ""
    """The line that stands for the chat's own model."""
    rule_head: str = ""
    hooks: str = ""
    events: Mapping[str, str] = {}
    """Each event that Padwork hooks, with its matcher."""
    mcp: str = ""
    mcp_key: str = "mcpServers"
    mcp_args: tuple[str, ...] = ()


EDITORS = {
    "cursor": Editor(
        "Cursor",
        rule=".cursor/rules/padwork.mdc",
        rule_head="---\nalwaysApply: true\n---\n",
        role=".cursor/agents/{}.md",
        role_form=_BARE,
        model_line="model: {}\n",
        no_model="model: inherit\n",
        hooks=".cursor/hooks.json",
        events={
            "sessionStart": "",
            "beforeSubmitPrompt": "",
            "postToolUse": "Shell|MCP:",
            "preCompact": "",
            "stop": "",
            "subagentStop": "",
        },
        mcp=".cursor/mcp.json",
        mcp_args=("--root", "${workspaceFolder}"),
    ),
    "claude": Editor(
        "Claude Code",
        # Not CLAUDE.md: Cursor loads that too, and a new one would hide the project's AGENTS.md from Claude Code.
        rule=".claude/rules/padwork.md",
        role=".claude/agents/{}.md",
        role_form=_YAML,
        model_line="model: {}\n",
        no_model="model: inherit\n",
        hooks=".claude/settings.json",
        events={
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PostToolUse": "Bash|PowerShell|mcp__padwork__.*",
            "Stop": "",
            "SubagentStop": "",
        },
        mcp=".mcp.json",
    ),
    "codex": Editor(
        "Codex",
        rule=SHARED_RULES,
        role=".codex/agents/{}.toml",
        role_form=_TOML,
        model_line='model = "{}"\n',
        mcp=".codex/config.toml",
    ),
    "copilot": Editor(
        "Copilot",
        rule=SHARED_RULES,
        role=".github/agents/{}.agent.md",
        role_form=_YAML,
        model_line="model: {}\n",
        mcp=".vscode/mcp.json",
        mcp_key="servers",
        mcp_args=("--root", "${workspaceFolder}"),
    ),
    "windsurf": Editor("Windsurf", rule=SHARED_RULES, role=".windsurf/roles/{}.md", role_form="{prompt}\n"),
}
