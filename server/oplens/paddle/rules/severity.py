"""The warnings that stand in for errors where no generator refuses the fault."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from oplens.engine.checks import WARNING, Found
from oplens.engine.diagnostics import Rule
from oplens.paddle.faults import By, Fault

TOLERATED = Rule(
    "PD091",
    "tolerated-paddle-fault",
    WARNING,
    """An entry has a fault that the generators which read this file let through.

    Examples are a name in `param`, `layout` or `data_type` that is no argument, storage kinds that
    do not match the tensors, and an unknown key in the files of 2022.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : y

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          infer_meta :
            func : UnchangedInferMeta
          kernel :
            func : glow
            data_type : x
    """,
)
REPEATED_KEY = Rule(
    "PD092",
    "repeated-paddle-key",
    WARNING,
    """A key is given twice. Paddle's generators silently take the later value.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          invoke : shimmer(x)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)
    """,
)


def graded(rule: Rule, faults: Iterable[Fault], readers: By) -> Iterator[Found]:
    for by, finding in faults:
        if by & readers or (by & By.SENSE and rule.severity is WARNING):
            yield rule, finding
        elif by & By.SENSE:
            yield TOLERATED, finding
