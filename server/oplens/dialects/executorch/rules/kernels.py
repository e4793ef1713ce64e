"""The list under `kernels`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from oplens.dialects.executorch.keys import KERNEL_KEYS, KEYS
from oplens.dialects.executorch.model import MOST_NAMESPACES, Binding
from oplens.engine.edit.repairs import offer
from oplens.engine.lint.findings import Finding, Repair, one_of
from oplens.engine.lint.key_faults import missing_keys, mistyped_keys, unknown_keys
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens_grammar.executorch.kernel_entry import KernelItem
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence, describe

_CPP_NAME = re.compile(r"(?:::)?(?:[^\W\d]\w*::)*[^\W\d]\w*")


@rule("ET010", "malformed-kernels", ERROR, breaks="kernels")
def malformed_kernels(binding: Binding) -> Iterator[Finding]:
    """`kernels` is not a list of mappings.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
          ^^^^^^^
            kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    value = binding.entry.value("kernels")
    repairs: tuple[Repair, ...]
    if isinstance(value, Sequence):
        for item in value.items:
            if not isinstance(item, Mapping):
                message = f"a kernel is a mapping with `kernel_name`, but this is {describe(item)}"
                place = binding.at(item if item.end > item.start else value)
                named = f"{{kernel_name: {binding.entry.block.text[item.start : item.end]}}}"
                edit = (place, named if value.flow else named[1:-1])
                repairs = (Repair("Write it as `kernel_name`", (edit,), False),)
                yield Finding(place, message, (), repairs if item.kind == "string" else ())
    elif value and not (isinstance(value, Scalar) and value.value == ""):
        message = f"`kernels` must be a list, but this is {describe(value)}"
        place = binding.at(binding.entry.pairs["kernels"].key)
        repairs = _as_item(binding, value) if isinstance(value, Mapping) else ()
        yield Finding(place, message, repairs=repairs)


def _as_item(binding: Binding, value: Mapping) -> tuple[Repair, ...]:
    text = binding.entry.block.text
    if "kernel_name" not in value.named:
        return ()
    written = text[value.start : value.end].rstrip()
    lines = [line.removesuffix("\r") for line in written.split("\n")]
    new = f"[{written}]" if value.flow else "- " + "\n  ".join(lines)
    place = binding.at(Span(value.start, value.start + len(written)))
    return (Repair("Make it an item of a list", ((place, new),), True),)


@rule("ET011", "no-kernel-name", ERROR, breaks="kernels")
def no_kernel_name(binding: Binding) -> Iterator[Finding]:
    """An item of `kernels` has no `kernel_name`, or one that is not a string.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - arg_meta: null
              ^^^^^^^^
            - kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow
    """
    block, kernels = binding.entry.block, binding.entry.kernels
    for item, following in zip(kernels, [*kernels[1:], None], strict=False):
        for fault in mistyped_keys(KERNEL_KEYS, block, item.node):
            yield fault.finding
        for fault in missing_keys(KERNEL_KEYS, block, item.node):
            yield fault.finding._replace(repairs=fault.finding.repairs or _join(binding, following))


def _join(binding: Binding, following: KernelItem | None) -> tuple[Repair, ...]:
    """Takes the `-` from the next item, where that holds only the missing name."""
    if following is None or following.node.flow or list(following.node.named) != ["kernel_name"]:
        return ()
    text, start = binding.entry.block.text, following.node.start
    dash = text.rfind("-", line_at(text, start).start, start)
    edit = (binding.at(Span(dash, dash + 1)), " ")
    return (Repair("Join it with the next item", (edit,), False),) if dash >= 0 else ()


@rule("ET012", "kernel-nested-too-deeply", ERROR)
def kernel_nested_too_deeply(binding: Binding) -> Iterator[Finding]:
    """A kernel's name has more than three namespaces.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::dsp::fast::v2::glow
                           ^^^^^^^^^^^^^^^^^^^^^^^^^

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::dsp::fast::glow
    """
    entry = binding.entry
    for name in (*(item.name for item in entry.kernels), *(each.kernel for each in entry.dispatch)):
        if name and (depth := name.value.count("::")) > MOST_NAMESPACES:
            message = f"a kernel can be in at most {MOST_NAMESPACES} namespaces, not {depth}"
            repairs: tuple[Repair, ...] = ()
            if (at := name.value.rfind("native::")) > 0 and name.value[at - 1] == ":":
                message += "; the generator adds `native` itself"
                edit = (binding.at(name.locate(Span(at, at + len("native::")))), "")
                repairs = (Repair("Remove `native::`", (edit,), False),)
            yield Finding(binding.at(name.word), message, repairs=repairs)


