"""New entries for the variants that an operator lacks, modelled on an entry that it has."""

from __future__ import annotations

from oplens.engine.edit.repairs import Repairs, mend
from oplens.pytorch.generation import functional_variant, out_variant
from oplens.pytorch.grouping import Group
from oplens.pytorch.keys import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL
from oplens.pytorch.operators import Operator, generated_composite
from oplens.pytorch.profiles import behaviours
from oplens.pytorch.profiles.model import Profile
from oplens.pytorch.repairs.entries import draft_of
from oplens.pytorch.repairs.signatures import free_letters, with_arguments
from oplens_grammar.aten.schema import Kind, Schema, signature_text
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.writing import Value

Entry = dict[str, Value]

_SHARED_KEYS = ("python_module", "category_override", "device_check")
_SHARED_TAGS = ("nondeterministic_seeded", "pointwise", "reduction", "dynamic_output_shape")
STRUCTURED_BACKENDS = "CPU, CUDA"


def add_entry(after: Operator, entry: Entry) -> Repairs:
    name = parse_signature(str(entry["func"])).name.text
    return mend(f"Add {quoted(name)}", draft_of(after).follow_with(entry))


def could_be_structured(group: Group) -> bool:
    return Kind.MUTABLE not in group.by_kind and all(
        not each.is_view
        and not each.schema.tensor_options
        and {result.type for result in each.schema.returns} == {"Tensor"}
        for each in group
    )


def out_entry(
    source: Operator, name: str = "", *, structured: bool = False, as_generated: bool = False
) -> Entry:
    """`as_generated` keeps the argument names that `autogen` gives, for callers that use them."""
    made = out_variant(source.schema, source.profile)
    names = [each.name for each in source.schema.returns if each.base == "Tensor"]
    taken = {None, *(each.name for each in made.inputs)}
    if not as_generated and len(names) == len(made.outs) > 1 and taken.isdisjoint(names):
        outs = [out._replace(name=new) for out, new in zip(made.outs, names, strict=True)]
        returns = outs if len(outs) == len(made.returns) else made.returns
        made = parse_signature(
            with_arguments(made, made.positional, [*made.keywords, *outs], returns)
        )
    schema = parse_signature((name or made.name.text) + made.tail)
    if not structured:
        return _entry(source, schema, {"dispatch": _kernels(source, schema)})
    known = source.profile.structured_keys
    kernels = {
        keys: kernel.replace("_symint", "")
        for keys, kernel in _kernels(source, schema, known).items()
    }
    table = kernels or {STRUCTURED_BACKENDS: schema.cpp_name}
    return _entry(source, schema, {"structured": True, "dispatch": table})


def functional_entry(source: Operator, name: str = "") -> Entry:
    schema = functional_variant(source.schema, source.profile)
    if source.schema.outs:
        overload = source.schema.name.overload
        overload = overload.removesuffix("_out") if overload.endswith("_out") else ""
        names = [each.name for each in source.schema.returns] or [None] * len(schema.returns)
        returns = tuple(a._replace(name=n) for a, n in zip(schema.returns, names, strict=False))
        name = name or source.schema.name.stem + (overload and f".{overload}")
        schema = parse_signature(signature_text(name, schema.positional, schema.keywords, returns))
    return _sibling(source, schema, source.name if source.structured else None, method=False)


def inplace_entry(source: Operator) -> Entry | None:
    """None unless the operator returns one value that could take the place of `self`."""
    schema, self = source.schema, source.schema.self_argument
    if self is None or [each.type for each in schema.returns] != [self.type]:
        return None
    if self.type not in ("Tensor", "Tensor[]") or source.kind is not Kind.FUNCTIONAL:
        return None
    written = self.with_annotation(f"{free_letters(schema)[0]}!")
    positional = tuple(written if each is self else each for each in schema.positional)
    returns = (written._replace(name=None, default=None),) if self.type == "Tensor" else ()
    base, overload = schema.name.base, schema.name.overload
    name = (f"__i{base}__" if schema.name.dunder else f"{base}_") + (overload and f".{overload}")
    made = parse_signature(signature_text(name, positional, schema.keywords, returns))
    return _sibling(source, made, source.text("structured_delegate"), "method" in source.variants)


def copy_entry(view: Operator, stem: str) -> Entry:
    """The copying variant of a view. torchgen generates its kernel."""
    schema = view.schema
    name = stem + (schema.name.overload and f".{schema.name.overload}")
    positional, keywords, returns = (
        tuple(each.with_annotation(None) for each in part)
        for part in (schema.positional, schema.keywords, schema.returns)
    )
    made = parse_signature(signature_text(name, positional, keywords, returns))
    profile = view.profile
    entry: Entry = {
        "func": made.text,
        "variants": "function",
        "dispatch": {generated_composite(profile): copy_kernel(made, profile)},
        "tags": "view_copy",
    }
    if behaviours.AUTOGEN_ON_REQUEST in profile.behaviours:
        entry["autogen"] = out_variant(made, profile).name.text
    return entry


def copy_kernel(schema: Schema, profile: Profile) -> str:
    """The name under which torchgen generates the kernel of a view's copy."""
    is_symint = schema.has_symint and behaviours.VIEW_COPY_KERNEL_NEEDED in profile.behaviours
    overload = schema.name.overload
    return schema.name.stem + (overload and f"_{overload}") + ("_symint" if is_symint else "")


def _sibling(source: Operator, schema: Schema, delegate: str | None, method: bool) -> Entry:
    keys: Entry = {"variants": "function, method" if method else ""}
    if delegate:
        return _entry(source, schema, keys | {"structured_delegate": delegate})
    return _entry(source, schema, keys | {"dispatch": _kernels(source, schema)})


def _entry(source: Operator, schema: Schema, keys: Entry) -> Entry:
    namespace = source.schema.text[: source.schema.name_start]
    entry: Entry = {"func": namespace + schema.text}
    entry |= {key: source.text(key) or "" for key in _SHARED_KEYS} | keys
    tags = [tag for tag in _SHARED_TAGS if tag in source.tags]
    is_list = len(tags) > 1 and behaviours.TAG_LISTS in source.profile.behaviours
    entry["tags"] = tags if is_list else ", ".join(tags)
    return {key: value for key, value in entry.items() if value}


def _kernels(
    source: Operator, schema: Schema, only: frozenset[str] | None = None
) -> dict[str, str]:
    """The source's table, with each kernel named for the new variant."""
    table = {}
    for words, kernel, _ in source.entry.dispatch:
        keys = [EXPLICIT if word.text == NON_FUNCTIONAL else word.text for word in words]
        keys = [key for key in keys if key != IMPLICIT_NESTED and (only is None or key in only)]
        if keys and kernel:
            table[", ".join(keys)] = _renamed(kernel.value, source.schema, schema)
    is_implied = list(table) == [IMPLICIT] and not table[IMPLICIT].endswith("_symint")
    return {} if is_implied else table


def _renamed(kernel: str, old: Schema, new: Schema) -> str:
    name = kernel.removesuffix("_symint")
    suffix = kernel[len(name) :]
    if old.outs:
        name = "".join(name.rsplit("_out", 1))
    elif old.name.inplace:
        name = name.removesuffix("_")
    if new.outs:
        stem = old.name.out_of_place_stem
        name = name.replace(stem, f"{stem}_out", 1) if stem in name else f"{name}_out"
    elif new.name.inplace:
        name += "_"
    elif new.name.has_functional_suffix:
        name += "_functional"
    return name + suffix
