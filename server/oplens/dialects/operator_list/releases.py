"""The releases of PyTorch that an entry is for."""

from __future__ import annotations

import re
from typing import NamedTuple

from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence

Release = tuple[int, ...]
_RELEASE = re.compile(r"(\d{1,4})\.(\d{1,4})")
_RELEASE_KEYS = ("version", "acl_op", "op_api", "sparse")


class Range(NamedTuple):
    first: Release
    last: Release


EVERY_RELEASE = Range((0,), (10_000,))


def releases_in(text: str) -> list[Release]:
    return [(int(major), int(minor)) for major, minor in _RELEASE.findall(text)]


def range_of_file(root: Node | None) -> Range:
    """From the oldest to the newest release under `all_version`."""
    pair = root.named.get("all_version") if isinstance(root, Mapping) else None
    listed = releases_in(_words(pair.value)) if pair else []
    return Range(min(listed), max(listed)) if listed else EVERY_RELEASE


def ranges_of_entry(entry: Mapping, whole: Range) -> list[Range]:
    """`v2.1, v2.3` is two releases, and `[v2.1, v2.3]` or `[v2.1, newest]` a range."""
    values = [entry.named[key].value for key in _RELEASE_KEYS if key in entry.named]
    ranges = []
    for value in values:
        words = _words(value)
        listed = releases_in(words)
        if listed and isinstance(value, Sequence):
            ranges.append(Range(listed[0], whole.last if "newest" in words else listed[-1]))
        elif listed:
            ranges += [Range(each, each) for each in listed]
        elif words == "all_version":
            ranges.append(whole)
    return ranges or [whole]


def overlap(ours: list[Range], theirs: list[Range]) -> bool:
    return any(a.first <= b.last and b.first <= a.last for a in ours for b in theirs)


def is_among(release: str, ranges: list[Range]) -> bool:
    """True also where the release is not known."""
    return all(overlap([Range(each, each)], ranges) for each in releases_in(release))


def _words(node: Node) -> str:
    items = node.items if isinstance(node, Sequence) else [node]
    return " ".join(each.value for each in items if isinstance(each, Scalar))