@rule("ET013", "kernel-name-not-cpp", WARNING)
def kernel_name_not_cpp(binding: Binding) -> Iterator[Finding]:
    """`kernel_name` is not a C++ name, so the generated code does not compile.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp.glow
                           ^^^^^^^^^

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow
    """
    for name in (item.name for item in binding.entry.kernels):
        if name and not _CPP_NAME.fullmatch(name.value):
            yield Finding(binding.at(name), f"{quoted(name.value)} is not a C++ name")


@rule("ET014", "ignored-kernel-key", WARNING)
def ignored_kernel_key(binding: Binding) -> Iterator[Finding]:
    """An item of `kernels` has a key other than `kernel_name` and `arg_meta`.

    The generator ignores it. A misspelt `arg_meta` makes the kernel a catch-all.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - arg_mtea: null
              ^^^^^^^^
              kernel_name: lamp::glow

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow
    """
    advice = f"only {one_of(KERNEL_KEYS, 'and')} are read"
    for fault in unknown_keys(KEYS, binding.entry.block, binding.entry.node, advice):
        if fault.section.path:
            yield fault.finding


@rule("ET015", "unregistered-operator", WARNING, needs="keys kernels op")
def unregistered_operator(binding: Binding) -> Iterator[Finding]:
    """An entry has no `kernels`, in a file where another has.

    The generator then reads neither `dispatch` nor a default name, and leaves the operator
    unregistered. A model that calls it fails to load.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow

        - func: lamp::shimmer(Tensor self) -> Tensor
                      ^^^^^^^
          dispatch:
            CPU: lamp::shimmer

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::glow

        - func: lamp::shimmer(Tensor self) -> Tensor
          kernels:
            - kernel_name: lamp::shimmer
    """
    entry = binding.entry
    if not binding.setting.uses_kernels or entry.kernels:
        return
    message = f"{quoted(entry.name)} is never registered, as it has no kernel under `kernels`"
    names = {line.kernel.value for line in entry.dispatch if line.kernel}
    draft = binding.draft
    if names:
        message += "; `dispatch` is ignored once any entry of the file has `kernels`"
        draft = draft.remove("dispatch")
    elif binding.schema:
        names = {binding.schema.cpp_name}
    name = names.pop() if len(names) == 1 else ""
    if not _CPP_NAME.fullmatch(name) or "kernels" in entry.pairs:
        yield Finding(binding.at_name, message)
        return
    title = f"Bind the kernel {quoted(name)}"
    yield Finding(binding.at_name, message, repairs=offer(title, _with_kernel(draft, name)))


def _with_kernel(draft: Draft, name: str) -> Draft:
    draft = draft.set("kernels", "KERNEL")
    entry, value = draft.entry, draft.node("kernels")
    if entry is None or value is None:
        return draft
    if entry.flow:
        return draft.splice(value.span, f'[{{arg_meta: null, kernel_name: "{name}"}}]')
    key = entry.named["kernels"].key
    indent = " " * (key.start - line_at(draft.text, key.start).start + 2)
    lines = f":\n{indent}- arg_meta: null\n{indent}  kernel_name: {name}"
    return draft.splice(Span(key.end, value.end), lines)


@rule("ET016", "competing-dispatch-kernels", WARNING)
def competing_dispatch_kernels(binding: Binding) -> Iterator[Finding]:
    """`dispatch` names several kernels, of which only one is registered.

    ExecuTorch has no dispatch keys.

    Bad:
        - func: lamp::glow(Tensor self) -> Tensor
          dispatch:
          ^^^^^^^^
            CPU: glow_cpu
            CUDA: glow_cuda

    Good:
        - func: lamp::glow(Tensor self) -> Tensor
          dispatch:
            CPU: glow_cpu
    """
    names = {line.kernel.value for line in binding.entry.dispatch if line.kernel}
    if len(names) > 1 and not binding.setting.uses_kernels:
        message = "ExecuTorch has no dispatch keys, and registers only one of these kernels"
        yield Finding(binding.at(binding.entry.pairs["dispatch"].key), message)
