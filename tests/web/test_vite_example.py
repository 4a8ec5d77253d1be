"""The Vite example, taken through the loop as its README says."""

import shutil
from pathlib import Path

from tests.rig import CHECKOUT, need
from tests.web.test_page_check import free_port, posix

TOTAL = """export function summary(basket) {
  const total = basket.reduce((sum, item) => sum + item.price, 0);
  return `Total: ${total.toFixed(2)}`;
}
"""
DEAREST = """export function summary(basket) {
  const total = basket.reduce((sum, item) => sum + item.price, 0);
  const dearest = basket.reduce((one, other) => (one.price > other.price ? one : other));
  return `Total: ${total.toFixed(2)}. Dearest: ${dearest.name}`;
}
"""


@posix
def test_in_the_vite_example_a_page_task_is_proved_and_a_later_break_is_refused(bare_repo, chromium):
    repo = bare_repo
    need("npm")
    shutil.copytree(CHECKOUT / "examples/web", repo.root, dirs_exist_ok=True)
    (repo.root / "node_modules/.bin").mkdir(parents=True)
    (repo.root / "node_modules/.bin/vite").symlink_to(need("js/node_modules/.bin/vite").resolve())
    (Path.home() / ".npmrc").write_text("update-notifier=false\n")
    repo.pad("init")
    port = free_port()
    look = f"pad screenshot localhost:{port} --serve 'npm run dev -- --port {port}'"
    look += " --fill '#item' Tea --fill '#price' 3.5 --click 'text=Add'"
    repo.pad("add", "Show the total", "--check", f"{look} --expect 'Total: 3.50' --strict")
    repo.pad("add", "Name the dearest item", "--check", f"{look} --expect 'Dearest: Tea'")
    repo.commit()

    repo.pad("start", "T1")
    repo.write("src/summary.js", TOTAL)
    assert repo.json("submit")["proof"] == "proved"
    repo.pad("accept", "T1")

    repo.pad("start", "T2")
    repo.write("src/summary.js", DEAREST)
    said = repo.pad("submit", code=1).stdout
    assert "protects T1" in said
    assert "Uncaught TypeError" in said
    assert repo.states() == {"T1": "done", "T2": "doing"}
    assert ".png" not in repo.git("status", "--porcelain", "--untracked-files=all")
