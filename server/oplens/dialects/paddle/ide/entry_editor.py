"""Adds, removes and retypes an argument wherever one entry lists it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from oplens.dialects.paddle.ide.argument_changes import Addition, Changes
from oplens.engine.errors import UserError
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import GRADIENT, NAME_SETS, cpp_kind
from oplens_grammar.paddle.fields import Parameter, Signature
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml import nodes
from oplens_grammar.yaml.document import Block
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.parser import parse
from oplens_grammar.yaml.writing import escaped

_NAME_LISTS = sorted(NAME_SETS - {"traits", "interfaces"})


class EntryEditor:
    """`op` is the entry after the steps so far. A step that cannot be taken raises UserError."""

    def __init__(self, original: Operator) -> None:
        self.original = self.op = original
        self._take(Draft.of(original.block, original.node))

    def change_signature(self, key: str, changes: Changes) -> None:
        """`key` is `args`, with which `output` goes, or `forward`."""
        for name in changes.removed:
            parameters = self._signature(key).parameters
            self._drop([(each.name.text, each.span) for each in parameters], name)
        for name in changes.removed_outputs:
            self._drop([(each.name.text, each.span) for each in self._signature(key).outputs], name)
        for name, new in changes.retyped.items():
            for old in self._signature(key).parameters:
                if old.name.text == name:
                    self.rewrite(key, old.span, self._written(new, name, bool(old.default)))
        for addition in changes.added:
            self._insert(key, addition)

    def forget(self, names: Collection[str]) -> None:
        """Takes the names out of `param`, `optional` and their like."""
        for name in names:
            for key in ("infer_meta", "kernel"):
                while name in (listed := self.passed(key) or ()):
                    if len(listed) == 1:
                        self._take(self.draft.set("param", [], under=key))
                    else:
                        self._take(self.draft.remove(key, "param", listed.index(name)))
            for path in _NAME_LISTS:
                words = self.op.names(path)
                if [each.text for each in words] == [name]:
                    self._take(self.draft.remove(*path.split(".")))
                else:
                    self._drop(words, name)

    def drop_storage_kinds(self, changes: Changes) -> None:
        """Those of the tensors that go. It comes before `change_signature`."""
        sides = (
            (self.op.input_names, changes.removed, 1),
            (self.op.output_names, changes.removed_outputs, 2),
        )
        for names, removed, side in sides:
            for number, kernel in enumerate(self.original.kernels):
                if len(kernel[side] or ()) != len(names):
                    continue
                for index in reversed([at for at, name in enumerate(names) if name in removed]):
                    now = self.op.kernels[number]
                    kinds = (now.inputs if side == 1 else now.outputs) or []
                    self._drop_at([each.span for each in kinds], index)

    def passed(self, key: str) -> list[str] | None:
        """What `param` lists under `infer_meta` or `kernel`."""
        items = self.op.items(f"{key}.param")
        if items is None:
            return None
        return [each.value if isinstance(each, nodes.Scalar) else "" for each in items]

    def pass_only(self, key: str, names: Sequence[str]) -> None:
        self._set("param", list(names), under=key, after=["func"])

    def pass_also(self, key: str, addition: Addition) -> None:
        listed, pair = self.passed(key), self.op.pair(f"{key}.param")
        if listed is None or pair is None or addition.name in listed:
            return
        items = self.op.items(f"{key}.param") or []
        index = _place(listed, addition.earlier)
        if not items or not (isinstance(pair.value, nodes.Sequence) and pair.value.flow):
            self.pass_only(key, [*listed[:index], addition.name, *listed[index:]])
        else:
            span, text = _insertion([each.span for each in items], index, addition.name)
            self._take(self.draft.splice(span, text))

    def make_optional(self, name: str) -> None:
        words = self.op.names("optional")
        if not words:
            self._set("optional", name)
        elif all(each.text != name for each in words):
            self.rewrite("optional", *_insertion([each.span for each in words], len(words), name))

    def _signature(self, key: str) -> Signature:
        return self.op.forward if key == "forward" and self.op.forward else self.op.signature

    def _insert(self, key: str, addition: Addition) -> None:
        signature, new, scalar = self._signature(key), addition.parameter, self.op.string(key)
        parameters = signature.parameters
        names = [each.name.text for each in parameters]
        if addition.name in names or scalar is None:
            return
        index, tensors = _place(names, addition.earlier), len(signature.inputs)
        if not new.is_input:
            index = max(index, tensors)
        elif key == "args" and self.op.role.is_backward:
            gradients = (at for at, name in enumerate(names) if name.endswith(GRADIENT))
            index = min(index, next(gradients, tensors))
        follows_default = any(each.default for each in parameters[:index])
        is_own = key == "args" and not self.op.role.is_backward
        fits_default = is_own and all(each.default for each in parameters[index:])
        text = self._written(new, addition.name, follows_default or fits_default)
        if parameters:
            self.rewrite(key, *_insertion([each.span for each in parameters], index, text))
        else:
            start = scalar.value.find("(") + 1
            self.rewrite(key, scalar.locate(Span(start, start)), text)

    def _written(self, parameter: Parameter, name: str, with_default: bool) -> str:
        type_ = cpp_kind(parameter.type.text) if self.op.role.is_backward else parameter.type.text
        default = parameter.default if with_default else None
        return f"{type_} {name}" + (f" = {default.text.strip()}" if default else "")

    def _drop(self, items: Sequence[tuple[str, Span]], name: str) -> None:
        names = [each for each, _ in items]
        if name in names:
            self._drop_at([span for _, span in items], names.index(name))

    def _drop_at(self, spans: list[Span], index: int) -> None:
        """With one of its commas."""
        span = spans[index]
        if index:
            span = Span(spans[index - 1].end, span.end)
        elif spans[1:]:
            span = Span(span.start, spans[1].start)
        self._take(self.draft.splice(span, ""))

    def _set(
        self, key: str, value: str | list[str], under: str | None = None, after: Sequence[str] = ()
    ) -> None:
        """A new key gets a space before its colon, if `args` has one."""
        path = f"{under}.{key}" if under else key
        is_new, model = self.op.pair(path) is None, self.op.pair("args")
        is_spaced = model and self.draft.text.startswith(" ", model.key.end)
        self._take(self.draft.set(key, value, under=under, after=after))
        if is_new and is_spaced and (pair := self.op.pair(path)):
            self._take(self.draft.splice(Span(pair.key.end, pair.key.end), " "))

    def rewrite(self, path: str, span: Span, text: str) -> None:
        scalar = self.op.string(path)
        self._take(self.draft.splice(span, escaped(text, scalar) if scalar else text))

    def _take(self, draft: Draft) -> None:
        if node := draft.entry:
            block = Block(draft.text, [node], [], parse(draft.text))
            self.draft, self.op = draft, Operator(block, node, self.original.role)
        if node is None or self.op.faults & {"yaml", "signature", "forward"}:
            raise UserError(f"the entry {quoted(self.original.name)} cannot be rewritten")


def _place(names: Sequence[str], earlier: Collection[str]) -> int:
    """After the last of the names that comes before the new one in its own entry."""
    return max((index + 1 for index, name in enumerate(names) if name in earlier), default=0)


def _insertion(spans: list[Span], index: int, text: str) -> tuple[Span, str]:
    offset = spans[index - 1].end if index else spans[0].start
    return Span(offset, offset), f", {text}" if index else f"{text}, "
