"""Edits to one signature.

Each draws its words first, so the same random state makes the same edit in every member of a
family. An edit with nothing to work on does nothing.
"""

import re
from random import Random

from tests.oracle import vocabulary as words
from tests.oracle.signature import Item, Signature


def _some(rng: Random, items: list[Item]) -> Item:
    """One of the items, or a throwaway if there is none."""
    items = [item for item in items if item.type != "*"] or [Item("")]
    return items[int(rng.random() * len(items))]


def _type(rng: Random) -> str:
    base = rng.choice(words.WRONG_TYPES if rng.random() < 0.05 else words.BASE_TYPES)
    return base + (_suffix(rng) if rng.random() < 0.55 else "")


def _suffix(rng: Random) -> str:
    return rng.choice(words.ODD_SUFFIXES if rng.random() < 0.1 else words.TYPE_SUFFIXES)


def _annotation(rng: Random) -> str:
    return rng.choice(words.ODD_ANNOTATIONS if rng.random() < 0.15 else words.ANNOTATIONS)


def _insert(rng: Random, signature: Signature, item: Item) -> None:
    inputs = signature.inputs
    place = rng.choice([1.0, 1.0, rng.random()])
    inputs.insert(round(place * len(inputs)), item)


def _add_keywords(signature: Signature, items: list[Item]) -> None:
    star = [] if Item("*") in signature.inputs else [Item("*")]
    signature.inputs += star + items


def retype_argument(rng: Random, signature: Signature) -> None:
    new_type, keep_default = _type(rng), rng.random() < 0.5
    item = _some(rng, signature.inputs[1:] if rng.random() < 0.7 else signature.inputs)
    item.type = new_type
    if not keep_default:
        item.default = None


def wrap_type(rng: Random, signature: Signature) -> None:
    suffix = rng.choice(["", _suffix(rng), _suffix(rng)])
    item = _some(rng, signature.inputs)
    item.type = re.sub(r"[?\[].*", "", item.type) + suffix


def toggle_symint(rng: Random, signature: Signature) -> None:
    for item in signature.inputs:
        item.type = re.sub(
            r"^(int|SymInt)", lambda m: "SymInt" if m[0] == "int" else "int", item.type
        )


def set_default(rng: Random, signature: Signature) -> None:
    default = rng.choice([*words.DEFAULTS, *[None] * 6])
    _some(rng, signature.inputs).default = default


def rename_argument(rng: Random, signature: Signature) -> None:
    name = rng.choice(words.ARGUMENT_NAMES)
    _some(rng, signature.inputs).name = name


def repeat_name(rng: Random, signature: Signature) -> None:
    _some(rng, signature.inputs).name = _some(rng, signature.inputs + signature.outs).name


def annotate_argument(rng: Random, signature: Signature) -> None:
    annotation = rng.choice(["", *[_annotation(rng)] * 5])
    tensors = [item for item in signature.inputs if "Tensor" in item.type]
    _some(rng, tensors if rng.random() < 0.9 else signature.inputs).annotation = annotation


def change_alias(rng: Random, signature: Signature) -> None:
    """Keep an argument and the return that aliases it in step."""
    annotation = rng.choice(["", *[_annotation(rng)] * 5])
    items = signature.inputs + signature.outs + signature.returns
    old = _some(rng, [item for item in items if item.annotation]).annotation
    chosen = [item for item in items if item.annotation == old]
    for item in chosen if old else signature.inputs[:1] + signature.returns[:1]:
        item.annotation = annotation


def add_usual_argument(rng: Random, signature: Signature) -> None:
    item = Item.parse(rng.choice(words.ARGUMENTS))
    if rng.random() < 0.25:
        _add_keywords(signature, [item])
    else:
        _insert(rng, signature, item)


def add_random_argument(rng: Random, signature: Signature) -> None:
    name = rng.choice(words.ARGUMENT_NAMES) if rng.random() < 0.2 else "glow"
    default = rng.choice(words.DEFAULTS) if rng.random() < 0.4 else None
    _insert(rng, signature, Item(_type(rng), name, default=default))


def remove_argument(rng: Random, signature: Signature) -> None:
    doomed = _some(rng, signature.inputs)
    signature.inputs = [item for item in signature.inputs if item is not doomed]
    if signature.inputs[-1:] == [Item("*")]:
        signature.inputs.pop()


def swap_arguments(rng: Random, signature: Signature) -> None:
    first, second = _some(rng, signature.inputs), _some(rng, signature.inputs)
    swapped = {id(first): second, id(second): first}
    signature.inputs = [swapped.get(id(item), item) for item in signature.inputs]


