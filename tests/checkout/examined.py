"""Examining a change to a real repository, as `submit` does."""

import time

from padwork.checkout.examine import Subject, examine
from padwork.checkout.trees import Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.project import Project

UNITTEST = "python -m unittest"


def write_all(repo, files):
    """Write the files, and delete those whose text is None."""
    for name, text in files.items():
        if text is None:
            (repo.root / name).unlink()
        else:
            repo.write(name, text)


def examined(repo, before, work, *checks, folder="", **fields):
    """Commit the files `before`, do the `work`, see that the checks pass, and return the findings."""
    write_all(repo, before)
    repo.commit()
    files = WorkingFiles(Project(repo.root / folder))
    start = files.snapshot()
    time.sleep(0.02)  # file times are coarser than the clock
    began = time.time() - 0.01
    write_all(repo, work)
    now = files.snapshot()
    results = tuple(files.runner().run(check) for check in checks)
    assert all(result.passed for result in results), results
    subject = Subject(Work(start.tree, now.tree), results, ignored=files.ignored_changed_since(now, began), **fields)
    return examine(files.project, files.trees, subject)


def kinds(findings):
    return [flag.kind for flag in findings.flags]


def case(*methods, imports="import app"):
    """Return a unittest module with these methods, each written without its indentation."""
    body = "".join(f"    {line}\n" for method in methods for line in method.splitlines())
    return f"import unittest\n{imports}\nclass Case(unittest.TestCase):\n{body}"
