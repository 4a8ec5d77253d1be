"""Run every benchmark, one after another. It takes about 20 minutes.

python benchmarks/all.py [FOLDER_OF_SCRATCHPADS]
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    scripts = [["commands.py"], ["scale.py"], ["tools.py"], ["runs.py"]]
    if sys.argv[1:]:
        scripts.append(["importing.py", sys.argv[1]])
    else:
        print("No folder of scratchpads was given, so the importer is left out.", flush=True)
    for script, *arguments in scripts:
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
