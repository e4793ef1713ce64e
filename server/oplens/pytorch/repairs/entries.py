"""Edits to the keys of an entry."""

from __future__ import annotations

import re
from collections.abc import Collection

from oplens.engine.edit.repairs import Repairs, mend
from oplens.engine.lint.findings import Place, Repair
from oplens.engine.spelling import closest
from oplens.pytorch.keys import KEYS
from oplens.pytorch.operators import Operator
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Node, Scalar, Sequence, string
from oplens_grammar.yaml.writing import Value, inline

_DISPATCH_LINE = re.compile(r"(\w+(?:, *\w+)*)(?:[: ]([\w:]+))?")
_TRUTH = {"1": "True", "0": "False", "y": "True", "n": "False", "yes": "True", "no": "False"}


def draft_of(op: Operator) -> Draft:
    return Draft.of(op.entry.block, op.entry.node)


def with_key(draft: Draft, key: str, value: Value) -> Draft:
    """A new key takes its customary place among the others."""
    order = list(KEYS)
    return draft.set(key, value, after=order[: order.index(key)])


def set_key(op: Operator, key: str, value: str | bool) -> Repairs:
    title = f"{'Set' if key in op.entry.pairs else 'Add'} {quoted(f'{key}: {value}')}"
    return mend(title, with_key(draft_of(op), key, value))


def remove_key(op: Operator, key: str, *, safe: bool = False) -> Repairs:
    return mend(f"Remove {quoted(key)}", draft_of(op).remove(key), safe=safe)


def swap_key(op: Operator, old: str, key: str, value: str | bool) -> Repairs:
    title = f"Change to {quoted(f'{key}: {value}')}"
    return mend(title, with_key(draft_of(op).remove(old), key, value))


def move_key(op: Operator, target: Operator, key: str) -> Repairs:
    if key in target.entry.pairs:
        return ()
    source = draft_of(op)
    title = f"Move {quoted(key)} to {quoted(target.name)}"
    return mend(title, source.remove(key), draft_of(target).copy_pair(source, key))


def with_tag(draft: Draft, tag: str, profile: Profile) -> Draft:
    if behaviours.TAG_LISTS not in profile.behaviours:
        return with_words(draft, "tags", add=[tag])
    tags = draft.node("tags")
    if isinstance(tags, Sequence):
        return draft.append("tags", tag)
    return with_key(
        draft, "tags", [tags.value, tag] if isinstance(tags, Scalar) and tags.value else tag
    )


def add_tag(op: Operator, tag: str) -> Repairs:
    return mend(f"Add the tag `{tag}`", with_tag(draft_of(op), tag, op.profile))


def remove_item(op: Operator, key: str, text: str) -> Repairs:
    """From a list, which may be written as its only item."""
    draft = draft_of(op)
    if draft.failed:
        return ()
    if text in (word.text for word in op.entry.words(key)):
        return remove_word(op, key, text)
    items = [item.value if isinstance(item, Scalar) else None for item in op.entry.items(key)]
    listed = isinstance(draft.node(key), Sequence) and text in items
    edited = draft.remove(key, items.index(text)) if listed else draft.remove(key)
    return mend(f"Remove {quoted(text)}", edited)


def with_words(
    draft: Draft, key: str, add: Collection[str] = (), drop: Collection[str] = ()
) -> Draft:
    """For a string such as `function, method`."""
    value = draft.node(key)
    old = value.value.split(", ") if isinstance(value, Scalar) and value.value else []
    new = ", ".join(dict.fromkeys(word for word in (*old, *add) if word not in drop))
    if not new:
        return draft.remove(key)
    return draft.rewrite(key, new) if old else with_key(draft, key, new)


def remove_word(op: Operator, key: str, word: str) -> Repairs:
    return mend(f"Remove {quoted(word)}", with_words(draft_of(op), key, drop=[word]))


def as_function(draft: Draft) -> Draft:
    variants = draft.node("variants")
    only_method = isinstance(variants, Scalar) and variants.value == "method"
    return draft.rewrite("variants", "function, method") if only_method else draft


def with_kernel(draft: Draft, keys: str, kernel: str) -> Draft:
    if isinstance(draft.node("dispatch"), Mapping):
        return draft.set(keys, kernel, under="dispatch")
    return with_key(draft, "dispatch", {keys: kernel})


def without_kernels(draft: Draft, keys: Collection[str], line: int | None = None) -> Draft:
    """Takes the dispatch keys out of one line of the table, or out of all."""
    table = draft.node("dispatch")
    pairs = list(enumerate(table.pairs)) if isinstance(table, Mapping) else []
    for index, pair in reversed(pairs):
        if isinstance(pair.key, Scalar) and line in (None, index):
            old = [word.strip() for word in pair.key.value.split(",")]
            kept = [word for word in old if word not in keys]
            if not kept:
                draft = draft.remove("dispatch", index)
            elif kept != old:
                draft = draft.splice(pair.key.word.span, ", ".join(kept))
    return draft


