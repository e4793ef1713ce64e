"""The plain values of an entry, and tags."""

from __future__ import annotations

from oplens.engine.ide.pages import Page, Prose
from oplens.pytorch.ide.file import NativeFile
from oplens_grammar.tokens import quoted

_VALUES = {
    "variants": {
        "function": "Generates a free function: `at::name(self, …)` in C++.",
        "method": "Generates a method: `self.name(…)`. It needs a positional `Tensor self`.",
    },
    "device_check": {
        "NoCheck": "The wrapper does not compare devices. Usual where `TensorIterator` does, or "
        "where tensors may be on different devices.",
        "ExactSame": "The wrapper of a GPU kernel refuses positional and out tensors that are on "
        "different devices. This is the default.",
    },
    "category_override": {
        "factory": "Python treats it as a factory, even if it takes a tensor.",
        "like": "Python treats it as a `*_like` factory, whose options default to the input's.",
        "new": "Python treats it as a `new_*` factory, whose options default to those of `self`.",
        "dummy": "Python does not treat it as a factory, and adds no tensor options.",
    },
    "structured_inherits": {
        "TensorIteratorBase": "`meta` builds a `TensorIterator`, which broadcasts and promotes "
        "the inputs, and `impl` runs it. Usual for pointwise operators.",
    },
}
_FLAGS = {
    "structured": ("The kernels are split into `meta` and `impl`.", "The kernels are plain."),
    "device_guard": (
        "The arguments' device is current while a GPU kernel runs.",
        "The current device is left alone.",
    ),
    "manual_cpp_binding": ("The C++ API is written by hand.", "The C++ API is generated."),
    "manual_kernel_registration": (
        "Kernels are registered by hand.",
        "Generated code registers the kernels.",
    ),
    "use_const_ref_for_mutable_tensors": (
        "A tensor that is written to is a `const Tensor &`.",
        "A tensor that is written to is a `Tensor &`.",
    ),
}


def value(key: str, text: str) -> Page:
    if key in _FLAGS and text.lower() in ("true", "yes", "on", "false", "no", "off"):
        is_true = text.lower() in ("true", "yes", "on")
        note = " This is the default." if is_true == (key == "device_guard") else ""
        return (Prose(_FLAGS[key][not is_true] + note),)
    if key == "python_module" and text.isidentifier():
        return (Prose(f"Binds the function in {quoted(f'torch._C._{text}')}, not in `torch`."),)
    known = _VALUES.get(key, {}).get(text)
    return (Prose(known),) if known else ()


def tag(file: NativeFile, name: str) -> Page:
    if file.tags is None:
        if name not in file.analysis.context.tags:
            return ()
        release = f"PyTorch {file.profile.version}".rstrip()
        where = "Its description is in `tags.yaml`, and none was found for this file."
        return (Prose(f"A tag of {release}. {where}"),)
    declared = file.tags[1].families.get(name) if name else None
    if declared is None:
        return ()
    text = declared[0].description or "`tags.yaml` gives this tag no description."
    return tuple(Prose(" ".join(part.split())) for part in text.split("\n\n") if part.strip())
