"""Carries a change of an entry's arguments to its twins, its gradients and their C++."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain

from oplens.dialects.paddle.ide.argument_changes import (
    Changes,
    names_in_copy,
    since_copy,
    since_cpp,
)
from oplens.dialects.paddle.ide.cpp_changes import SHARED, CppChanges
from oplens.dialects.paddle.ide.entry_editor import EntryEditor
from oplens.dialects.paddle.ide.skeletons import LIKE_THE_INPUTS
from oplens.dialects.paddle.served import Served
from oplens.engine.errors import UserError
from oplens.engine.ide.features import Left, Renaming, SignatureChange
from oplens.engine.ide.outline import entries_in, extent
from oplens.engine.lint.diagnostics import Edit
from oplens.paddle.demands import demands_of
from oplens.paddle.ide.namespace import Namespace
from oplens.paddle.ide.values import used_words
from oplens.paddle.operators import Operator
from oplens.paddle.vocabulary import GRADIENT, SELECTORS
from oplens_grammar.text import Span
from oplens_grammar.tokens import Word, quoted

_BROKEN = {"yaml", "signature", "forward"}
_NAMED = "these still name what was removed"
_CALLS = "check these calls, and the functions that they name"
_NO_GRADIENT = "add the new tensor's gradient if it has one"
_GRADIENT_TYPE = "give the gradient the type of its tensor"


def offers(space: Namespace, span: Span) -> Iterator[SignatureChange]:
    start = Span(span.start, span.start)
    for op, offset in entries_in(space.own.analyses[space.path], start):
        if op.faults & _BROKEN or not extent(op.block, op.node).shifted(offset).meets(span):
            continue
        # The finding of a stale `forward` line is in the backward entry.
        line, owner = op.pair("forward"), space.own.owner_of(op) if op.forward else None
        if line and owner and line.span.shifted(offset).meets(span):
            op = owner
        if not op.faults & _BROKEN and _changes(space, op)[0]:
            title = f"Change signature: carry the arguments of {quoted(op.name)} to the rest"
            yield SignatureChange(title, space.source_roots, partial(_carry_out, space, op))


def _changes(space: Namespace, op: Operator) -> tuple[Changes | None, dict[str, str]]:
    """With what the `forward` line of its backward entry calls each argument."""
    in_cpp = None
    if sources := space.sources:
        # Only what the rules report counts: some kernels may take less than their entry gives.
        served = Served(op, space.locate(op).path, sources, {})
        if any(chain(served.differing_kernels(), served.differing_infer_meta())):
            in_cpp = since_cpp(op, sources)
    backward = _backward_of(space, op)
    if not (backward and backward.forward) or backward.faults & _BROKEN:
        return in_cpp, {}
    found = since_copy(op, backward.forward)
    if found is None:
        return None, {}
    changes, names = found
    if not changes and in_cpp:
        removed = [name for name in in_cpp.removed if name not in names.values()]
        return in_cpp._replace(removed=removed), names
    if in_cpp and in_cpp.added and not changes.removed and not op.pair("kernel.param"):
        # A `forward` line may always have lacked the last attributes, which the C++ then has.
        added = [each._replace(is_new=each.name in in_cpp.new_names) for each in changes.added]
        changes = changes._replace(added=added)
    return changes, names


def _backward_of(space: Namespace, op: Operator) -> Operator | None:
    """Not one that it borrows from another operator."""
    found = space.group_of(op).backward_of(op)
    return found if found and space.group_of(found).owner_of(found) is op else None


def _carry_out(space: Namespace, op: Operator) -> Renaming:
    changes, names = _changes(space, op)
    if not changes:
        return Renaming([], [])
    tensors = len(op.signature.inputs)
    moves_tensors = any(each.parameter.is_input for each in changes.added) or changes.removed
    for kernel in op.kernels if moves_tensors else ():
        kinds = kernel.inputs
        if kinds and len(kinds) != tensors and not op.names("optional"):
            raise UserError(f"first give {quoted(kernel.name.text)} a storage kind for each tensor")
    carrier = _Carrier(space)
    carrier.start(op, changes, names)
    return carrier.result()


class _Carrier:
    def __init__(self, space: Namespace) -> None:
        self._space = space
        self._cpp = CppChanges(space)
        self._edits: list[Edit] = []
        self._left: list[Left] = []
        self._done: list[Operator] = []

    def start(self, op: Operator, changes: Changes, names: Mapping[str, str]) -> None:
        """`op` has the changes already. `names` are those of its `forward` line."""
        backward = _backward_of(self._space, op)
        own = {copied: name for name, copied in names.items()}
        copy = backward.forward.parameters if backward and backward.forward else []
        old = [own.get(each.name.text, each.name.text) for each in copy]
        self._finish(EntryEditor(op), changes, old)
        self._to_gradient(backward, changes.renamed(names))
        for twin in self._space.twins(op.name) if not op.role.is_backward else ():
            if twin is not op and not twin.role.is_backward:
                self._to_args(EntryEditor(twin), changes)

    def result(self) -> Renaming:
        called = {op.name for op in self._done}
        for op in self._space.entries():
            if op.invoke and op.invoke.function.text in called:
                self._leave(op, op.invoke.function, _CALLS)
        edits, left = self._cpp.result(called)
        return Renaming(self._edits + edits, list(dict.fromkeys(self._left + left)))

    def _to_gradient(self, op: Operator | None, changes: Changes) -> None:
        if op is None or op.forward is None or op in self._done or not changes:
            return
        editor = EntryEditor(op)
        editor.change_signature("forward", changes)
        # A gradient's kernel is chosen by its tensors, and new ones would need storage kinds.
        has_kinds = any(each.inputs for each in op.kernels)
        added = [
            each
            for each in changes.added
            if each.is_new
            and each.parameter.type.text not in SELECTORS.values()
            and not (each.parameter.is_input and has_kinds)
        ]
        if any(each.parameter.is_input for each in changes.added):
            self._leave(op, op.word("output"), _NO_GRADIENT)
        for output in op.signature.outputs:
            if output.name.text.removesuffix(GRADIENT) in changes.retyped:
                self._leave(op, output.name, _GRADIENT_TYPE)
        removed = changes.removed + changes.removed_outputs
        removed += [name + GRADIENT for name in changes.removed_outputs]
        gradients = [name + GRADIENT for name in changes.removed]
        if set(gradients) >= set(op.output_names):
            raise UserError(f"{quoted(op.name)} would have no output; remove that entry first")
        self._to_args(editor, Changes(added, removed, changes.retyped, gradients))

    def _to_args(self, editor: EntryEditor, offered: Changes) -> None:
        """Takes those of the changes that concern the entry, and hands them on."""
        op = editor.original
        kept = set(op.argument_names) - set(offered.removed)
        changes = Changes(
            [each for each in offered.added if each.is_new and each.name not in kept],
            [name for name in offered.removed if name in op.argument_names],
            {name: new for name, new in offered.retyped.items() if name in kept},
            [name for name in offered.removed_outputs if name in op.output_names],
        )
        editor.drop_storage_kinds(changes)
        editor.change_signature("args", changes)
        for each in changes.added:
            if each.is_optional:
                editor.make_optional(each.name)
        self._finish(editor, changes, None)
        backward = _backward_of(self._space, op)
        if backward and backward.forward:
            now = editor.op.argument_names
            added = [each._replace(earlier=now[: now.index(each.name)]) for each in changes.added]
            names = names_in_copy(op.signature, backward.forward)
            self._to_gradient(backward, changes._replace(added=added).renamed(names))

    def _finish(self, editor: EntryEditor, changes: Changes, old_names: list[str] | None) -> None:
        """What follows from the new `args`. `old_names` is for the entry that the author edited."""
        op = editor.original
        self._done.append(op)
        gone = {*changes.removed, *changes.removed_outputs} - set(editor.op.argument_names)
        editor.forget(sorted(gone))
        if changes:
            self._follow_in_calls(editor)
            self._follow_in_functions(editor, changes, old_names)
        still_named = {each.text for each in used_words(editor.op)} & gone
        if still_named:
            self._leave(op, None, _NAMED)
        if change := editor.draft.change:
            path, name_span = self._space.locate(op)
            start = name_span.start - op.at_name.span.start
            self._edits.append(Edit(change[0].shifted(start), change[1], path))

    def _follow_in_calls(self, editor: EntryEditor) -> None:
        op, now = editor.original, editor.op
        for call in filter(None, (op.invoke, op.composite)):
            self._leave(op, call.function, _CALLS)
        given = [each.text for each in op.composite.arguments] if op.composite else []
        if now.composite and given == op.argument_names + op.output_names and given:
            words = now.composite.arguments
            span = Span(words[0].span.start, words[-1].span.end)
            editor.rewrite("composite", span, ", ".join(now.argument_names + now.output_names))
        # Paddle has one function for each number of gradients.
        shaper, count = editor.op.word("infer_meta.func"), len(now.output_names)
        is_general = shaper and shaper.text == LIKE_THE_INPUTS.get(len(op.output_names))
        if shaper and is_general and len(editor.passed("infer_meta") or ()) == count:
            editor.rewrite("infer_meta.func", shaper.span, LIKE_THE_INPUTS[count])
        if rule := op.word("infer_meta.spmd_rule"):
            self._leave(op, rule, _CALLS)

    def _follow_in_functions(
        self, editor: EntryEditor, changes: Changes, old_names: list[str] | None
    ) -> None:
        op, cpp = editor.original, self._cpp
        kept = [name for name in editor.op.argument_names if name not in changes.new_names]
        for key, is_kernel in (("infer_meta", False), ("kernel", True)):
            demands = [each for each in demands_of(editor.op) if each.is_kernel == is_kernel]
            listed = editor.passed(key)
            if any(cpp.is_shared(op, each) for each in demands):
                if listed is None and changes.new_names and not cpp.all_fit(demands):
                    editor.pass_only(key, kept)
                    self._leave(op, op.word(f"{key}.func"), SHARED)
            elif listed is not None and (is_kernel or set(listed) >= set(kept)):
                for each in changes.added:
                    if each.is_new:
                        editor.pass_also(key, each)
        for before, after in zip(demands_of(op), demands_of(editor.op), strict=True):
            if old_names is not None or before.signature != after.signature:
                cpp.change(op, before, after, changes, old_names)

    def _leave(self, op: Operator, word: Word | None, reason: str) -> None:
        self._left.append(Left(self._space.locate(op, word), reason))
