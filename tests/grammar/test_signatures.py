import re
from itertools import product

import pytest

from oplens_grammar.aten.argument_parser import grammar_tokens, tokens_of
from oplens_grammar.aten.schema import Kind
from oplens_grammar.aten.signature_parser import parse_signature
from tests.checking import SHARED, needs_shared

SIGNATURES = {
    "glow() -> ()": Kind.FUNCTIONAL,
    "lamp::glow.dims(Tensor?[] a, int[2] b=[0,1], *, float? c=-1e-05) -> Tensor": Kind.FUNCTIONAL,
    'glow(Tensor(a -> *) self, str mode="soft edge") -> Tensor(a)[]': Kind.FUNCTIONAL,
    "glow_(Tensor(a!) self, SymInt[]? size=None) -> Tensor(a!)": Kind.INPLACE,
    "__iand__.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)": Kind.INPLACE,
    "glow(Tensor self, Tensor(a!)[] state) -> (Tensor low, Tensor high)": Kind.MUTABLE,
    "glow.out(Tensor self, *, Tensor(a!) x, Tensor(b!) y) -> (Tensor(a!), Tensor(b!))": Kind.OUT,
}


def assert_exact(text):
    schema = parse_signature(text)
    assert (schema.problems, schema.complete) == ((), True), text
    assert str(schema) == text.rpartition("::")[2]
    assert text[slice(*schema.name_span)] == schema.name.text
    for each in (*schema.arguments, *schema.returns):
        parts = [
            (each.span, str(each)),
            (each.base_span, each.base),
            (each.type_span, each.annotated_type),
            (each.annotation_span, each.annotation),
            (each.name_span, each.name),
            (each.default_span, each.default),
        ]
        assert all(text[slice(*span)] == part for span, part in parts if part), text


@pytest.mark.parametrize("start_rule", ["argument", "result"])
def test_the_short_cut_agrees_with_the_grammar(start_rule):
    parts = (
        ("Tensor", "é1", "a.b", ""),
        ("", "(a)", "(a!)", "(A)", "(ab)", "()", "(a -> *)", "(a! -> *)", "(a -> b)"),
        ("", "?", "[]", "[2]?", "?[]", "[0]", "[12]", "[01]", "[123]", "["),
        ("", " ", " x", " é", " x=1", " x\n", "  x"),
    )
    for text in map("".join, product(*parts)):
        assert tokens_of(text, start_rule) == grammar_tokens(text, start_rule), text


@pytest.mark.parametrize("text", SIGNATURES)
def test_signature_prints_back_with_exact_spans(text):
    assert_exact(text)
    assert parse_signature(text).kind is SIGNATURES[text]


@needs_shared
def test_every_released_signature_prints_back_with_exact_spans():
    signatures = {
        signature.strip()
        for path in SHARED.glob("data/pytorch/2.*/native_functions.yaml")
        for signature in re.findall(r"(?m)^- func: ([^#\n]*)", path.read_text("utf-8"))
    }
    assert len(signatures) > 2500
    for text in signatures:
        assert_exact(text)


@pytest.mark.parametrize("whole", SIGNATURES)
def test_half_typed_signatures_have_their_spans_inside_the_text(whole):
    prefixes = [whole[:end] for end in range(len(whole))]
    for text in prefixes + [prefix + whole[len(prefix) + 1 :] for prefix in prefixes]:
        schema = parse_signature(text)
        spans = [schema.name_span, schema.returns_span, *(each.span for each in schema.problems)]
        for each in (*schema.arguments, *schema.returns):
            spans += [each.span, each.base_span, each.type_span, each.annotation_span]
            spans += [each.name_span, each.default_span]
        assert all(0 <= start <= end <= len(text) for start, end in spans), text
        assert schema.problems or ") -> " in text, text


def test_a_half_typed_signature_keeps_what_is_there():
    schema = parse_signature("glow.dims(Tensor self, int[] dims, flo")
    assert (schema.name.text, schema.complete) == ("glow.dims", False)
    assert [each.name for each in schema.arguments[:2]] == ["self", "dims"]
