"""Holds a partial copy of native_functions.yaml, as in torch-xpu-ops, to ATen's own file.

It runs only where `--aten`, or the `aten` setting, names another file. Operators are matched by
name and overload; those from ATen's `autogen` count, and those of other namespaces are passed over.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.differences import Difference, differences
from oplens.aten.grouping import Family
from oplens.aten.operators import Operator
from oplens.engine.checks import WARNING, Finding, Found, Other, resolve_across
from oplens.engine.diagnostics import Diagnostic, Rule
from oplens.engine.repairs import mend
from oplens.engine.workspace import Workspace
from oplens_grammar.aten.schema import Schema
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft

SIGNATURE_DRIFT = Rule(
    "NF621",
    "signature-drift",
    WARNING,
    """A signature differs from that of the same operator in the file given with `--aten`.

    A backend such as torch-xpu-ops keeps a partial copy of `native_functions.yaml`, which torchgen
    never compares with PyTorch's. Its kernels are then generated for a signature that the operator
    no longer has. The rule runs only where `--aten`, or the `aten` setting, names another file.

    The fix copies the signature, along with those of the variants that must agree with it. The
    C++ kernel may have to follow.
    """,
)
NOT_IN_ATEN = Rule(
    "NF622",
    "operator-not-in-aten",
    WARNING,
    """A partial copy of ATen has an operator that the file given with `--aten` lacks.

    The operator has been renamed or removed there, so nothing calls the copy's kernel. A file
    counts as a partial copy if it has fewer entries than ATen's, and most of them are ATen's.
    """,
)
RULES = (SIGNATURE_DRIFT, NOT_IN_ATEN)


class _Comparison(NamedTuple):
    theirs: Family | None
    drifts: list[Found]
    shared: int
    strangers: list[Operator]


_compared: WeakKeyDictionary[Family, _Comparison] = WeakKeyDictionary()


def drifted(analysis: NativeAnalysis, path: Path, workspace: Workspace) -> Iterable[Diagnostic]:
    reference = workspace.settings(path).aten
    if reference is None or workspace.files.derived(
        ("same file", path, reference), lambda: path.resolve() == reference.resolve()
    ):
        return ()
    from oplens.aten.dialects import ATEN

    aten = workspace.analysis(reference, ATEN)
    assert isinstance(aten, NativeAnalysis)
    others = [Other(reference, aten.document)]
    return resolve_across(_findings(analysis, aten), analysis.document, others)


def _findings(copy: NativeAnalysis, aten: NativeAnalysis) -> Iterator[Found]:
    shared = 0
    strangers: list[Operator] = []
    for key, ours in copy.families.items():
        theirs, known = aten.families.get(key), _compared.get(ours)
        if known is None or known.theirs is not theirs:
            known = _compared[ours] = _compare(ours, theirs)
        yield from known.drifts
        shared += known.shared
        strangers += known.strangers
    if 0 < len(strangers) < shared and shared + len(strangers) < len(list(aten.all_entries())):
        for each in strangers:
            message = f"ATen has no operator {quoted(each.name)}; rename or remove this entry"
            yield NOT_IN_ATEN, Finding(each.at_name, message)


def _compare(ours: Family, theirs: Family | None) -> _Comparison:
    originals = {each.name: each for each in (*theirs.operators, *theirs.written)} if theirs else {}
    copies = [each for each in ours.written if _is_comparable(each)]
    pairs = {each: originals[each.name] for each in copies if each.name in originals}
    stale = {
        copy: original
        for copy, original in pairs.items()
        if _is_comparable(original) and str(copy.schema) != str(original.schema)
    }
    drifts = [(SIGNATURE_DRIFT, _drift(each, stale, ours)) for each in stale]
    is_unsure = theirs is not None and theirs.has_unread_signature
    strangers = [] if is_unsure else [each for each in copies if each not in pairs]
    return _Comparison(theirs, drifts, len(pairs), strangers)


def _is_comparable(op: Operator) -> bool:
    schema = op.schema
    is_readable = bool(op.name) and schema.complete and "func" not in op.faults
    return is_readable and schema.namespace in ("", "aten")


def _drift(copy: Operator, stale: dict[Operator, Operator], family: Family) -> Finding:
    original = stale[copy]
    (here, there, text), *more = _differences(copy.schema, original.schema)
    # Variants must agree, so mending only one of them would turn a warning into an error.
    variants = [each for each in family.group_of(copy) or () if each in stale and each is not copy]
    drafts = (
        Draft.of(each.entry.block, each.entry.node).rewrite(
            "func", each.schema.text[: each.schema.name_start] + str(stale[each].schema)
        )
        for each in (copy, *variants)
    )
    what = "the signatures of this operator and its variants" if variants else "the signature"
    return Finding(
        copy.in_signature(here),
        f"{quoted(copy.name)} has drifted from ATen's signature: {text}"
        + (f" (and {len(more)} more)" if more else ""),
        ((original.in_signature(there), str(original.schema)),),
        mend(f"Copy {what} from ATen", *drafts),
    )


def _differences(here: Schema, there: Schema) -> list[Difference]:
    """Never empty for unequal signatures: a copy must keep what variants may vary, too."""
    if found := differences(here, there):
        return found
    for ours, theirs, whole_here, whole_there in (
        (here.arguments, there.arguments, here.name_span, there.name_span),
        (here.returns, there.returns, here.returns_span, there.returns_span),
    ):
        for a, b in zip_longest(ours, theirs):
            if a is None:
                found.append(Difference(whole_here, b.span, f"{quoted(str(b))} is missing here"))
            elif b is None:
                found.append(Difference(a.span, whole_there, f"it has no {quoted(str(a))}"))
            elif str(a) != str(b):
                text = f"{quoted(str(a))} is {quoted(str(b))} there"
                found.append(Difference(a.span, b.span, text))
    return found or [Difference(here.name_span, there.name_span, f"it is {quoted(str(there))}")]
