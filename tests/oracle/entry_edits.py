"""Edits to the keys of entries, and to the list of entries."""

import copy
import re
from random import Random

from tests.oracle import vocabulary as words
from tests.oracle.draft import Draft, Entry
from tests.oracle.signature import Item, Signature


def _put_line(rng: Random, lines: list[str], line: str) -> None:
    """Insert the line somewhere, or let it replace another."""
    index = rng.randint(0, len(lines))
    lines[index : index + rng.randrange(2)] = [line]


def _related_name(rng: Random, draft: Draft) -> str:
    signature = rng.choice(draft.entries).signature
    if not signature or rng.random() < 0.1:
        return rng.choice(["glow.out", "aten::glow.out", "glow_out", ".out", "glow."])
    suffix = rng.choice(["", "", "", "_", "_functional", "_copy"])
    overload = rng.choice(["", "out", "out", signature.overload, f"{signature.overload}_out"])
    return rng.choice([signature.full_name, f"{signature.root}{suffix}.{overload}".rstrip(".")])


def _out_overload(signature: Signature) -> str:
    return f"{signature.overload}_out" if signature.overload else "out"


def _as_out(signature: Signature) -> Signature:
    outs = [
        Item(item.type, f"out{index or ''}", f"{chr(ord('p') + index)}!")
        for index, item in enumerate(signature.returns[:9])
    ]
    returns = [Item(out.type, "", out.annotation) for out in outs if out.type == "Tensor"]
    return Signature(signature.name, _out_overload(signature), signature.inputs, outs, returns)


def set_key(rng: Random, draft: Draft) -> None:
    key = rng.choice(["variants", *words.KEY_VALUES])
    value = rng.choice(words.KEY_VALUES[key])
    for entry in draft.entries if rng.random() < 0.2 else [rng.choice(draft.entries)]:
        entry.fields[key] = value


def set_odd_value(rng: Random, draft: Draft) -> None:
    key = rng.choice(words.KEYS)
    draft.pick(rng, key).fields[key] = rng.choice(words.ODD_VALUES)


def add_unknown_key(rng: Random, draft: Draft) -> None:
    draft.pick(rng).fields[rng.choice(words.UNKNOWN_KEYS)] = rng.choice(words.ODD_VALUES)


def remove_key(rng: Random, draft: Draft) -> None:
    keys = [key for entry in draft.entries for key in entry.fields if key != "func"]
    key = rng.choice(keys) if keys and rng.random() < 0.95 else "func"
    for entry in draft.entries if rng.random() < 0.3 else [draft.pick(rng, key)]:
        entry.fields.pop(key, None)


def move_key(rng: Random, draft: Draft) -> None:
    source, target = rng.choice(draft.entries), rng.choice(draft.entries)
    if keys := list(source.fields)[1:]:
        key = rng.choice(keys)
        target.fields[key] = copy.copy(source.fields[key])
        if rng.random() < 0.5:
            del source.fields[key]


def shuffle_keys(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng)
    entry.fields = dict(rng.sample(list(entry.fields.items()), len(entry.fields)))


def edit_dispatch(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng, "dispatch")
    pools = [words.DISPATCH_KEYS, words.COMPOSITE_KEYS, words.WRONG_DISPATCH_KEYS]
    keys = [rng.choice(pool) for pool in rng.choices(pools, [6, 4, 1], k=rng.choice([1, 1, 1, 2]))]
    own_name = entry.signature.name if entry.signature else "glow"
    kernels = [words.KERNELS, [own_name, f"{own_name}_out", f"{own_name}_symint"], words.ODD_VALUES]
    kernel = rng.choice(rng.choices(kernels, [10, 5, 1])[0])
    lines = entry.block("dispatch")
    if rng.random() < 0.25:
        lines.clear()
    _put_line(rng, lines, f"{rng.choice([', ', ', ', ',', ' , ']).join(keys)}: {kernel}")


def edit_kernel(rng: Random, draft: Draft) -> None:
    lines = draft.pick(rng, "dispatch").fields.get("dispatch")
    if not lines or isinstance(lines, str):
        return
    index = rng.randrange(len(lines))
    keys, _, kernel = lines[index].partition(": ")
    toggled = kernel.replace("_symint", "") if "_symint" in kernel else f"{kernel}_symint"
    kernel = rng.choice([toggled, toggled, f"ns::{kernel}", rng.choice(words.KERNELS), None])
    lines[index : index + 1] = [f"{keys}: {kernel}"] if kernel else []


def edit_tags(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng, rng.choice(["tags", "func"]))
    tags = [tag for tag in re.findall(r"\w+", entry.scalar("tags")) if rng.random() < 0.7]
    tags.append(rng.choice(words.TAGS))
    flow, bare = f"[{', '.join(tags)}]", ", ".join(tags)
    entry.fields["tags"] = rng.choice([flow, flow, flow, bare, [f"- {tag}" for tag in tags]])


def edit_autogen(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng, "autogen")
    names = [name for name in entry.scalar("autogen").split(", ") if name and rng.random() < 0.7]
    names.append(_related_name(rng, draft))
    rng.shuffle(names)
    entry.fields["autogen"] = rng.choice([", ", ", ", ", ", ","]).join(names)