def remove_kernel(op: Operator, key: str, line: int | None = None) -> Repairs:
    return mend(f"Remove the {quoted(key)} kernel", without_kernels(draft_of(op), [key], line))


def remove_repeated_kernel(op: Operator, first: Word, line: int) -> Repairs:
    """`line` repeats the key. torchgen takes the later kernel, so the first goes by default."""
    keys, _, pair = op.entry.dispatch[line]
    if first not in keys:
        earlier = next(index for index, each in enumerate(op.entry.dispatch) if first in each.keys)
        keep_this, keep_first = (
            without_kernels(draft_of(op), [first.text], at) for at in (earlier, line)
        )
        return mend("Keep this kernel", keep_this) + mend("Keep the first kernel", keep_first)
    once = ", ".join(dict.fromkeys(word.text for word in keys))
    place = op.at(pair.key.word if isinstance(pair.key, Scalar) else pair.key)
    return (Repair("Remove the repeat", ((place, once),), safe=True),)


def add_kernel(op: Operator, key: str, kernel: str) -> Repairs:
    return mend(f"Add {quoted(f'{key}: {kernel}')}", with_kernel(draft_of(op), key, kernel))


def kernel_name(op: Operator, keys: str) -> str:
    """What the kernel on a line of the dispatch table is customarily called."""
    is_shared = keys.startswith("Composite") or not keys.isidentifier()
    return op.schema.cpp_name + ("" if is_shared else f"_{keys.lower()}")


def dedent(op: Operator, span: Span) -> Repairs:
    """Moves a key from the end of the dispatch table out into the entry."""
    text, node = op.entry.block.text, op.entry.node
    line = line_at(text, span.start)
    if node is None or span.end > line.end or text[line.start : span.start].strip():
        return ()
    indent = " " * (node.start - line_at(text, node.start).start)
    return mend("Mend the indent", draft_of(op).splice(Span(line.start, span.start), indent))


def remove_entry(op: Operator) -> Repairs:
    """Never in bulk: which of two entries is the spare one is for the author to say."""
    block, node = op.entry.block, op.entry.node
    if node is None or not block.text.lstrip(" ").startswith("-"):
        return ()
    rest = block.text[line_at(block.text, len(block.text[: node.end].rstrip())).end :]
    span = Span(0, len(block.text) - len(rest.lstrip("\r\n")))
    return (Repair("Remove this entry", ((Place(block, span), ""),), False, automatic=False),)


def value_repairs(op: Operator, key: str, value: Node) -> Repairs:
    """What a value of the wrong kind was probably meant to be."""
    if key == "structured_delegate" and op.schema.outs and _is_true(value):
        return swap_key(op, key, "structured", True)
    meant = _table(op, value) if key == "dispatch" else _meant(key, value)
    if meant is not None:
        title = f"Change to {quoted(inline(meant).strip('{}'))}"
        return mend(title, draft_of(op).set(key, meant))
    # A scalar that is no spelling of a right value says nothing that could be kept.
    says_nothing = isinstance(value, Scalar) and (
        value.kind != "string" or "boolean" in KEYS[key].kinds
    )
    return remove_key(op, key) if says_nothing and key != "func" else ()


def _meant(key: str, value: Node) -> Value | None:
    kinds, words = KEYS[key].kinds, _words(value)
    if not words:
        return None
    if "boolean" in kinds:
        truth = _TRUTH.get(words[0].lower()) or closest(words[0], ["True", "False"])
        return truth and truth == "True"
    if key == "device_check" and value.kind == "boolean":
        return "ExactSame" if _is_true(value) else "NoCheck"
    if isinstance(value, Scalar):
        if value.kind != "string" or "list" not in kinds:
            return None
        return words if key == "precomputed" else words[0].replace(",", " ").split()
    if "list" in kinds:
        return words
    return ", ".join(words) if len(words) == 1 or key in ("variants", "autogen") else None


def _table(op: Operator, value: Node) -> Value | None:
    """From lines that have a dash too many, or lack a colon, a space or a kernel."""
    table: dict[str, Value] = {}
    for item in value.items if isinstance(value, Sequence) else [value]:
        if isinstance(item, Mapping):
            for pair in item.pairs:
                keys, kernel = string(pair.key), string(pair.value)
                if keys is None or kernel is None:
                    return None
                table[keys.value] = kernel.value
            continue
        text = string(item)
        line = _DISPATCH_LINE.fullmatch(text.value) if text else None
        if line is None or line[1].partition(",")[0] not in op.profile.dispatch_keys:
            return None
        table[line[1]] = line[2] or kernel_name(op, line[1])
    return table or None


def _words(value: Node) -> list[str]:
    if isinstance(value, Scalar):
        return [value.value] if value.kind != "null" else []
    items = value.items if isinstance(value, Sequence) else [pair.key for pair in value.pairs]
    return [item.value for item in items if isinstance(item, Scalar)]


def _is_true(value: Node) -> bool:
    return isinstance(value, Scalar) and value.is_true
