"""In a real PyTorch checkout, the places of seeded operators are compared with a text search."""

import os
import random
import re
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.host import Host
from oplens.engine.sources.listing import list_sources
from oplens.engine.workspace.files import CPP_SUFFIXES
from oplens.pytorch.analysis import NativeAnalysis
from oplens.pytorch.lookup import names_in
from oplens.pytorch.uses.index import uses_of
from oplens.pytorch.uses.known import Known
from oplens_grammar.aten.names import parse_name
from oplens_grammar.text import Buffer

ROOT = Path(os.environ.get("OPLENS_TEST_PYTORCH", ""))
NATIVE = ROOT / "aten/src/ATen/native/native_functions.yaml"

pytestmark = pytest.mark.skipif(
    "OPLENS_TEST_PYTORCH" not in os.environ, reason="set OPLENS_TEST_PYTORCH to a PyTorch checkout"
)


@pytest.fixture(scope="module")
def workspace():
    return Host(DIALECTS)


@pytest.fixture(scope="module")
def stems(workspace):
    families = workspace.read(NATIVE, NativeAnalysis).families.values()
    every = {name.partition(".")[0] for family in families for name in names_in(family)}
    return random.Random(0).sample(sorted(every), 30)


def line_of(workspace, path, offset):
    return path, workspace.files.buffer(path).position(offset).line + 1


def searched(stems):
    """The lines that plainly name one of them, each with its text."""
    names = "|".join(stems)
    roots = "|".join(parse_name(stem).base for stem in stems)
    python = rf"(?:\baten\.)(?:{names})\b"
    cpp = rf'"aten::(?:{names})["(.]|ATen/ops/(?:{roots})(?:_native|_ops|_meta|_\w+_dispatch)?\.h'
    for suffixes, pattern in (((".py",), python), (CPP_SUFFIXES, cpp)):
        for path in map(Path, list_sources([str(ROOT)], suffixes)):
            text = path.read_bytes().decode(errors="replace")
            if "aten" in text or "ATen" in text:
                for found in re.finditer(pattern, text):
                    yield path, text, found.start()


def is_quoted_or_comment(path, text, offset):
    if path.suffix == ".py":
        inert = (
            r'#.*|"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
        )
    else:
        inert = r'//.*|/\*[\s\S]*?\*/|R"(\w*)\([\s\S]*?\)\1"'
    return any(each.start() <= offset < each.end() for each in re.finditer(inert, text))


def test_only_comments_and_quoted_code_are_left_out(workspace, stems):
    features = workspace.features(NATIVE)
    places = [each.location for stem in stems for each in features.places(stem, None)]
    listed = {line_of(workspace, path, span.start) for path, span in places}
    hits = list(searched(stems))
    assert len(hits) > 100
    missed = [
        line_of(workspace, path, offset)
        for path, text, offset in hits
        if line_of(workspace, path, offset) not in listed
        and not is_quoted_or_comment(path, text, offset)
    ]
    assert missed == []


def test_removal_is_reported_at_each_sure_place(workspace, stems):
    """Whole families go, and their headers with them."""
    analysis = workspace.read(NATIVE, NativeAnalysis)
    known = Known(workspace.sources, [ROOT])
    due = set()
    for stem in stems:
        for path, use in uses_of(stem, NATIVE, workspace):
            if not use.is_guarded and not known.has(stem, use.overload):
                due.add((path, use.start))
    bases = {parse_name(stem).base for stem in stems}
    gone = {each.entry.block for each in analysis.all_entries() if each.schema.name.base in bases}
    text = "".join(block.text for block in analysis.document.blocks if block not in gone)
    with workspace.files.standing_in({NATIVE: Buffer(text)}):
        reported = {
            line_of(workspace, path, each.span.start)
            for path in {path for path, _ in due}
            for each in workspace.findings(path)
        }
    assert len(due) > 100
    assert {line_of(workspace, *each) for each in due} - reported == set()
