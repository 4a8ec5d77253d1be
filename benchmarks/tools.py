"""Time a model call and a fetch of ten pages against bare scripts and PyPI's `llm`, on loopback servers.

    python -m venv .rigs/llm && .rigs/llm/bin/pip install llm    # optional
    python benchmarks/tools.py

The model is scripted and answers at once, so the figures are each client's own overhead.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CHECKOUT, PAD, RIGS, Call, clean_env, side_by_side, table

sys.path.append(str(CHECKOUT))

from tests.model_server import ModelServer
from tests.web.site import Site

MODEL = "gpt-4o-mini"
BARE_MODEL_CALL = f"""
from openai import OpenAI
reply = OpenAI().chat.completions.create(model="{MODEL}", messages=[{{"role": "user", "content": "hi"}}])
print(reply.choices[0].message.content)
"""
BARE_FETCH = """
import sys, httpx2, html_to_markdown
from concurrent.futures import ThreadPoolExecutor
with httpx2.Client() as client, ThreadPoolExecutor(5) as pool:
    print(*pool.map(lambda url: html_to_markdown.convert(client.get(url).text).content, sys.argv[1:]))
"""
SECTION = (
    "<h2>Options</h2><p>" + 'Some prose with <a href="/next">a link</a> in it. ' * 8 + "</p>"
    "<pre><code>f({a: 1})</code></pre><table><tr><th>Name</th></tr><tr><td>a</td></tr></table>"
)


def compare(title: str, calls: dict[str, Call], env: dict[str, str], target: float) -> None:
    """The first call is the baseline."""
    timings = side_by_side(calls, env, rounds=15)
    bare = next(iter(timings.values())).ms
    rows = [(name, f"{took.ms:.0f}", f"{took.ms / bare:.2f}", f"{took.mb:.0f}") for name, took in timings.items()]
    table(f"{title} (target: at most {target} times the bare script)", ("Client", "ms", "Times bare", "MB"), rows)


def model_call(project: Path, home: Path) -> None:
    flags = ["--prompt", "hi", "--provider", "openai", "--model", MODEL]
    calls = {
        "bare SDK script": Call([sys.executable, "-c", BARE_MODEL_CALL], project),
        "pad llm": Call([PAD, "llm", *flags], project),
        "tools/llm_api.py": Call([sys.executable, CHECKOUT / "tools/llm_api.py", *flags], project),
    }
    if (peer := RIGS / "llm/bin/llm").exists():
        calls["PyPI llm"] = Call([peer, "--no-stream", "-m", MODEL, "hi"], project)
    else:
        print("PyPI llm is not in .rigs/llm, so it is left out.")
    with ModelServer() as server:
        compare("One model call", calls, clean_env(home, **server.env), 1.1)


def fetch(project: Path, home: Path) -> None:
    with Site({f"/{n}": f"<h1>Page {n}</h1>{SECTION * 25}" for n in range(10)}) as site:
        urls = [site.url + path for path in site.pages]
        calls = {
            "bare script": Call([sys.executable, "-c", BARE_FETCH, *urls], project),
            "pad fetch": Call([PAD, "fetch", *urls], project),
            "tools/web_scraper.py": Call([sys.executable, CHECKOUT / "tools/web_scraper.py", *urls], project),
        }
        compare("Ten static pages", calls, clean_env(home), 1.4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "init", "-q", "project"], cwd=scratch, check=True)
        for benchmark in (model_call, fetch):
            benchmark(Path(scratch, "project"), Path(scratch, "home"))
