"""Which files belong together, and which of Paddle's generators read them."""

from __future__ import annotations

from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from oplens.engine.workspace.files import Files


class Group(Enum):
    """Names resolve within a group, and recur across groups."""

    DENSE = "dense"
    SPARSE = "sparse"
    FUSED = "fused"
    STRINGS = "strings"
    STATIC = "static"
    UNVALIDATED = "unvalidated"
    """Parsed, but never compared with a backward file, nor read by an API generator."""


OWN_NAMESPACE = (Group.SPARSE, Group.STRINGS)
SHARED_NAMESPACE = tuple(each for each in Group if each not in OWN_NAMESPACE)
"""Throughout these groups, a name means one operator."""


class Era(Enum):
    OF_2022 = 2022
    """Paddle 2.4."""
    OF_2023 = 2023
    """Paddle 2.5 and 2.6: the folder of 2022, with generators much like those of 2025."""
    OF_2025 = 2025


RECENT_ERAS = (Era.OF_2023, Era.OF_2025)


class Role(NamedTuple):
    """All that the meaning of an entry depends on, apart from other entries."""

    group: Group
    is_backward: bool
    era: Era | None
    """None for a file on its own. Only what all eras refuse is then an error."""


# For each group, pairs of a forward and a backward file, from the folder of ops.yaml.
_PAIRS: dict[Group, list[tuple[str, str | None]]] = {
    Group.DENSE: [
        ("ops.yaml", "backward.yaml"),
        ("inconsistent/dygraph_ops.yaml", "inconsistent/dygraph_backward.yaml"),
        ("legacy_ops.yaml", "legacy_backward.yaml"),
    ],
    Group.SPARSE: [("sparse_ops.yaml", "sparse_backward.yaml")],
    Group.FUSED: [("fused_ops.yaml", "fused_backward.yaml")],
    Group.STRINGS: [("strings_ops.yaml", None)],
    Group.STATIC: [
        ("legacy/static_ops.yaml", "legacy/static_backward.yaml"),
        ("static_ops.yaml", "static_backward.yaml"),
    ],
    Group.UNVALIDATED: [
        ("inconsistent/static_ops.yaml", "inconsistent/static_backward.yaml"),
        ("inconsistent/update_ops.yaml", None),
        ("inconsistent/onednn_static.yaml", None),
    ],
}
# How the forward files that an era lacks start.
_ABSENT = {
    Era.OF_2022: ("inconsistent/", "static_"),
    Era.OF_2023: ("inconsistent/", "legacy/"),
    Era.OF_2025: ("legacy_", "static_"),
}
NAMES = [name for pairs in _PAIRS.values() for pair in pairs for name in pair if name]
# An IR dialect, such as CINN's, keeps its operators beside its C++. They are only parsed.
_DIALECT_FOLDER = ("dialect", "operator", "ir")


class FileSet(NamedTuple):
    root: Path
    """The folder of ops.yaml."""
    group: Group
    era: Era | None
    forward: list[Path]
    """The files of the group that exist. Likewise `backward`."""
    backward: list[Path]
    is_whole: bool
    """No file of the group is missing, so a name that resolves nowhere is really unknown."""


def file_set(path: Path, is_backward: bool, text: str, files: Files) -> FileSet:
    root, name, group = _place(path)
    alone = ([], [path]) if is_backward else ([path], [])
    if root.parts[-3:] == _DIALECT_FOLDER:
        return FileSet(root, Group.UNVALIDATED, Era.OF_2025, *alone, False)
    era = _era(root, files)
    # In other eras, such a file may be a copy from either legacy/ or inconsistent/.
    if group is None or (name.startswith("static_") and era is not Era.OF_2023):
        return FileSet(root, _guessed_group(path, text), era, *alone, False)
    absent = _ABSENT[era or Era.OF_2025]
    pairs = [pair for pair in _PAIRS[group] if name in pair or not pair[0].startswith(absent)]
    forward, backward = (
        [_join(root, each) for each in side if each] for side in zip(*pairs, strict=True)
    )
    is_whole = all(map(files.exists, forward + backward))
    forward, backward = (list(filter(files.exists, side)) for side in (forward, backward))
    return FileSet(root, group, era, forward, backward, is_whole)


def phi_folder(root: Path) -> Path | None:
    """In a checkout, ops.yaml is in phi/ops/yaml, or before 2024 in phi/api/yaml."""
    return root.parent.parent if root.parent.parent.name == "phi" else None


def usual_set(root: Path, group: Group, files: Files) -> FileSet:
    forward, _ = main_pair(group, _era(root, files))
    return file_set(_join(root, forward), False, "", files)


def main_pair(group: Group, era: Era | None) -> tuple[str, str | None]:
    """The names of the group's first forward file and of its backward file."""
    is_moved = group is Group.STATIC and era is Era.OF_2023
    return _PAIRS[group][1 if is_moved else 0]


@lru_cache(maxsize=256)
def _place(path: Path) -> tuple[Path, str, Group | None]:
    root = path.parents[1] if path.parent.name in ("inconsistent", "legacy") else path.parent
    name = path.relative_to(root).as_posix()
    group = next((g for g, pairs in _PAIRS.items() if any(name in pair for pair in pairs)), None)
    return root, name, group


# Each keystroke asks for the same few paths, and making one is slow.
_join = lru_cache(maxsize=256)(Path.joinpath)


def _era(root: Path, files: Files) -> Era | None:
    if files.exists(_join(root, "legacy_ops.yaml")):
        return Era.OF_2023 if files.exists(_join(root, "static_ops.yaml")) else Era.OF_2022
    is_recent = any(
        files.exists(_join(root, each)) for each in ("inconsistent", "legacy", "fused_ops.yaml")
    )
    return Era.OF_2025 if is_recent else None


def _guessed_group(path: Path, text: str) -> Group:
    for group in (Group.SPARSE, Group.FUSED, Group.STRINGS, Group.STATIC):
        if group.value in path.name:
            return group
    if "@StringTensor" in text:
        return Group.STRINGS
    return Group.SPARSE if "sparse_coo ->" in text or "sparse_csr ->" in text else Group.DENSE
