"""A release's native_functions.yaml, cut into operator families that are valid on their own."""

import functools
import re
from collections import defaultdict
from dataclasses import dataclass

from tests.oracle.signature import Signature
from tests.oracle.wheels import packaged_text

_TENSOR_OPTIONS = re.compile(r"\S+ dtype, \S+ layout, \S+ device, \S+ pin_memory(, )?")

# What a family's text holds if it takes one of the generators' less travelled paths.
TRAITS = {
    "structured": r"structured: True",
    "precomputed": r"precomputed:",
    "ufunc": r"ufunc_inner_loop:",
    "view": r"-> Tensor\(a\)",
    "view with copy": r"view_copy",
    "list view": r"-> \*",
    "in-place view": r"inplace_view",
    "factory": r"pin_memory",
    "foreach": r"func: _foreach",
    "mutable": r"func: [^*\n]*, Tensor\(\w!",
    "autogen": r"autogen:",
    "several outs": r"\*, .*\(a!\).*\(b!\)",
    "symint": r"_symint",
    "random": r"Generator",
    "manual": r"manual_|cpp_no_default_args|use_const_ref|category_override",
    "dunder": r"func: __",
}


@dataclass(frozen=True)
class Family:
    name: str
    entries: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.entries)


@functools.cache
def families(version: str) -> tuple[Family, ...]:
    """Every operator of the release, with the entries that it cannot do without."""
    entries = _entries(packaged_text(version, "native_functions.yaml"))
    signatures = [Signature.parse(re.match(r"- func: +(.*)", entry)[1]) for entry in entries]
    groups = defaultdict(list)
    by_name = defaultdict(list)
    by_full_name = {}
    for index, signature in enumerate(signatures):
        groups[_pairing_key(signature)].append(index)
        by_name[signature.name].append(index)
        by_full_name[signature.full_name] = index

    def needs(index: int) -> list[int]:
        signature = signatures[index]
        needed = list(groups[_pairing_key(signature)])
        if delegate := re.search(r"structured_delegate: (\S+)", entries[index]):
            needed.append(by_full_name[delegate[1]])
        plain_form = by_name.get(signature.name.removesuffix("_"), [])
        if "inplace_view" in entries[index] and not set(plain_form) & set(needed):
            needed += plain_form[:1]
        return needed

    found = {}
    for group in groups.values():
        members = list(group)
        for index in members:
            members += [other for other in dict.fromkeys(needs(index)) if other not in members]
        texts = tuple(entries[index] for index in sorted(members))
        found.setdefault(texts, Family(signatures[group[0]].full_name, texts))
    return tuple(found.values())


@functools.cache
def families_by_trait(version: str) -> dict[str, list[Family]]:
    return {
        trait: [family for family in families(version) if re.search(pattern, family.text)]
        for trait, pattern in TRAITS.items()
    }


def _entries(text: str) -> list[str]:
    lines = (re.sub(r"(^|\s)#.*", "", line).rstrip() for line in text.splitlines())
    bare = "".join(f"{line}\n" for line in lines if line)
    return re.split(r"(?m)^(?=- func:)", bare)[1:]


def _pairing_key(signature: Signature) -> tuple[str, str]:
    inputs = ", ".join(f"{item.type} {item.name}" for item in signature.inputs if item.name)
    root = re.sub(r"_scatter$", "_inverse", signature.root)
    return root, _TENSOR_OPTIONS.sub("", inputs).rstrip(", ")
