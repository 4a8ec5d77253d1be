"""The `pad` command: parse, call one function, print."""

import atexit
import gc
import io
import sys


def main(args: list[str] | None = None) -> None:
    # A big plan, or an SDK's import, makes a great many objects and no garbage: searching them for some is wasted.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if (sys.argv[1:] if args is None else args)[:1] == ["hook"]:  # for editors only; a usage error would block one
        from padwork.editors import hooks

        hooks.main()
        return
    from padwork.cli.group import pad  # only now, so that a hook does not pay for click

    # On Windows click would expand `*` and `%NAME%` inside a lesson or a check.
    pad.main(args, prog_name="pad", windows_expand_args=False)
