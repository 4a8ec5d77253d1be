"""Steps that many stories share."""

PLANNER_COMMANDS = r"pad (add|set|guard|amend|drop|accept|reject|answer|retire|undo|plan|archive)\b"


def submitted(repo, name, *flags, check=None):
    """A task whose work is a file of that name, taken as far as review."""
    task_id = repo.json("add", f"Make {name}", "--check", check or f"test -f {name}", *flags)["id"]
    repo.pad("start", task_id)
    repo.write(name, f"{name}\n")
    repo.pad("submit", "--note", f"wrote {name}")
    return task_id


def done(repo, name, *flags, check=None):
    task_id = submitted(repo, name, *flags, check=check)
    repo.pad("accept", task_id)
    return task_id


def started(repo, *flags):
    task_id = repo.json("add", "Next thing", *flags)["id"]
    repo.pad("start", task_id)
    return task_id


def counted(name, then="true"):
    """A check that counts its runs in a file outside the repository."""
    return f"echo >> ../{name}.runs; {then}"


def runs(repo, name):
    path = repo.root.parent / f"{name}.runs"
    return len(path.read_bytes()) if path.exists() else 0


def flags(submitted):
    """The kinds of flag in what `submit --json` printed."""
    return {flag["kind"] for flag in submitted["flags"]}


def meanwhile(*args):
    """A check that passes, and that runs a `pad` command the first time, as someone else might while it runs."""
    return f"test -f ../meanwhile || {{ touch ../meanwhile; pad {' '.join(args)}; }}"
