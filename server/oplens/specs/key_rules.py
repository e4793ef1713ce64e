"""The key of a sample or a spec must lead to an operator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oplens.engine.checks import ERROR, WARNING, rule
from oplens.engine.spelling import closest
from oplens.specs.findings import Notice, change
from oplens_grammar.specs.model import SpecFile
from oplens_grammar.tokens import Word, quoted

# Each guess is a search of all operators.
_MOST_GUESSES = 20


class Unknown(NamedTuple):
    keys: list[Word]
    names: set[str]
    """The keys of all operators."""


@rule("SP010", "unknown-described-operator", ERROR)
def unknown_described_operator(unknown: Unknown) -> Iterator[Notice]:
    """A sample or a spec is for an operator that ATen does not have.

    The key is `name.overload`, with `default` for the overload that has no name.

    Bad:
        SpecDB = [Spec(op="glow")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    for count, key in enumerate(unknown.keys):
        bare = key.text.rpartition("::")[2].removeprefix("torch.ops.").removeprefix("aten.")
        guess = next((each for each in (bare, f"{bare}.default") if each in unknown.names), None)
        if guess is None and count < _MOST_GUESSES:
            guess = closest(bare, unknown.names)
        advice = f"; did you mean {quoted(guess)}?" if guess else ""
        message = f"no operator is called {quoted(key.text)}{advice}"
        yield Notice(key.span, message, fixes=change(key.span, guess))


@rule("SP016", "described-operators-not-found", WARNING)
def described_operators_not_found(file: SpecFile) -> Iterator[Notice]:
    """There is no native_functions.yaml to check the samples or specs against.

    It is looked for beside the file, in the checkout around it, and in the torchgen of the Python
    environment. Otherwise name it with `--aten`, or with `aten` in oplens.toml.

    Bad:
        SpecDB = [Spec(op="glow.default")]

    Good:
        SpecDB = [Spec(op="glow.default")]
        #- native_functions.yaml
        - func: glow(Tensor self) -> Tensor
    """
    message = (
        "the operators are not checked, as no native_functions.yaml was found; install torch,"
        " or name the file with `--aten` or with `aten` in oplens.toml"
    )
    yield from (Notice(first.key.span, message) for first in file.descriptions[:1])
