"""The InferMeta headers that each generated source includes."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from oplens.engine.workspace.files import Files
from oplens.paddle.file_sets import Group
from oplens.paddle.operators import By, Operator
from oplens_grammar.paddle.headers import included_headers

_API_FOLDERS = ("api/generator", "api/yaml/generator")
_FORWARD = "nullary unary binary ternary multiary"
_SPARSE = "sparse/unary sparse/binary"


class Generator(NamedTuple):
    script: str
    usual_headers: str
    """For sources that come without the script."""
    folders: tuple[str, ...] = _API_FOLDERS
    """Where the script may be, from paddle/phi."""

    def headers(self, phi: Path, files: Files) -> list[str]:
        """From the folder infermeta, without those that they include in turn."""
        for folder in self.folders:
            if found := included_headers(files.saved_or_empty(phi / folder / self.script)):
                return found
        return [f"{each}.h" for each in self.usual_headers.split()]


_API = Generator("api_gen.py", f"{_FORWARD} fusion")
_BACKWARD_API = Generator("backward_api_gen.py", "backward unary fusion")
_SPARSE_API = Generator(
    "sparse_api_gen.py", f"unary binary ternary multiary {_SPARSE} sparse/multiary"
)
_SPARSE_BACKWARD_API = Generator(
    "sparse_bw_api_gen.py", f"unary binary backward {_SPARSE} sparse/backward"
)
_STRINGS_API = Generator("strings_api_gen.py", "strings/nullary strings/unary")
_INTERMEDIATE_API = Generator("intermediate_api_gen.py", f"{_FORWARD} {_SPARSE} sparse/multiary")
_IR = Generator(
    "op_gen.py",
    f"{_FORWARD} backward fusion {_SPARSE} sparse/multiary sparse/backward",
    ("../fluid/pir/dialect/op_generator",),
)
GENERATORS = (
    *(_API, _BACKWARD_API, _SPARSE_API, _SPARSE_BACKWARD_API),
    *(_STRINGS_API, _INTERMEDIATE_API, _IR),
)


def callers_of(op: Operator) -> list[Generator]:
    """The generators whose output calls the InferMeta. The IR's includes more than any API's."""
    group, is_backward, _ = op.role
    if not op.readers & By.API:
        return [_IR]
    if group is Group.STRINGS:
        return [_STRINGS_API]
    if is_backward:
        return [_SPARSE_BACKWARD_API if group is Group.SPARSE else _BACKWARD_API]
    found = [_SPARSE_API if group is Group.SPARSE else _API]
    if op.names("intermediate") and group is not Group.FUSED:
        found.append(_INTERMEDIATE_API)
    return found
