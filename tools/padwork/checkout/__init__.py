"""The code, as opposed to the plan: snapshots, scratch folders, worktrees, commits, and running checks on a tree."""
