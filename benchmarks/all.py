"""Run every benchmark, one after another. It takes about half an hour.

python benchmarks/all.py [--old-pad PAD_OF_RELEASE_0.1] [--scratchpads FOLDER]
"""

import argparse
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--old-pad", help="Without it, nothing is timed beside that release.")
    parser.add_argument("--scratchpads", help="Without it, the importer is not measured.")
    options = parser.parse_args()
    scripts = [["commands.py"], ["scale.py"], ["proof.py"], ["team.py"], ["page.py"], ["tools.py"], ["runs.py"]]
    if options.old_pad:
        scripts += [["guards.py", options.old_pad], ["earlier.py", options.old_pad]]
    if options.scratchpads:
        scripts.append(["importing.py", options.scratchpads])
    for script, *arguments in scripts:
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
