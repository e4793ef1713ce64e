"""Prints what the real torchgen declares and registers for each operator, as JSON.

Run as `python declared.py TORCHGEN_DIR NATIVE_FUNCTIONS TAGS`.
"""

import dataclasses
import json
import re
import sys
from collections import defaultdict

sys.path.insert(0, sys.argv[1])

from torchgen import dest, gen
from torchgen.api import types, ufunc
from torchgen.context import native_function_manager
from torchgen.model import NativeFunctionsGroup, Variant, dispatch_keys
from torchgen.selective_build.selector import SelectiveBuilder
from torchgen.utils import Target


def public(function, variant):
    if variant not in function.variants:
        return []
    method = variant is Variant.method
    with native_function_manager(function):
        group = types.CppSignatureGroup.from_native_function(
            function, method=method, fallback_binding=function.manual_cpp_binding
        )
        signatures = (getattr(group, each.name) for each in dataclasses.fields(group)[1:])
        return [each.decl() + (" const" if method else "") for each in signatures if each]


def namespace_of(kernel):
    return getattr(kernel, "cpp_namespace", "at::native")


def member(struct, namespace, pattern):
    name = re.search(r"structured_\w+", struct)[0]
    return [f"{namespace}::{name}", re.search(pattern, struct)[0]]


def kernels(group, index):
    """Each operator that has a kernel, with that kernel's scope and declaration."""
    texts = dest.compute_native_function_declaration(group, index)
    functions = list(group.functions()) if isinstance(group, NativeFunctionsGroup) else [group]
    if texts and texts[0].startswith("struct"):
        namespace = namespace_of(index.get_kernel(group))
        yield group.out, member(texts[0], namespace, r"void impl\(.*\)")
        return
    for function, text in zip(filter(index.has_kernel, functions), texts, strict=True):
        namespace = namespace_of(index.get_kernel(function))
        yield function, [namespace, text.removeprefix("TORCH_API ").removesuffix(";")]


def registrar(index):
    known = {
        "backend_index": index,
        "target": Target.REGISTRATION,
        "selector": SelectiveBuilder.get_nop_selector(),
        "symint": True,
    }
    fields = dataclasses.fields(dest.RegisterDispatchKey)
    return dest.RegisterDispatchKey(**{each.name: known.get(each.name) for each in fields})


def main():
    parsed = gen.parse_native_yaml(sys.argv[2], sys.argv[3])
    found = defaultdict(lambda: {"kernels": {}, "registered": [], "meta": None, "loop": None})
    for function in parsed.native_functions:
        found[str(function.func.name)] |= {
            "functions": public(function, Variant.function),
            "methods": public(function, Variant.method),
        }
    groups = gen.get_grouped_native_functions(parsed.native_functions)
    for key in sorted(set(dispatch_keys), key=str):
        index = parsed.backend_indices[key]
        register = registrar(index)
        for group in groups:
            for function, kernel in kernels(group, index):
                found[str(function.func.name)]["kernels"][str(key)] = kernel
            for name in re.findall(r'm\.impl\("([^"]+)"', "".join(register(group))):
                found[name]["registered"].append(str(key))
    for group in groups:
        if isinstance(group, NativeFunctionsGroup) and group.structured:
            out = found[str(group.out.func.name)]
            struct = gen.compute_meta_function_declaration(group)
            out["meta"] = member(struct, "at::meta", r"\w+ meta\(.*\)")
            if group.out.ufunc_inner_loop:
                element = types.BaseCType(types.BaseCppType("", "T"))
                out["loop"] = [a.decl() for a in ufunc.ufunc_arguments(group, compute_t=element)]
    json.dump(found, sys.stdout)


main()
