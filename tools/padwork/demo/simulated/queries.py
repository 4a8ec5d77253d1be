"""Just enough GraphQL for the demo to answer the fleet's operations. The tests use GitHub's own schema instead."""

import json
import re
from typing import Any

_TOKEN = re.compile(r'#.*|("[^"]*"|\.\.\.|\$?\w+|[{}()\[\]:])')
_CLOSING = {"{": "}", "(": ")", "[": "]"}


def execute(root: dict[str, Any], document: str, operation: str, variables: dict[str, Any]) -> dict[str, Any]:
    """A field is a key of its object; one that takes arguments is a function. Fields of other types are passed over."""
    tokens = _nested([token for token in _TOKEN.findall(document) if token][::-1])
    definitions = {
        tokens[at + 1]: next(item for item in tokens[at:] if item[0] == "{")
        for at, token in enumerate(tokens)
        if token in ("query", "mutation", "fragment")
    }

    def select(value: Any, selection: list[Any]) -> Any:
        if value is None or isinstance(value, list):
            return value and [select(item, selection) for item in value]
        result, rest = dict[str, Any](), selection[:0:-1]
        while rest:
            name = rest.pop()
            if name == "...":
                fragment = rest.pop()
                result |= select(value, [rest.pop(), rest.pop()][1] if fragment == "on" else definitions[fragment])
                continue
            arguments = _value(rest.pop(), variables) if rest and rest[-1][0] == "(" else {}
            inner = rest.pop() if rest and rest[-1][0] == "{" else None
            if name in value:
                field = value[name](**arguments) if callable(value[name]) else value[name]
                result[name] = select(field, inner) if inner else field
        return result

    return dict(select(root, definitions[operation]))


def _nested(tokens: list[str], closing: str = "") -> list[Any]:
    """Each pair of brackets becomes a list that starts with the opening one."""
    items: list[Any] = []
    while tokens and (token := tokens.pop()) != closing:
        items.append([token, *_nested(tokens, _CLOSING[token])] if token in _CLOSING else token)
    return items


def _value(item: Any, variables: dict[str, Any]) -> Any:
    if isinstance(item, str):
        literal = item[0] == '"' or item.isdigit() or item in ("true", "false")
        return variables.get(item[1:]) if item[0] == "$" else json.loads(item) if literal else item
    if item[0] == "[":
        return [_value(part, variables) for part in item[1:]]
    return {name: _value(part, variables) for name, part in zip(item[1::3], item[3::3], strict=True)}
