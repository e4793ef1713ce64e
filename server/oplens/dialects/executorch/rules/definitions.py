"""The rule that compares a kernel file with the operators that PyTorch is given."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.executorch.model import KernelFile
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule


@rule("ET093", "schema-differs-from-python", WARNING)
def differs_from_python(file: KernelFile) -> Iterator[Finding]:
    """A `func` entry differs from the Python definition of its operator in types, count or `*`.

    A model is exported with the Python schema, and run with the entry's. Nothing compares the two,
    so the kernel may be handed other values than it takes. Names, defaults, annotations and the
    sizes of lists are not compared, and `SymInt` counts as `int`. Where the project has several
    definitions, one that agrees is enough.

    Bad:
        - func: lamp::glow.out(Tensor self, int level, *, Tensor(a!) out) -> Tensor(a!)
                                            ^^^
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
        #- ops.py
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow.out(Tensor self, float level, *, Tensor(a!) out) -> Tensor(a!)")

    Good:
        - func: lamp::glow.out(Tensor self, float level, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
        #- ops.py
        lib = torch.library.Library("lamp", "DEF")
        lib.define("glow.out(Tensor self, float level, *, Tensor(a!) out) -> Tensor(a!)")
    """
    custom = [
        each
        for each in file.bindings
        if each.entry.func and each.entry.namespace != "aten" and "func" not in each.faults
    ]
    if custom and file.workspace.settings(file.path).selects(differs_from_python.rule):
        from oplens.dialects.executorch.python_schemas import differences

        yield from differences(custom, file)
