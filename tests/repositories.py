"""Real git repositories for tests."""

import subprocess


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgsign=false", *words]
    subprocess.run(command, check=True, capture_output=True)


def commit(folder, files):
    """Makes the repository if need be."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--", *files)
    git(folder, "commit", "--message=Change")


def clone(origin, *options):
    """Beside `origin`. Only a URL makes git honour `--filter` and `--depth`."""
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin.parent, "clone", *options, origin.as_uri(), "clone")
    return origin.with_name("clone")