def move_star(rng: Random, signature: Signature) -> None:
    signature.inputs = [item for item in signature.inputs if item.type != "*"]
    if rng.random() < 0.8:
        signature.inputs.insert(int(rng.random() * len(signature.inputs)), Item("*"))


def add_tensor_options(rng: Random, signature: Signature) -> None:
    items = [Item.parse(text) for text in words.TENSOR_OPTIONS]
    for item in items:
        if rng.random() < 0.9:
            item.type += "?"
        item.default = rng.choices(["None", None, rng.choice(words.DEFAULTS)], [12, 2, 1])[0]
    if rng.random() < 0.15:
        del items[rng.randrange(4)]
    if rng.random() < 0.3:
        items.append(Item.parse(rng.choice(["MemoryFormat? memory_format=None", *words.ARGUMENTS])))
    if rng.random() < 0.2 or not (signature.outs or signature.name.endswith("_")):
        _add_keywords(signature, items)


def edit_out(rng: Random, signature: Signature) -> None:
    item = _some(rng, signature.outs)
    match rng.randrange(7):
        case 0 | 1:
            item.name = rng.choice(words.ARGUMENT_NAMES)
        case 2:
            item.default = rng.choice(words.DEFAULTS)
        case 3:
            item.type = rng.choice(["Tensor[]", "Tensor?", "Tensor"])
            if signature.outs and rng.random() < 0.7:
                signature.returns = []
        case 4:
            item.annotation = _annotation(rng)
        case 5:
            signature.outs.reverse()
        case _ if signature.outs:
            extras = ["Tensor(z!) _scratch_space", "Tensor(z!) glow", "int glow"]
            signature.outs.append(Item.parse(rng.choice(extras)))


def add_result(rng: Random, signature: Signature) -> None:
    """One more tensor result, in the form that this kind of overload needs."""
    annotation = "y!" if signature.outs else ""
    signature.returns.append(Item("Tensor", rng.choice(["", "", "glow"]), annotation))
    if signature.outs:
        signature.outs.append(Item("Tensor", "glow", annotation))


def replace_returns(rng: Random, signature: Signature) -> None:
    count = rng.choice([0, 1, 1, 1, 2, 2, 3, 6])
    signature.returns = [Item.parse(rng.choice(words.RETURNS)) for _ in range(count)]


def retype_return(rng: Random, signature: Signature) -> None:
    new_type = _type(rng)
    _some(rng, signature.returns).type = new_type


def annotate_return(rng: Random, signature: Signature) -> None:
    annotation = rng.choice(["", _annotation(rng), _annotation(rng)])
    _some(rng, signature.returns).annotation = annotation


def name_return(rng: Random, signature: Signature) -> None:
    name = rng.choice([*words.ARGUMENT_NAMES, *[""] * 10, "a=1"])
    for item in signature.returns if rng.random() < 0.3 else [_some(rng, signature.returns)]:
        item.name = name


def rename_operator(rng: Random, signature: Signature) -> None:
    name = rng.choice(words.OPERATOR_NAMES)
    if rng.random() < 0.8:
        name = signature.name.replace(signature.root, name.removesuffix("_"), 1)
    signature.name = name


def affix_name(rng: Random, signature: Signature) -> None:
    root = signature.root
    match rng.randrange(7):
        case 0 | 1:
            signature.name = rng.choice(words.NAME_PREFIXES) + signature.name
        case 2 | 3:
            signature.name = signature.name.replace(root, root + rng.choice(words.NAME_SUFFIXES), 1)
        case 4:
            signature.name += rng.choice(words.NAME_SUFFIXES)
        case 5:
            signature.name = root
        case _:
            mark = "i" if signature.name.endswith("_") else ""
            signature.name = f"__{mark}{root}__"


def rename_overload(rng: Random, signature: Signature) -> None:
    overload = rng.choice(words.OVERLOADS)
    keep_apart = signature.outs and rng.random() < 0.7
    signature.overload = f"{overload}_out" if keep_apart else overload


WEIGHTS = {
    retype_argument: 10,
    wrap_type: 8,
    toggle_symint: 5,
    set_default: 7,
    rename_argument: 6,
    repeat_name: 2,
    annotate_argument: 4,
    change_alias: 4,
    add_usual_argument: 8,
    add_random_argument: 16,
    remove_argument: 3,
    swap_arguments: 2,
    move_star: 2,
    add_tensor_options: 6,
    edit_out: 5,
    add_result: 2,
    replace_returns: 4,
    retype_return: 5,
    annotate_return: 2,
    name_return: 4,
    rename_operator: 7,
    affix_name: 5,
    rename_overload: 2,
}
