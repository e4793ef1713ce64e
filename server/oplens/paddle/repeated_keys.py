"""A key that is given twice, in any of Paddle's files."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.engine.dialect.list_analysis import YAML_CHECKS
from oplens.engine.edit.repairs import Repairs, mend, offer
from oplens.engine.edit.yaml_repairs import Repeat
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule
from oplens.engine.lint.yaml_rules import repeated_key, repeats_in
from oplens.paddle.vocabulary import NAME_SETS
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import string


@rule("PD092", "repeated-paddle-key", WARNING)
def repeated_paddle_key(block: Block) -> Iterator[Finding]:
    """A key is given twice. Paddle's generators silently take the later value.

    Bad:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shine(x)
          invoke : shimmer(x)
          ^^^^^^

    Good:
        - op : glow
          args : (Tensor x)
          output : Tensor
          invoke : shimmer(x)
    """
    for finding, repeat in repeats_in(block):
        if repeat:
            message = f"{quoted(repeat.key)} is given twice, and the generators ignore the first"
            finding = finding._replace(message=message, repairs=_repairs(repeat))
        yield finding


def _repairs(repeat: Repeat) -> Repairs:
    """Only the first, which leaves the generated code as it is, is applied in bulk."""
    if repeat.is_exact:
        return mend("Remove the first", repeat.without_first, safe=True)
    merged = _joined_names(repeat) or repeat.merged()
    return (
        mend("Remove the first", repeat.without_first)
        + (offer(f"Merge the two `{repeat.key}`", merged) if merged else ())
        + offer("Keep the first instead", repeat.without_second)
    )


def _joined_names(repeat: Repeat) -> Draft | None:
    first, second = string(repeat.first), string(repeat.second)
    if repeat.key not in NAME_SETS or repeat.is_nested or not (first and second):
        return None
    names = dict.fromkeys(each.strip() for each in f"{first.value},{second.value}".split(","))
    return repeat.without_second.rewrite(repeat.key, ", ".join(filter(None, names)))


PADDLE_YAML_CHECKS = tuple(
    repeated_paddle_key if each is repeated_key else each for each in YAML_CHECKS
)
