"""Holds a partial copy of native_functions.yaml, as in torch-xpu-ops, to ATen's own file.

It runs only where `--aten`, or the `aten` setting, names another file. Operators are matched by
name and overload; those from ATen's `autogen` count, and those of other namespaces are passed over.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from oplens.engine.edit.repairs import mend
from oplens.engine.lint.findings import Finding, Found
from oplens.engine.lint.rules import WARNING, Rules, rule
from oplens.engine.workspace.derived import derived
from oplens.engine.workspace.workspace import File
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.differences import Difference, differences
from oplens.pytorch.grouping import Family
from oplens.pytorch.operators import Operator
from oplens.pytorch.settings import ATEN_FILE
from oplens_grammar.aten.schema import Schema
from oplens_grammar.tokens import quoted
from oplens_grammar.yaml.draft import Draft


class Copy(NamedTuple):
    """One family of the copy, matched with ATen's."""

    shared: int
    strangers: list[Operator]
    drifts: list[Finding]


class Comparison(NamedTuple):
    families: list[Copy]
    aten: NativeAnalysis


@rule("NF621", "signature-drift", WARNING)
def signature_drift(comparison: Comparison) -> Iterator[Finding]:
    """A signature differs from that of the same operator in the file given with `--aten`.

    A backend such as torch-xpu-ops keeps a partial copy of `native_functions.yaml`, which torchgen
    never compares with PyTorch's. Its kernels are then generated for a signature that the operator
    no longer has. The rule runs only where `--aten`, or the `aten` setting, names another file.

    The fix copies the signature, along with those of the variants that must agree with it. The
    C++ kernel may have to follow.
    """
    return (each for family in comparison.families for each in family.drifts)


@rule("NF622", "operator-not-in-aten", WARNING)
def operator_not_in_aten(comparison: Comparison) -> Iterator[Finding]:
    """A partial copy of ATen has an operator that the file given with `--aten` lacks.

    The operator has been renamed or removed there, so nothing calls the copy's kernel. A file
    counts as a partial copy if it has fewer entries than ATen's, and most of them are ATen's.
    """
    families, aten = comparison
    shared = sum(family.shared for family in families)
    strangers = [each for family in families for each in family.strangers]
    if 0 < len(strangers) < shared and shared + len(strangers) < len(list(aten.all_entries())):
        for each in strangers:
            message = f"ATen has no operator {quoted(each.name)}; rename or remove this entry"
            yield Finding(each.at_name, message)


DRIFT_RULES = Rules(signature_drift, operator_not_in_aten)


def drift_findings(file: File[NativeAnalysis]) -> list[Found]:
    path, workspace = file.path, file.workspace
    reference = ATEN_FILE.of(workspace.settings(path))
    if reference is None or workspace.files.derived(
        ("same file", path, reference), lambda: path.resolve() == reference.resolve()
    ):
        return []
    aten = workspace.read(reference, NativeAnalysis)
    copies = [_match(ours, aten.families.get(key)) for key, ours in file.analysis.families.items()]
    return DRIFT_RULES.run(Comparison(copies, aten))


@derived
def _match(ours: Family, theirs: Family | None) -> Copy:
    originals = {each.name: each for each in (*theirs.operators, *theirs.written)} if theirs else {}
    copies = [each for each in ours.written if _is_comparable(each)]
    pairs = {each: originals[each.name] for each in copies if each.name in originals}
    stale = {
        copy: original
        for copy, original in pairs.items()
        if _is_comparable(original) and str(copy.schema) != str(original.schema)
    }
    is_unsure = theirs is not None and theirs.has_unread_signature
    strangers = [] if is_unsure else [each for each in copies if each not in pairs]
    return Copy(len(pairs), strangers, [_drift(each, stale, ours) for each in stale])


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
