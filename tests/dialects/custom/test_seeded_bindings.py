"""Holds the comparison of bound functions with their schemas to real projects."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.dialects.custom.analysis import CustomAnalysis
from oplens.dialects.custom.cpp_signatures import DISPATCHER_TYPES
from oplens.dialects.custom.subject import Subject
from oplens.engine.dialect.host import Host
from oplens.engine.sources.comparison import Comparison
from oplens.engine.sources.visible import Visible
from oplens.engine.workspace.settings import Settings
from oplens.engine.workspace.workspace import File
from oplens.pytorch.library.index import CppRegistrations
from oplens_grammar.library.registration import DEF, IMPL
from oplens_grammar.library.schema_parser import parse_schema
from oplens_grammar.text import Buffer
from tests.cpp_edits import edits_of

TRIALS = int(os.environ.get("OPLENS_TEST_TRIALS", "30"))
# The share of edited schemas that must be found. The last two bind much that is not read.
LEAST_FOUND = {
    "OPLENS_TEST_FBGEMM": 0.8,
    "OPLENS_TEST_AO": 0.9,
    "OPLENS_TEST_XFORMERS": 0.9,
    "OPLENS_TEST_VLLM": 0.9,
    "OPLENS_TEST_EXECUTORCH": 0.4,
    "OPLENS_TEST_PYTORCH": 0.4,
}
# The dispatcher ignores `const` and `&`, and a registration links to nothing.
HARMLESS_HERE = ("drop const", "drop &", "static")
MOVES = ("namespace", "anonymous")


class Project:
    def __init__(self, root, least_found):
        self.least_found = least_found
        self.host = Host(DIALECTS, Settings(torch_version="2.13", select=("CU040", "CU041")))
        paths = map(Path, sorted(self.host.sources.read(CppRegistrations, [root]).facts))
        self.paths = [path for path in paths if self._is_custom(path)]
        self.bindings = [each for path in self.paths for each in self._bindings_in(path)]

    def _is_custom(self, path):
        return isinstance(self.host.analysis(path), CustomAnalysis)

    def _bindings_in(self, path):
        """Those whose operator has one written schema, whatever they bind."""
        subject = Subject(File(self.host.read(path, CustomAnalysis), path, self.host))
        for each in subject.registrations:
            if each.kind == IMPL or (each.kind == DEF and each.function):
                sites = [
                    site
                    for site in subject.library.named(each.name)
                    if site.registration.kind == DEF
                    if site.registration.qualified_name == each.qualified_name
                ]
                if len(sites) == 1 and sites[0].registration.schema:
                    yield path, each, sites[0]

    def warns(self, path):
        return any(each.rule.code[:4] == "CU04" for each in self.host.check(path).diagnostics)

    def warns_after(self, path, edited, text):
        before = self.host.files.buffer(edited).text
        self._write(edited, text)
        warns = self.warns(path)
        self._write(edited, before)
        return warns

    def _write(self, path, text):
        self.host.files.open[path] = Buffer(text)
        self.host.sources.replace({path: text})


@pytest.fixture(scope="module", params=LEAST_FOUND)
def project(request):
    variable = request.param
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to a checkout")
    return Project(Path(os.environ[variable]), LEAST_FOUND[variable])


def test_the_project_has_no_warning(project):
    assert project.bindings
    assert [path for path in project.paths if project.warns(path)] == []


def schema_edits(schema):
    """Each is a span of the schema, and what changes the C++ type if it stands there."""
    for argument in schema.arguments:
        yield argument.base_span, "bool" if argument.base == "float" else "float"
        is_optional = argument.type.endswith("?")
        yield argument.type_span, argument.type[:-1] if is_optional else f"{argument.type}?"
        yield argument.span, f"int[] added, {argument}"
    for result in schema.returns:
        yield result.base_span, "bool" if result.base == "float" else "float"


def edited_schemas(project, site):
    """The defining file after each edit that leaves its schema valid."""
    literal, text = site.registration.schema, project.host.files.buffer(site.path).text
    for span, new in schema_edits(parse_schema(literal.text, site.registration.is_named)):
        after = literal.text[: span.start] + new + literal.text[span.end :]
        is_valid = not parse_schema(after, site.registration.is_named).problems
        if is_valid and literal.is_unbroken(span) and '"' not in new:
            start, end = literal.in_file(span)
            yield text[:start] + new + text[end:]


def test_edits_of_schemas(project):
    chance, found = random.Random(1), Counter()
    for path, _, site in chance.choices(project.bindings, k=TRIALS):
        if texts := list(edited_schemas(project, site)):
            found[project.warns_after(path, site.path, chance.choice(texts))] += 1
    print(f"{len(project.bindings)} bindings; found {found[True]} of {found.total()} edits")
    assert found[True] >= project.least_found * found.total()


def only_function(project, path, bound):
    """None if it is written twice, since an edit of one place would then make an overload."""
    visible = Visible(path, [bound.name.rpartition("::")[2]], project.host.files)
    places = visible.functions(bound.name, bound.span.start)
    comparison = Comparison(visible.index, DISPATCHER_TYPES)
    return comparison.function(places[0]) if len(places) == 1 else None


def test_edits_of_functions(project):
    chance, changing, harmless = random.Random(1), {}, {}
    wrappers = ("", "TORCH_FN", "TORCH_BOX")
    named = [
        (path, each.function)
        for path, each, _ in project.bindings
        if each.function and each.function.wrapper in wrappers
    ]
    for trial, (path, bound) in enumerate(chance.choices(named, k=TRIALS)):
        function = only_function(project, path, bound)
        edits = edits_of(function, chance) if function else []
        if edits := [each for each in edits if each.kind not in MOVES]:
            edit = chance.choice(edits)
            results = changing if edit.changes_type and edit.kind not in HARMLESS_HERE else harmless
            is_found = project.warns_after(path, function.definition.path, edit.text)
            results[f"{trial}: {edit}"] = is_found
    missed = [edit for edit, is_found in changing.items() if not is_found]
    print(f"{len(harmless)} harmless, {len(changing)} change the type; missed:", *missed, sep="\n")
    assert [edit for edit, is_found in harmless.items() if is_found] == []
    assert len(missed) <= 1 + 0.15 * len(changing)
