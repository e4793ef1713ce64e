"""The operators that a backend file names."""

from collections.abc import Iterable, Iterator
from weakref import WeakKeyDictionary

from oplens.aten.analysis import NativeAnalysis
from oplens.aten.backends.subject import Subject
from oplens.aten.lookup import operator_named, operator_names, overloads
from oplens.engine.checks import ERROR, WARNING, Finding, one_of, replacement, rule
from oplens.engine.spelling import closest
from oplens_grammar.aten.backend import REGISTERING, Listed
from oplens_grammar.aten.names import family_of, name_fault, parse_name
from oplens_grammar.tokens import quoted

# A guess compares a name with thousands, so guesses are few and outlive edits to this file.
_MOST_GUESSES = 12
_MOST_OVERLOADS = 6
_guesses: WeakKeyDictionary[NativeAnalysis, dict[str, str | None]] = WeakKeyDictionary()


@rule("BK020", "unknown-backend-operator", ERROR)
def unknown_backend_operator(subject: Subject) -> Iterator[Finding]:
    """A listed operator is not in native_functions.yaml.

    Write `name` or `name.overload`, without `aten::` or `.default`. Those from `autogen` count.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [aten::glow]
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
    if file.is_forked:
        return
    yield from _unknown(subject, file.under(*REGISTERING))
    for listed in file.under("ir_gen") if subject.native else file.under(*REGISTERING, "ir_gen"):
        if fault := _fault(subject, listed):
            place = subject.at(listed)
            repairs = (replacement(place, fault[1], safe=False),) if fault[1] else ()
            yield Finding(place, fault[0], (), repairs)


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
    registered = {each.name for each in file.under(*REGISTERING)}
    nodes = [each for each in file.under("ir_gen") if not _fault(subject, each)]
    idle = [each for each in file.under("symint") if each.name not in registered]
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

    It is looked for beside the file, in the checkout around it, and in the torchgen of the Python
    environment. Otherwise name it with `--aten`, or with `aten` in oplens.toml.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]

    Good:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        #- native_functions.yaml
        - func: glow(Tensor self) -> bool
    """
    if subject.native is None and subject.file.listed:
        message = (
            "the operators are not checked, as no native_functions.yaml was found; install torch,"
            " or name the file with `--aten` or with `aten` in oplens.toml"
        )
        yield Finding(subject.at(subject.file.pairs[subject.file.listed[0].key].key), message)


@rule("BK024", "symint-item-without-symint", ERROR)
def symint_item_without_symint(subject: Subject) -> Iterator[Finding]:
    """A registered operator is under `symint`, but has no `SymInt` argument.

    Bad:
        backend: XLA
        cpp_namespace: lantern
        supported: [glow]
        symint: [glow]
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
    if file.is_forked or not file.under("supported", "full_codegen"):
        return
    registered = {each.name for each in file.under(*REGISTERING)}
    for listed, operator in subject.known("symint"):
        if listed.name in registered and not operator.schema.has_symint and not operator.faults:
            message = f"{quoted(listed.name)} has no `SymInt` argument; remove it from `symint`"
            yield Finding(subject.at(listed), message, (), subject.removal(listed, "Remove it"))


def _fault(subject: Subject, listed: Listed) -> tuple[str, str | None] | None:
    return name_fault(parse_name(listed.name), subject.profile.augmented_assignments)


def _unknown(subject: Subject, names: Iterable[Listed]) -> Iterator[Finding]:
    native = subject.native
    if native is None:
        return
    for count, listed in enumerate(each for each in names if each.name not in subject.operators):
        place, name = subject.at(listed), listed.name
        fault = f"no operator {quoted(name)} in native_functions.yaml"
        bare = name.partition("(")[0].strip().removeprefix("torch.ops.").rpartition("::")[2]
        bare = bare.removeprefix("aten.").removesuffix(".default").removesuffix(".")
        parsed = parse_name(bare)
        family = native.families.get(family_of(parsed))
        siblings = [each.name for each in overloads(family, parsed.stem)] if family else []
        if bare and operator_named(native, bare):
            repair = replacement(place, bare, safe=True)
            yield Finding(place, f"write this operator as {quoted(bare)}", (), (repair,))
        elif siblings and not (parsed.overload and closest(bare, siblings)):
            # Any of them could be meant.
            repairs = tuple(
                replacement(place, each, safe=False)._replace(automatic=len(siblings) == 1)
                for each in siblings[:_MOST_OVERLOADS]
            )
            advice = f"did you mean {one_of(siblings[:_MOST_OVERLOADS])}?"
            yield Finding(place, f"{fault}; {advice}", (), repairs)
        elif guess := closest(bare, siblings) or (count < _MOST_GUESSES and _guess(native, bare)):
            is_slip = abs(len(guess) - len(bare)) <= 1
            repair = replacement(place, guess, safe=False)._replace(automatic=is_slip)
            yield Finding(place, f"{fault}; did you mean {quoted(guess)}?", (), (repair,))
        else:
            yield Finding(place, fault)


def _guess(native: NativeAnalysis, name: str) -> str | None:
    known = _guesses.setdefault(native, {})
    if name not in known:
        names = operator_names(native)
        # Operators that leave ATen's top level tend to live on in a module, as `linalg_…`.
        moved = [each for each in names if each.partition("_")[2] == name]
        known[name] = moved[0] if len(moved) == 1 else closest(name, names)
    return known[name]
