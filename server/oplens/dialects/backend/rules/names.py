"""The operators that a backend file names."""

from collections.abc import Iterable, Iterator

from oplens.dialects.backend.subject import Subject
from oplens.engine.lint.findings import Finding, correction
from oplens.engine.lint.rules import ERROR, WARNING, rule
from oplens.pytorch.unknown_operators import guess_operator, operators_not_checked, unknown_operator
from oplens_grammar.aten.backend import REGISTERING, Listed
from oplens_grammar.aten.names import name_fault, parse_name
from oplens_grammar.tokens import quoted


@rule("BK020", "unknown-backend-operator", ERROR, needs="torchgen")
def unknown_backend_operator(subject: Subject) -> Iterator[Finding]:
    """A listed operator is not in native_functions.yaml.

    Write `name` or `name.overload`, without `aten::` or `.default`. Those from `autogen` count.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [aten::glow]
                    ^^^^^^^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    file = subject.file
    yield from _unknown(subject, file.under(*REGISTERING))
    # Where a name is not looked up, its form can still be wrong.
    keys = ["ir_gen"] if subject.native else [*REGISTERING, "ir_gen"]
    for listed in file.under(*keys):
        if fault := _fault(subject, listed):
            message, meant = fault
            yield correction(subject.at(listed), message, meant or None)


@rule("BK021", "ignored-backend-operator", WARNING)
def ignored_backend_operator(subject: Subject) -> Iterator[Finding]:
    """A name under `symint` or `ir_gen` has no effect, and the generator does not say so.

    Either there is no such operator, or it is under `symint` without being registered. In a file
    for a vendor's own generator, every unknown operator is reported this way.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        symint: [glwo]
                 ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self, SymInt n) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        symint: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self, SymInt n) -> bool
    """
    file = subject.file
    if file.is_forked:
        own = file.custom_names
        names = (each for each in file.listed if each.name not in own and "(" not in each.name)
        yield from _unknown(subject, names)
        return
    nodes = [each for each in file.under("ir_gen") if not _fault(subject, each)]
    idle = [each for each in file.under("symint") if each.name not in subject.registered]
    yield from _unknown(subject, [*idle, *nodes])
    if file.block.parsed.salvaged:
        return
    for listed in (each for each in idle if each.name in subject.operators or not subject.native):
        message = f"`symint` registers nothing; list {quoted(listed.name)} under `supported` too"
        yield Finding(subject.at(listed), message, (), subject.removal(listed, "Remove it"))


@rule("BK022", "repeated-backend-operator", WARNING)
def repeated_backend_operator(subject: Subject) -> Iterator[Finding]:
    """An operator is twice in one list, or under both `supported` and `full_codegen`.

    The generator ignores the repeat, so it may hide a slip for another overload.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow, glow]
                          ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    seen: dict[tuple[str, str], Listed] = {}
    for listed in subject.file.listed:
        if (first := seen.setdefault((listed.key, listed.name), listed)) is not listed:
            safe = listed.node.kind == "string"
            repairs = subject.removal(listed, "Remove the repeat", safe=safe)
            related = ((subject.at(first), "first listed here"),)
            message = f"{quoted(listed.name)} is already listed"
            yield Finding(subject.at(listed), message, related, repairs)
    for (key, name), listed in seen.items():
        if key == "supported" and (other := seen.get(("full_codegen", name))):
            message = f"{quoted(name)} is under `full_codegen` too, which generates its kernel"
            related = ((subject.at(other), "also listed here"),)
            repairs = subject.removal(listed, "Remove the repeat")
            yield Finding(subject.at(listed), message, related, repairs)


@rule("BK023", "operators-not-found", WARNING)
def operators_not_found(subject: Subject) -> Iterator[Finding]:
    """There is no native_functions.yaml to check the listed operators against.

    It is looked for beside the file, in the checkout around it, in the torchgen of the Python
    environment, and in one that `oplens fetch` has stored. Name another with `--aten`, or with
    `aten` in oplens.toml.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        ^^^^^^^^^

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    if subject.native is None and subject.file.listed:
        yield operators_not_checked(subject.at_key(subject.file.listed[0].key))


@rule("BK024", "symint-item-without-symint", ERROR, needs="torchgen")
def symint_item_without_symint(subject: Subject) -> Iterator[Finding]:
    """A registered operator is under `symint`, but has no `SymInt` argument.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        symint: [glow]
                 ^^^^
        #- native_functions.yaml
        - func: glow(Tensor self, int n) -> bool

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self, int n) -> bool
    """
    file = subject.file
    if not file.under("supported", "full_codegen"):
        return
    for listed, operator in subject.known("symint"):
        if (
            listed.name in subject.registered
            and not operator.schema.has_symint
            and not operator.faults
        ):
            message = f"{quoted(listed.name)} has no `SymInt` argument; remove it from `symint`"
            yield Finding(subject.at(listed), message, (), subject.removal(listed, "Remove it"))


def _fault(subject: Subject, listed: Listed) -> tuple[str, str | None] | None:
    return name_fault(parse_name(listed.name), subject.profile.augmented_assignments)


def _unknown(subject: Subject, names: Iterable[Listed]) -> Iterator[Finding]:
    for listed in names:
        if subject.native and listed.name not in subject.operators:
            guess = guess_operator(subject.native, listed.name)
            yield unknown_operator(subject.at(listed), listed.name, guess, safe=True)
