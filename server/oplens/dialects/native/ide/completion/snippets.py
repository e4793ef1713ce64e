"""Whole families of entries, each valid as it stands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from oplens.dialects.native.ide.completion.request import Request
from oplens.engine.ide.features import Completion
from oplens.engine.ide.pages import Code, Page, Prose
from oplens_grammar.yaml.cursor import Indentation

TENSOR_OPTIONS = (
    "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
)


class _Family(NamedTuple):
    label: str
    summary: str
    template: str
    """`@` stands for the operator's name."""


_FAMILIES = (
    _Family(
        "composite operator",
        "One kernel that calls other operators. It runs on every backend, and needs no derivative.",
        """\
- func: @(Tensor self) -> Tensor
  variants: function, method""",
    ),
    _Family(
        "backend kernel",
        "A kernel for each backend, with a generated out variant. To be differentiable it needs a "
        "formula in `derivatives.yaml`.",
        """\
- func: @(Tensor self) -> Tensor
  variants: function, method
  dispatch:
    CPU: @_cpu
    CUDA: @_cuda
  autogen: @.out""",
    ),
    _Family(
        "structured trio",
        "Functional, in-place and out variants that share one `meta` and one `impl` function.",
        """\
- func: @(Tensor self) -> Tensor
  structured_delegate: @.out
  variants: function, method

- func: @_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: @.out
  variants: function, method

- func: @.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: @_out""",
    ),
    _Family(
        "view with its copy",
        "An operator whose result shares its input's memory, and the copying variant that "
        "functionalization puts in its place.",
        """\
- func: @(Tensor(a) self) -> Tensor(a)
  variants: function, method
  dispatch:
    CompositeExplicitAutograd: @

- func: @_copy(Tensor self) -> Tensor
  variants: function
  dispatch:
    CompositeExplicitAutogradNonFunctional: @_copy
  tags: view_copy
  autogen: @_copy.out""",
    ),
    _Family(
        "factory",
        "Makes a tensor from a size and the tensor options, with a generated out variant.",
        f"""\
- func: @(SymInt[] size, *, {TENSOR_OPTIONS}) -> Tensor
  dispatch:
    CompositeExplicitAutograd: @_symint
  autogen: @.out""",
    ),
)


def families(request: Request, dash: str) -> Iterator[Completion]:
    """`dash` is what the cursor's line still lacks before its first key."""
    cursor = request.cursor
    names = (f"my_op{number if number > 1 else ''}" for number in count(1))
    name = next(each for each in names if each not in request.file.analysis.families)
    indentation = cursor.indentation._replace(key=cursor.indentation.key + cursor.follows_mark)
    for family in _FAMILIES:
        body = dash + _indented(family.template, indentation)[indentation.key :]
        item = request.item(family.label, "snippet", partial(_page, family, name), text=body)
        yield item._replace(
            text=item.text.replace("@", name),
            snippet=item.text.replace("@", f"${{1:{name}}}") + "$0",
            detail="new family",
        )


def _indented(template: str, indentation: Indentation) -> str:
    starts = {
        "- ": (" " * indentation.dash + "-").ljust(indentation.key),
        "    ": " " * (indentation.key + indentation.step),
        "  ": " " * indentation.key,
        "": "",
    }
    lines = []
    for line in template.split("\n"):
        start = next(each for each in starts if line.startswith(each))
        lines.append(starts[start] + line[len(start) :])
    return "\n".join(lines)


def _page(family: _Family, name: str) -> Page:
    return Prose(family.summary), Code("yaml", family.template.replace("@", name))
