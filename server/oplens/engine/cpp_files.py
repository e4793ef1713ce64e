"""Lists and scans the C++ files under some folders."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from oplens.engine.files import CPP_SUFFIXES, decode_cpp
from oplens_grammar.cpp.scanner import Scan, scan

MAX_SOURCE_BYTES = 8 * 1024 * 1024
_SKIPPED_FOLDERS = frozenset({"third_party", "third-party", "build", "node_modules", "__pycache__"})


def is_skipped(folder_name: str) -> bool:
    return folder_name in _SKIPPED_FOLDERS or folder_name.startswith(".")


def is_listed(path: Path, root: str) -> bool:
    """Whether a source at this path belongs to the root, even before it is saved."""
    return path.is_relative_to(root) and not any(map(is_skipped, path.relative_to(root).parts[:-1]))


def list_sources(roots: Collection[str]) -> list[str]:
    """A root may be a file. Links to folders are followed, each to one visit."""
    waiting = [root for root in roots if os.path.isdir(root)]
    found = {root for root in roots if root.endswith(CPP_SUFFIXES) and os.path.isfile(root)}
    linked = [os.path.join(os.path.realpath(root), "") for root in waiting]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as listing:
                entries = list(listing)
        except OSError:
            continue
        for entry in entries:
            try:
                if entry.name.endswith(CPP_SUFFIXES) and entry.is_file():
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


def scan_file(path: str) -> Scan:
    """Empty for a file that is unreadable, binary or too large."""
    try:
        # For thousands of small files, `open` costs more than the reading.
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            size = os.fstat(file).st_size
            data = os.read(file, size) if size <= MAX_SOURCE_BYTES else b""
        finally:
            os.close(file)
    except OSError:
        data = b""
    return scan("" if b"\0" in data[:1024] else decode_cpp(data))


def scan_text(text: str) -> Scan:
    """Empty for a text that is too large."""
    return scan(text if len(text) <= MAX_SOURCE_BYTES else "")
