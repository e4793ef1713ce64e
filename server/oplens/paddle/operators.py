"""An entry in the file that it stands in, and which of Paddle's generators read it."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Flag, auto

from oplens.engine.lint.findings import Found, Place
from oplens.paddle.file_sets import RECENT_ERAS, Group, Role
from oplens.paddle.vocabulary import HANDWRITTEN_AUTOGRAD
from oplens_grammar.paddle.entry import PaddleEntry
from oplens_grammar.paddle.fields import Output, Parameter, Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.nodes import Node, Scalar


class By(Flag):
    """Who refuses a fault."""

    NOBODY = 0
    PARSER = auto()
    RECENT_PARSER = auto()
    """A check that the parser of 2022 lacks."""
    VALIDATOR = auto()
    API = auto()
    EAGER = auto()
    SENSE = auto()
    """Where no generator refuses it, it is still almost surely wrong, and so a warning."""


class Operator(PaddleEntry):
    def __init__(self, block: Block, node: Node | None, role: Role) -> None:
        super().__init__(block, node)
        self.role = role
        self.faults: set[str] = set() if self.signature.is_complete else {"signature"}
        """What is in error, and so cannot be trusted by later rules."""
        if block.parsed.salvaged or not self.pairs:
            self.faults |= {"yaml", "signature"}
        if "forward" in self.pairs and not (self.forward and self.forward.is_complete):
            self.faults.add("forward")
        self.readers: By = self._readers()
        self.backward_name: str = name.value if (name := self.string("backward")) else ""
        self.forward_name = self.forward.name.text if self.forward and self.forward.name else ""
        self.is_sound = True
        """No rule has found an error in the entry, or a fault in what it passes to its C++."""
        self.if_reached: list[Found] = []
        """Faults of a backward entry that count only if the autograd generator comes to it."""

    @property
    def has_kernel(self) -> bool:
        """Whether a kernel is expected, which `invoke` or a lone `composite` would replace."""
        return "invoke" not in self.pairs and (
            "kernel" in self.pairs or "composite" not in self.pairs
        )

    @property
    def input_names(self) -> list[str]:
        return [each.name.text for each in self.signature.inputs]

    @property
    def argument_names(self) -> list[str]:
        return [each.name.text for each in self.signature.parameters]

    @property
    def output_names(self) -> list[str]:
        return [each.name.text for each in self.signature.outputs]

    @property
    def signatures(self) -> list[Signature]:
        """Its own, then that of its `forward` line."""
        return [self.signature, self.forward] if self.forward else [self.signature]

    def at(self, part: Node | Word | Span) -> Place:
        return Place(self.block, part if isinstance(part, Span) else part.span)

    @property
    def at_name(self) -> Place:
        first = next(iter(self.pairs.values()), None)
        return self.at(self.written_name or (first.key if first else Span(0, 1)))

    def at_key(self, path: str) -> Place:
        """The key if the entry has it, else the operator's name."""
        return self.at(pair.key) if (pair := self.pair(path)) else self.at_name

    def at_value(self, path: str) -> Place:
        return self.at(pair.value_or_key) if (pair := self.pair(path)) else self.at_name

    def _readers(self) -> By:
        group, _, era = self.role
        readers = By.NOBODY
        if group is not Group.STRINGS and (group is not Group.SPARSE or era in RECENT_ERAS):
            readers |= By.PARSER
            readers |= By.RECENT_PARSER if era in RECENT_ERAS else By.NOBODY
            readers |= By.VALIDATOR if group is not Group.UNVALIDATED else By.NOBODY
        mode = self.pair("support_dygraph_mode")
        is_dynamic = bool(mode and isinstance(mode.value, Scalar) and mode.value.is_true)
        if group in (Group.DENSE, Group.SPARSE, Group.STRINGS) or (
            group is Group.FUSED and is_dynamic
        ):
            readers |= By.API
            # A backward entry is read only through the operator that names it.
            if not self.role.is_backward and self.name not in HANDWRITTEN_AUTOGRAD:
                readers |= By.EAGER
        return readers


def parts_of(signature: Signature) -> list[Sequence[Parameter | Output]]:
    return [signature.inputs, signature.attributes, signature.outputs]
