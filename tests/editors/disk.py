def contents(repo):
    """Every file's bytes and every folder, git's own aside."""
    paths = {path.relative_to(repo.root).as_posix(): path for path in repo.root.rglob("*")}
    return {name: path.is_file() and path.read_bytes() for name, path in paths.items() if name.split("/")[0] != ".git"}
