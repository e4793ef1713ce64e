"""What must hold for any text. Each target raises where it does not, and needs no atheris."""

import dataclasses
import logging
from contextlib import contextmanager

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.errors import UserError
from oplens.engine.workspace.settings import Settings
from oplens.pytorch.derivatives.reading import renamed, saved_uses
from oplens_grammar.aten.names import family_of, name_fault, parse_name
from oplens_grammar.aten.precomputed import parse_precomputed
from oplens_grammar.aten.signature_parser import parse_signature
from oplens_grammar.aten.ufunc import parse_loops
from oplens_grammar.cpp.headers import branch_at, header_at
from oplens_grammar.cpp.lexical import split_arguments, without_comments
from oplens_grammar.cpp.macros import Call, Macros
from oplens_grammar.cpp.scanner import scan
from oplens_grammar.cpp.types import read_alias
from oplens_grammar.paddle.parser import Field
from oplens_grammar.specs.reader import read_specs
from oplens_grammar.text import BOM, Buffer, Span, common_ends
from oplens_grammar.yaml.cursor import cursor_at
from oplens_grammar.yaml.document import ListDocument
from oplens_grammar.yaml.nodes import Mapping, Scalar, Sequence
from tests.checking import NOWHERE, split_files

# A text with edits reads: kept MARK old MARK new MARK kept MARK old …
MARK = "\x01"
MOST_EDITS = 4


def grammars(text):
    """The first character chooses the grammar."""
    if text:
        list(GRAMMARS.values())[ord(text[0]) % len(GRAMMARS)](text[1:])


def splitter(text):
    document = None
    for revision in _revisions(text):
        document = ListDocument(revision, document)
        assert _shape(document) == _shape(ListDocument(revision)), "differs from a fresh cut"
        assert "".join(block.text for block in document.blocks) == revision.removeprefix(BOM)
        for block, start in zip(document.blocks, document.starts, strict=False):
            assert revision.startswith(block.text, start)
            _assert_inside(block.problems, block.text)
            for node in _nodes(block.items):
                _assert_inside(node.span, block.text)
                if isinstance(node, Scalar):
                    _assert_inside(node.word, block.text)
        _assert_inside(document.problem, revision)
    for offset in (len(revision) // 2, len(revision)):
        cursor_at(document, offset)


def edits(text):
    """`#- NAME` starts a file."""
    marked = split_files(text, "native_functions.yaml")
    names = [name for name in marked if name.replace(".", "").isidentifier()][:4]
    revisions = {NOWHERE / name: _revisions(marked[name]) for name in names}
    live = _workspace({path: texts[0] for path, texts in revisions.items()})
    with _raising_what_is_logged():
        _reports(live)
        for path, texts in revisions.items():
            for revision in texts[1:]:
                live.files.open[path] = _edited(live.files.open[path], revision)
                fresh = _workspace({each: buffer.text for each, buffer in live.files.open.items()})
                for each in revisions:
                    # An open file keeps its dialect while typing takes the evidence away.
                    if dialect := live.dialect(each):
                        fresh.hold(each, dialect)
                assert _reports(live) == _reports(fresh), "differs from a fresh analysis"


TARGETS = {target.__name__: target for target in (grammars, splitter, edits)}


def _aten(text):
    schema = parse_signature(text)
    _assert_inside(schema, text)
    assert schema.problems or ") -> " in text
    name = parse_name(text)
    name_fault(name, frozenset({"add"}))
    family_of(name)
    _assert_inside(parse_precomputed([_scalar(text)]), text)
    _assert_inside(parse_loops(_scalar(text)), text)


def _paddle(text):
    problems = []
    field = Field(_scalar(text), problems)
    readers = field.parameters, field.outputs, field.forward, field.aliases, field.call
    _assert_inside([read() for read in (*readers, field.kernels, _scalar(text).names)], text)
    # An empty value is shown by the character that follows it.
    _assert_inside(problems, text + "\n")


def _formula(text):
    names = ["self", "other", "result", "grad"]
    _assert_inside([Span(*use.span) for use in saved_uses(text, names)], text)
    assert renamed(text, "self", "self") == text


def _cpp(text):
    found, macros, bare = scan(text), Macros(), without_comments(text)
    assert len(bare) == len(text)
    for name, _, offset in found.functions:
        assert bare.startswith(name, offset) or text.startswith(name, offset)
    for macro in found.macros:
        macros.add("glow.cpp", *macro)
    for name, arguments, offset, has_body in found.calls:
        assert 0 <= offset < len(text)
        macros.only_calls(name)
        macros.headers(Call(name, split_arguments(arguments), has_body), "glow.cpp")
    for offset in found.headers:
        header = header_at(found, offset)
        assert text.startswith(header.list_text, header.list_start)
        _assert_inside(header.returns_span, text)
        for parameter in header.parameters or ():
            _assert_inside([parameter.span, parameter.type_span], header.list_text)
        branch_at(found, offset)
    for statement in found.aliases:
        read_alias(statement)
    scan(text, declarations=True)


def _specs(text):
    _assert_inside(read_specs(text), text)


GRAMMARS = {"aten": _aten, "paddle": _paddle, "formula": _formula, "cpp": _cpp, "specs": _specs}


def _scalar(text):
    return Scalar(0, len(text), "string", text, None)


def _revisions(marked):
    """The text before the edits, after each, and with the first one undone."""
    parts = marked.split(MARK, 3 * MOST_EDITS)
    count = len(parts) // 3

    def with_edits(made):
        hidden = {3 * edit + (1 if edit in made else 2) for edit in range(count)}
        return "".join(part for index, part in enumerate(parts) if index not in hidden)

    steps = [range(made) for made in range(count + 1)] + [range(1, count)] * bool(count)
    return list(map(with_edits, steps))


def _edited(buffer, text):
    """As an editor would send it, so that the buffer knows what has not changed."""
    prefix, suffix = common_ends(buffer.text, text)
    return buffer.replace(
        Span(prefix, len(buffer.text) - suffix), text[prefix : len(text) - suffix]
    )


def _assert_inside(value, text):
    if isinstance(value, Span):
        assert 0 <= value.start <= value.end <= len(text), f"{value} is outside the text"
    elif isinstance(value, list | tuple):
        for each in value:
            _assert_inside(each, text)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            _assert_inside(getattr(value, field.name), text)


def _nodes(nodes):
    for node in nodes:
        yield node
        if isinstance(node, Sequence):
            yield from _nodes(node.items)
        elif isinstance(node, Mapping):
            yield from _nodes(each for pair in node.pairs for each in (pair.key, pair.value))


def _shape(document):
    return document.problem, [
        (
            block.text,
            block.problems,
            [(node.span, node.kind, getattr(node, "value", None)) for node in _nodes(block.items)],
        )
        for block in document.blocks
    ]


def _workspace(texts):
    workspace = Host(DIALECTS, Settings(torch_version="2.13"))
    workspace.files.open.update((path, Buffer(text)) for path, text in texts.items())
    return workspace


def _reports(workspace):
    reports = {}
    for path, buffer in workspace.files.open.items():
        try:
            report = workspace.check(path)
        except UserError as refusal:
            reports[path] = str(refusal)
            continue
        reports[path] = report and report.diagnostics
        for found in report.diagnostics if report else ():
            _assert_inside(found.span, buffer.text)
    return reports


class _Raise(logging.Handler):
    def emit(self, record):
        if record.exc_info:
            raise record.exc_info[1]


@contextmanager
def _raising_what_is_logged():
    """A rule that raises is only logged, which would pass for finding nothing."""
    handler, logger = _Raise(), logging.getLogger("oplens")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
