"""Entries of one file that share a name."""

from collections.abc import Iterator, Sequence

from oplens.engine.checks import WARNING, Finding, rule
from oplens.paddle.operators import Operator
from oplens_grammar.tokens import quoted


@rule("PD090", "repeated-paddle-operator", WARNING)
def repeated_paddle_operator(members: Sequence[Operator]) -> Iterator[Finding]:
    """Two entries have the same name. The generators let that through, and C++ does not.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)
    """
    seen: dict[str, Operator] = {}
    for op in (each for each in members if each.written_name):
        if (first := seen.setdefault(op.name, op)) is not op:
            message = f"{quoted(op.name)} is already declared; remove or rename one of the two"
            yield Finding(op.at_name, message, ((first.at_name, "first declared here"),))
