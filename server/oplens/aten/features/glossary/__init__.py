"""Short explanations of the file's vocabulary. Each is an empty page for an unknown word."""

from oplens.aten.features.glossary.entries import key, tag, value
from oplens.aten.features.glossary.kernels import dispatch_key, dtype, ufunc_key
from oplens.aten.features.glossary.signatures import annotation, default, type_

__all__ = [
    "annotation",
    "default",
    "dispatch_key",
    "dtype",
    "key",
    "tag",
    "type_",
    "ufunc_key",
    "value",
]
