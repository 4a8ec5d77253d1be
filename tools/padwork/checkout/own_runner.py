"""What runs checks in the user's own checkout. A linked worktree borrows what is installed in the main checkout."""

import os

from padwork.checkout.checks import Runner, main_checkout, project_env, top_of
from padwork.workspace.project import Project


def own_runner(project: Project) -> Runner:
    """Return the runner for the project's working files, which keeps the pictures that checks take."""
    root = project.root
    pictures = project.state / "pictures"
    lender = main_checkout(root)
    if lender == root:
        return Runner(root, project.settings, project_env(root, os.environ), pictures=pictures)
    from padwork.checkout.environment import remapped

    env = project_env(root, project_env(lender, os.environ))
    env = remapped(env, top_of(lender), top_of(root))
    return Runner(root, project.settings, env, pictures=pictures, lender=lender)
