"""The rules that compare a kernel file with its C++, and with the Python of its operators."""

from __future__ import annotations

from collections.abc import Iterator

from oplens.dialects.executorch.model import KernelFile
from oplens.engine.lint.diagnostics import Rule
from oplens.engine.lint.findings import Finding
from oplens.engine.lint.rules import WARNING, rule


def _applies(checked: Rule, file: KernelFile) -> bool:
    return file.workspace.settings(file.path).selects(checked) and not file.setting.is_selection


@rule("ET090", "missing-executorch-kernel", WARNING)
def missing_kernel(file: KernelFile) -> Iterator[Finding]:
    """No C++ source defines the kernel that an entry names.

    The generator only declares kernels, so a misspelt or forgotten one fails at link time. It puts
    `native` before the last part of the name: `lamp::glow_out` is `lamp::native::glow_out`. A
    function of that name in another namespace does not define the kernel.

    The rule is silent where there are no sources, where a macro might define the name, and where
    the namespace's kernels seem to live in another repository. Outside an ExecuTorch checkout that
    includes `torch::executor`, unless an unused function is one character away. In an editor, a fix
    writes a stub. Another corrects the namespace, or a name that is one slip from a defined one,
    unless that is another operator's kernel.

    Bad:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glwo_out
                           ^^^^^^^^^^^^^^
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) {
          return out;
        }
        }

    Good:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& context, const Tensor& self, Tensor& out) {
          return out;
        }
        }
    """
    if _applies(missing_kernel.rule, file):
        from oplens.dialects.executorch.kernel_survey import absences

        yield from absences(file)


@rule("ET091", "executorch-kernel-differs", WARNING)
def kernel_differs(file: KernelFile) -> Iterator[Finding]:
    """A kernel's C++ definition does not have the type that its schema gives, or is `static`.

    The generated code then fails to compile or link. The kernel may take the context first or leave
    it out; if an overload takes it, that one must agree. An out variant may return `void`. An `op`
    entry is compared with its schema in native_functions.yaml. An unsafe fix rewrites the C++.

    Bad:
        - func: lamp::glow.out(Tensor self, int n, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
                           ^^^^^^^^^^^^^^
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& ctx, const Tensor& self, int n, Tensor& out) {
          return out;
        }
        }

    Good:
        - func: lamp::glow.out(Tensor self, int n, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& ctx, const Tensor& self, int64_t n, Tensor& out) {
          return out;
        }
        }
    """
    if _applies(kernel_differs.rule, file):
        from oplens.dialects.executorch.kernel_differences import differences

        if found := list(differences(file)):
            mixed_up = {each.place for each in sibling_kernel.function(file)}
            yield from (each for each in found if each.place not in mixed_up)


@rule("ET092", "sibling-kernel", WARNING)
def sibling_kernel(file: KernelFile) -> Iterator[Finding]:
    """An entry names another operator's kernel, while its own is defined and unused.

    This is what a copied entry leaves behind. It may build, and then computes the wrong thing. The
    entry's own kernel is named for it as the other is for its operator, stands in the same
    namespace and library, and fits the schema. Operators may share a kernel where there is no such
    function.

    Bad:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out

        - func: lamp::dim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out
                           ^^^^^^^^^^^^^^
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& ctx, const Tensor& self, Tensor& out) {
          return out;
        }
        Tensor& dim_out(KernelRuntimeContext& ctx, const Tensor& self, Tensor& out) {
          return out;
        }
        }

    Good:
        - func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::glow_out

        - func: lamp::dim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          kernels:
            - arg_meta: null
              kernel_name: lamp::dim_out
        #- op_glow.cpp
        namespace lamp::native {
        Tensor& glow_out(KernelRuntimeContext& ctx, const Tensor& self, Tensor& out) {
          return out;
        }
        Tensor& dim_out(KernelRuntimeContext& ctx, const Tensor& self, Tensor& out) {
          return out;
        }
        }
    """
    if _applies(sibling_kernel.rule, file):
        from oplens.dialects.executorch.sibling_kernels import mix_ups

        yield from mix_ups(file)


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
