"""However the user's file is laid out, a piece goes in cleanly and comes out without a trace."""

import json

from hypothesis import given
from hypothesis import strategies as st

from padwork.editors import jsonc
from padwork.editors.pieces import JsonEntry, MarkedBlock

GAPS = ["", "", " ", "\n", "\r\n\t", "\n     ", ' /* "a", ] */ ', " // it's, {\n"]
keys = st.sampled_from(["a", "http://b", 'c"/*', "é,]"])
values = st.recursive(
    st.none() | st.integers() | keys,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner),
    max_leaves=4,
)
hooks = st.fixed_dictionaries({}, optional={"stop": st.lists(values, max_size=2), "other": values})
files = st.fixed_dictionaries({}, optional={"x": values, "hooks": hooks, "y": values})


def lay_out(value, random):
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}{random.choice(GAPS)}:{lay_out(item, random)}" for key, item in value.items()]
    elif isinstance(value, list):
        items = [lay_out(item, random) for item in value]
    else:
        return random.choice(GAPS) + json.dumps(value, ensure_ascii=False)
    inside = ",".join(random.choice(GAPS) + item + random.choice(GAPS) for item in items)
    inside += random.choice(["", ","]) * bool(items) + random.choice(GAPS)
    return random.choice(GAPS) + (f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]")


@given(files, st.randoms(use_true_random=False), st.sampled_from(["", "\ufeff"]))
def test_entries_in_json(value, random, bom):
    entries = [JsonEntry("f", ("hooks", event), {"command": "ours"}, "ours") for event in ("stop", "start")]
    text = original = bom + lay_out(value, random) + random.choice(GAPS)
    empties = set()
    for entry in entries:
        text = entry.put(text, empties)
    had = value.get("hooks", {})
    ours = {"stop": [{"command": "ours"}, *had.get("stop", [])], "start": [{"command": "ours"}]}
    assert jsonc.parse(text).value == value | {"hooks": had | ours}
    for entry in random.sample(entries, 2):
        text = entry.take(entry.put(text, empties), empties)
    assert text == original


@given(st.text("ab \r\n\ufeff", max_size=8))
def test_a_block_in_a_rule_file(original):
    block, empties = MarkedBlock("f", "One.\nTwo."), set()
    text = block.put(original, empties)
    assert text.startswith(original) and block.find(text).split() == ["One.", "Two."]
    assert block.take(text, empties) == original