def generate_out(rng: Random, draft: Draft) -> None:
    """Have torchgen generate the out overload, in place of one that is written."""
    for entry, signature in draft.signed():
        if signature.outs and len(draft.entries) > 1:
            draft.entries.remove(entry)
        entry.fields.pop("structured_delegate", None)
    entry = draft.pick(rng, "autogen")
    if signature := entry.signature:
        entry.fields["autogen"] = f"{signature.name.removesuffix('_')}.{_out_overload(signature)}"
        entry.fields.setdefault("dispatch", ["CPU: glow"])


def edit_delegate(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng, "structured_delegate")
    entry.fields["structured_delegate"] = _related_name(rng, draft)


def port_to_structured(rng: Random, draft: Draft) -> None:
    signed = draft.signed()
    if not signed:
        return
    if not any(signature.outs for _, signature in signed):
        draft.entries.append(Entry({"func": str(_as_out(signed[0][1]))}))
        signed = draft.signed()
    target = next((each for _, each in signed if each.outs), signed[-1][1]).full_name
    for entry, signature in signed:
        for key in ("dispatch", "autogen", "device_guard"):
            if rng.random() < 0.95:
                entry.fields.pop(key, None)
        if signature.outs:
            entry.fields["structured"] = "True"
            entry.fields.setdefault("dispatch", ["CPU, CUDA: glow_out"])
        elif rng.random() < 0.95:
            entry.fields["structured_delegate"] = target


def _structured_entry(rng: Random, draft: Draft) -> Entry:
    if rng.random() < 0.9 and not any("structured" in entry.fields for entry in draft.entries):
        port_to_structured(rng, draft)
    return draft.pick(rng, "structured")


def edit_precomputed(rng: Random, draft: Draft) -> None:
    entry = _structured_entry(rng, draft)
    line = rng.choice(words.PRECOMPUTED)
    if entry.signature and entry.signature.inputs and rng.random() < 0.6:
        line = re.sub(r"^dim\b", lambda _: rng.choice(entry.signature.inputs).name, line)
    _put_line(rng, entry.block("precomputed"), f"- {line}")


def edit_ufunc(rng: Random, draft: Draft) -> None:
    entry = _structured_entry(rng, draft)
    loop = rng.choice(words.UFUNC_LOOPS[:5] if rng.random() < 0.6 else words.UFUNC_LOOPS)
    if rng.random() < 0.8:
        entry.fields.pop("dispatch", None)
    if rng.random() < 0.25:
        entry.fields["ufunc_inner_loop"] = loop
    else:
        _put_line(rng, entry.block("ufunc_inner_loop"), f"{rng.choice(words.UFUNC_KEYS)}: {loop}")


def edit_no_default_args(rng: Random, draft: Draft) -> None:
    entry = draft.pick(rng, "cpp_no_default_args")
    inputs = entry.signature.inputs if entry.signature else []
    names = [item.name for item in inputs if item.default or rng.random() < 0.1] or ["options"]
    entry.fields["cpp_no_default_args"] = str(rng.sample(names, rng.randint(1, len(names))))


def add_sibling(rng: Random, draft: Draft) -> None:
    """Add another form of an operator: out, in-place, view, copy or a mere overload."""
    signature = draft.pick(rng).signature
    if not signature or not signature.inputs:
        return
    fields = {}
    form = rng.choice(["out", "in-place", "view", "copy", "overload", "functional"])
    if form == "out":
        signature = _as_out(signature)
    elif form == "overload":
        signature.overload = "glow"
    else:
        forms = {"in-place": ("_", "a!"), "view": ("", "a"), "copy": ("_copy", "")}
        suffix, annotation = forms.get(form, ("_functional", ""))
        signature.name, signature.outs = signature.root + suffix, []
        for item in signature.inputs[:1] + signature.returns[:1]:
            item.annotation = annotation
        if form in ("in-place", "copy") and rng.random() < 0.5:
            fields["tags"] = "view_copy" if form == "copy" else "inplace_view"
    if rng.random() < 0.6:
        fields["dispatch"] = [f"{rng.choice(['CPU', *words.COMPOSITE_KEYS])}: glow"]
    draft.entries.append(Entry({"func": str(signature), **fields}))


def delete_entry(rng: Random, draft: Draft) -> None:
    if len(draft.entries) > 1:
        draft.entries.remove(rng.choice(draft.entries))


def duplicate_entry(rng: Random, draft: Draft) -> None:
    draft.entries.append(copy.deepcopy(rng.choice(draft.entries)))


def shuffle_entries(rng: Random, draft: Draft) -> None:
    rng.shuffle(draft.entries)


WEIGHTS = {
    set_key: 12,
    set_odd_value: 7,
    add_unknown_key: 1,
    remove_key: 8,
    move_key: 3,
    shuffle_keys: 1,
    edit_dispatch: 12,
    edit_kernel: 7,
    edit_tags: 7,
    edit_autogen: 4,
    generate_out: 4,
    edit_delegate: 2,
    port_to_structured: 6,
    edit_precomputed: 5,
    edit_ufunc: 5,
    edit_no_default_args: 3,
    add_sibling: 8,
    delete_entry: 5,
    duplicate_entry: 1,
    shuffle_entries: 1,
}
