"""Edits to the keys of an entry."""

from __future__ import annotations

from collections.abc import Collection

from oplens.aten.keys import KEYS
from oplens.aten.operators import Operator
from oplens.engine.checks import Place, Repair
from oplens.engine.repairs import Repairs, mend
from oplens_grammar.text import Span, line_at
from oplens_grammar.tokens import Word, quoted
from oplens_grammar.yaml.draft import Draft
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence
from oplens_grammar.yaml.writing import Value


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


def move_key(op: Operator, target: Operator, key: str) -> Repairs:
    if key in target.entry.pairs:
        return ()
    source = draft_of(op)
    title = f"Move {quoted(key)} to {quoted(target.name)}"
    return mend(title, source.remove(key), draft_of(target).copy_pair(source, key))


def with_tag(draft: Draft, tag: str) -> Draft:
    tags = draft.node("tags")
    if isinstance(tags, Sequence):
        return draft.append("tags", tag)
    return with_key(
        draft, "tags", [tags.value, tag] if isinstance(tags, Scalar) and tags.value else tag
    )


def add_tag(op: Operator, tag: str) -> Repairs:
    return mend(f"Add the tag `{tag}`", with_tag(draft_of(op), tag))


def remove_item(op: Operator, key: str, text: str) -> Repairs:
    """From a list, which may be written as its only item."""
    draft = draft_of(op)
    if draft.failed:
        return ()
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
