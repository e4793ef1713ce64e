"""Short explanations of the file's vocabulary. Each is an empty page for an unknown word."""

from oplens.pytorch.ide.glossary.entries import tag, value
from oplens.pytorch.ide.glossary.kernels import dispatch_key, dtype, ufunc_key
from oplens.pytorch.ide.glossary.signatures import annotation, default, type_

__all__ = [
    "annotation",
    "default",
    "dispatch_key",
    "dtype",
    "tag",
    "type_",
    "ufunc_key",
    "value",
]
