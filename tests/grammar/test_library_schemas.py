"""The run-time schema grammar, and its agreement with `torch.library.Library.define`."""

import json

import pytest

from oplens_grammar.library.schema_parser import MAX_SCHEMA_LENGTH, parse_schema
from tests.checking import SHARED, needs_shared
from tests.oracle.library_edits import accepted_by_torch, edited_schemas


def at(text, span):
    return text[span.start : span.end]


def is_refused(text):
    schema = parse_schema(text)
    is_foreign = schema.namespace is not None and schema.namespace.text != "lamp"
    return bool(schema.problems) or schema.name_only or is_foreign


def check_agreement(verdicts):
    assert [text for text, accepted in verdicts if accepted and is_refused(text)] == []
    refused = [text for text, accepted in verdicts if not accepted]
    missed = [text for text in refused if not is_refused(text)]
    assert len(verdicts) / 4 < len(refused) < len(verdicts) * 3 / 4
    assert len(missed) <= 0.005 * len(refused), missed


@needs_shared
def test_recorded_verdicts():
    lines = (SHARED / "cases/library-schemas-2.13.jsonl").read_text("utf-8").splitlines()
    check_agreement([(each["schema"], each["accepted"]) for each in map(json.loads, lines)])


def test_seeded_edits_against_torch():
    schemas = list(edited_schemas(seed=7, count=3000))
    check_agreement(list(zip(schemas, accepted_by_torch(schemas), strict=True)))


def test_every_part_has_its_span():
    text = "lamp::glow.out( Tensor !? bulb,*, int [2]size = [1, 2] ) -> (Tensor(a->*)[] lit, ...)"
    schema = parse_schema(text)
    bulb, size = schema.arguments
    assert (schema.namespace.text, at(text, schema.name_span)) == ("lamp", "glow.out")
    assert (str(bulb), bulb.is_write, bulb.keyword_only) == ("Tensor!? bulb", True, False)
    assert (size.type, size.default, size.keyword_only) == ("int[2]", "[1, 2]", True)
    spans = size.base_span, size.type_span, size.name_span, size.default_span
    assert [at(text, each) for each in spans] == ["int", "int [2]", "size", "[1, 2]"]
    assert list(map(str, schema.returns)) == ["Tensor(a -> *)[] lit"]
    assert schema.complete
    assert schema.varreturns
    assert not schema.varargs


@pytest.mark.parametrize(
    "type_", ["__torch__.torch.classes.lamp.Bulb?", "lamp.bulbs.Bulb", "Dimname[]", "SymBool"]
)
def test_types_that_depend_on_the_program_or_the_release_pass(type_):
    assert parse_schema(f"glow({type_} bulb) -> ()").problems == ()


@pytest.mark.parametrize(
    ("faulty", "mended"),
    [
        ("glow(int64_t n) -> void", "glow(int n) -> ()"),
        ("glow(double[] x, bool on=true) -> ()", "glow(float[] x, bool on=True) -> ()"),
        ("glow(Tensor?! x, Tensor?(a!) y) -> ()", "glow(Tensor!? x, Tensor(a!)? y) -> ()"),
        ("glow(Tensor(!a) x, Tensor y[]) -> ()", "glow(Tensor(a!) x, Tensor[] y) -> ()"),
        ("glow(const std::optional<at::Tensor>& x) -> ()", "glow(Tensor? x) -> ()"),
        ("glow(x: Optional[List[int]]) -> torch.Tensor", "glow(int[]? x) -> Tensor"),
        ("glow(torch.classes.a.B x) -> ()", "glow(__torch__.torch.classes.a.B x) -> ()"),
        ("glow(int n=1 int m=2,) -> ()", "glow(int n=1, int m=2) -> ()"),
        ("glow(Tensor x, *int n) -> int, int", "glow(Tensor x, *, int n) -> (int, int)"),
        ("glow(float x=1.0f, int[] n=(1, 2)) -> ()", "glow(float x=1.0, int[] n=[1,2]) -> ()"),
        ("glow(int? n=std::nullopt) => int;", "glow(int? n=None) -> int"),
        ("glow(Tensor x -> Tensor", "glow(Tensor x) -> Tensor"),
        ("glow(Tensor\u00a0x) -> ()", "glow(Tensor x) -> ()"),
        ("glow.default(Tensor x)\n  -> ()", "glow(Tensor x) -> ()"),
    ],
)
def test_repairs(faulty, mended):
    for problem in sorted(parse_schema(faulty).problems, key=lambda each: -each.span.start):
        faulty = faulty[: problem.span.start] + problem.replacement + faulty[problem.span.end :]
    assert faulty == mended
    assert parse_schema(mended).problems == ()


def test_every_half_typed_schema_is_refused_within_its_text():
    text = "lamp::glow.out(Tensor(a! -> *)[] x, str s='a, b', *, int[2] n=[1, 2]) -> (int, int)"
    for end in range(len(text)):
        assert is_refused(text[:end])
        assert all(
            0 <= p.span.start <= p.span.end <= end for p in parse_schema(text[:end]).problems
        )


@pytest.mark.parametrize("run", ["(", "[", "?", ",", "a ", "a.", '\\"', "'''", "9", "=", "Future("])
@pytest.mark.parametrize("form", ["glow({} x) -> ()", "glow(int x={}) -> ()", "glow() -> int{}!!"])
def test_long_runs_give_a_few_problems(run, form):
    for length in MAX_SCHEMA_LENGTH - 30, MAX_SCHEMA_LENGTH:
        assert 0 < len(parse_schema(form.format(run * (length // len(run)))).problems) < 30
