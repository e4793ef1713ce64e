"""C++ skeletons of an entry's kernels, for `oplens stub`, the editor command and a quick fix.

A skeleton compiles against ExecuTorch's headers, and fails with `Error::NotImplemented` when run.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from oplens.aten.operators import Kernel
from oplens.engine.diagnostics import Diagnostic, Edit, Fix
from oplens.engine.errors import UserError
from oplens.engine.features import Stub
from oplens.executorch.features.file import KernelFile
from oplens.executorch.features.missing import MISSING_KERNEL
from oplens.executorch.features.sources import signature_of
from oplens.executorch.subject import Binding
from oplens_codegen.cpp_types import NoCppTypeError
from oplens_codegen.executorch import kernel_definition, kernel_source
from oplens_codegen.stubs import Definition, NotCppError, check_name
from oplens_grammar.cpp.keywords import CPP_KEYWORDS
from oplens_grammar.text import Span
from oplens_grammar.tokens import quoted


def stub_of(bindings: Sequence[Binding], only: Kernel | None = None) -> Stub:
    """Raises UserError to say why there is none."""
    definitions: dict[object, Definition] = {}
    name = bindings[0].entry.name
    stem = name.partition(".")[0]
    try:
        for binding in bindings:
            name, schema = binding.entry.name, binding.schema
            for kernel in [only] if only else binding.kernels:
                signature = signature_of(binding, kernel)
                if schema is None or signature is None:
                    why = "is unknown or incomplete; `oplens check` says why"
                    raise UserError(f"the schema of {quoted(name)} {why}")
                types = tuple(each.type for each in signature.parameters)
                definitions[signature.qualified_name, types] = kernel_definition(schema, signature)
        if not definitions:
            raise UserError(f"{quoted(name)} has no kernel; name one under `kernels`")
        check_name(stem)
        text = kernel_source(list(definitions.values()), CPP_KEYWORDS)
    except (NoCppTypeError, NotCppError) as error:
        raise UserError(f"{quoted(name)} has no stub: {error}") from None
    return Stub(f"op_{stem}.cpp", text)


def stub_fixes(file: KernelFile, diagnostic: Diagnostic) -> Iterator[Fix]:
    if diagnostic.rule is not MISSING_KERNEL:
        return
    for binding, start in file.bindings_in(diagnostic.span):
        for kernel in binding.kernels:
            if not kernel.written or kernel.written.word.span.shifted(start) != diagnostic.span:
                continue
            try:
                stub = stub_of([binding], kernel)
            except UserError:
                continue
            wanted = file.path.with_name(stub.file_name)
            paths = (wanted.with_stem(f"{wanted.stem}{n}") if n > 1 else wanted for n in count(1))
            path = next(each for each in paths if not file.workspace.files.exists(each))
            title = f"Write a stub of {quoted(kernel.name)} to {quoted(path.name)}"
            yield Fix(title, (Edit(Span(0, 0), stub.text, path),), safe=True, automatic=False)
