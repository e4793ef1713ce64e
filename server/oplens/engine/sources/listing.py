"""Lists the source files under some folders."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

_SKIPPED_FOLDERS = frozenset({"third_party", "third-party", "build", "node_modules", "__pycache__"})


def is_skipped(folder_name: str) -> bool:
    return folder_name in _SKIPPED_FOLDERS or folder_name.startswith(".")


def is_skipped_below(folder: str, root: str) -> bool:
    """Whether the folder is a skipped one under the root, or lies in one."""
    inside, prefix = os.path.join(folder, ""), os.path.join(root, "")
    return inside.startswith(prefix) and any(map(is_skipped, inside[len(prefix) :].split(os.sep)))


def is_listed(path: Path, root: str) -> bool:
    """Whether a source at this path belongs to the root, even before it is saved."""
    return path.is_relative_to(root) and not any(map(is_skipped, path.relative_to(root).parts[:-1]))


def list_sources(roots: Collection[str], suffixes: tuple[str, ...] = ("",)) -> list[str]:
    """A root may be a file. Links to folders are followed, each to one visit."""
    waiting = [root for root in roots if os.path.isdir(root)]
    found = {root for root in roots if root.endswith(suffixes) and os.path.isfile(root)}
    linked = [os.path.join(os.path.realpath(root), "") for root in waiting]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            try:
                if entry.is_file() and entry.name.endswith(suffixes):
                    found.add(entry.path)
                elif entry.is_dir() and not is_skipped(entry.name):
                    if entry.is_symlink():
                        target = os.path.join(os.path.realpath(entry.path), "")
                        if any(target.startswith(s) or s.startswith(target) for s in linked):
                            continue
                        linked.append(target)
                    waiting.append(entry.path)
            except OSError:
                continue
    return sorted(found)
