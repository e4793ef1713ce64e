"""Finds the generators of a Paddle checkout, and gives the commands that a group needs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from oplens.engine.errors import UserError
from oplens.engine.workspace.files import Files
from oplens.paddle.file_sets import Era, Group


class Layout(NamedTuple):
    """Paths start from the top of the checkout."""

    era: Era
    parser: str
    parser_option: str
    api_folder: str
    autograd: str = "paddle/fluid/eager/auto_code_generator/generator/eager_gen.py"

    @property
    def folders(self) -> set[str]:
        return {dirname(self.parser), self.api_folder, dirname(self.autograd)}


LAYOUTS = (
    Layout(
        Era.OF_2025,
        "paddle/fluid/operators/generator/parse_op.py",
        "--op_yaml_path",
        "paddle/phi/api/generator",
    ),
    Layout(
        Era.OF_2023,
        "paddle/fluid/operators/generator/parse_op.py",
        "--op_yaml_path",
        "paddle/phi/api/yaml/generator",
    ),
    Layout(
        Era.OF_2022,
        "paddle/phi/api/yaml/generator/parse_api.py",
        "--api_yaml_path",
        "paddle/phi/api/yaml/generator",
    ),
)


class Checkout(NamedTuple):
    root: Path
    layout: Layout


class Step(NamedTuple):
    script: str
    arguments: list[str]


class _Api(NamedTuple):
    script: str
    stem: str
    """Of the header and the source that it writes."""
    option: str = "api"
    switches: tuple[str, ...] = ()


# For each group that has a C++ API, the generators of its forward and its backward files.
_APIS = {
    Group.DENSE: (
        _Api("api_gen.py", "api"),
        _Api("backward_api_gen.py", "backward_api", "backward"),
    ),
    Group.FUSED: (
        _Api("api_gen.py", "fused_api", "api", ("--is_fused_ops_yaml",)),
        _Api(
            "backward_api_gen.py", "fused_backward_api", "backward", ("--is_fused_backward_yaml",)
        ),
    ),
    Group.SPARSE: (
        _Api("sparse_api_gen.py", "sparse_api"),
        _Api("sparse_bw_api_gen.py", "sparse_bw_api"),
    ),
    Group.STRINGS: (_Api("strings_api_gen.py", "strings_api"),),
}


def find_checkout(path: Path, files: Files) -> Checkout | None:
    for folder in (*path.parents, *Path(os.path.realpath(path)).parents):
        for layout in LAYOUTS:
            scripts = (folder / layout.api_folder / "api_gen.py", folder / layout.parser)
            if all(map(files.exists, scripts)):
                return Checkout(folder, layout)
    return None


def steps_for(
    layout: Layout, group: Group, forward: Sequence[str], backward: Sequence[str], autograd: bool
) -> list[Step]:
    """The output goes to `out`."""
    is_parsed = group is not Group.STRINGS and (group, layout.era) != (Group.SPARSE, Era.OF_2022)
    steps = list(_parsing(layout, group, forward, backward)) if is_parsed else []
    for api, inputs in zip(_APIS.get(group, ()), (forward, backward), strict=False):
        if inputs:
            arguments = [f"--{api.option}_yaml_path", *inputs, *api.switches]
            arguments += [f"--{api.option}_header_path", f"out/{api.stem}.h"]
            arguments += [f"--{api.option}_source_path", f"out/{api.stem}.cc"]
            steps.append(Step(f"{layout.api_folder}/{api.script}", arguments))
    if autograd and group in _APIS:
        steps.append(_autograd(layout, group, forward, backward))
    return steps


def _parsing(
    layout: Layout, group: Group, forward: Sequence[str], backward: Sequence[str]
) -> Iterator[Step]:
    def parsed(name: str) -> str:
        # legacy/ has files of the same names.
        prefix = "inconsistent_" if group is Group.UNVALIDATED else ""
        return f"out/{prefix}{Path(name).stem}.parsed.yaml"

    for name in (*forward, *backward):
        arguments = [layout.parser_option, name, "--output_path", parsed(name)]
        if name in backward:
            arguments.append("--backward")
        yield Step(layout.parser, arguments)
    if forward and backward and group is not Group.UNVALIDATED:
        arguments = ["--forward_yaml_paths", *map(parsed, forward)]
        arguments += ["--backward_yaml_paths", *map(parsed, backward)]
        yield Step(f"{dirname(layout.parser)}/cross_validate.py", arguments)


def _autograd(
    layout: Layout, group: Group, forward: Sequence[str], backward: Sequence[str]
) -> Step:
    if group is not Group.STRINGS and len(forward) != len(backward):
        raise UserError(
            "Paddle's autograd generator needs each forward file together with its backward "
            "file, under their usual names; add what is missing, or build without `autograd`"
        )
    start = "out/" if group is Group.DENSE else f"out/{group.value}_"
    options = {
        "api_yaml": ",".join(forward),
        "backward_yaml": ",".join(backward),
        "forwards_h": f"{start}dygraph_functions.h",
        "forwards_cc": f"{start}dygraph_functions.cc",
        "nodes_h": f"{start}nodes.h",
        "nodes_cc": f"{start}nodes.cc",
    }
    return Step(layout.autograd, [f"--{name}_path={value}" for name, value in options.items()])
