"""Who may import whom. An import inside a function counts like any other."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS
from oplens.engine.dialect.dialect import load
from oplens.engine.ide.features import Features

ROOT = Path(__file__).resolve().parents[1]
MODULES = {
    ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in (ROOT / "grammar", ROOT / "codegen", ROOT / "server")
    for path in folder.rglob("*.py")
}
TREES = {module: ast.parse(path.read_bytes()) for module, path in MODULES.items()}
DIALECT_PACKAGES = {".".join(type(each).__module__.split(".")[:3]) for each in DIALECTS}
FRAMEWORKS = {"oplens.pytorch", "oplens.paddle"}
FRAMEWORK_GRAMMARS = {
    f"oplens_grammar.{name}" for name in ("aten", "executorch", "paddle", "specs")
}
FRONTS = {"oplens.cli", "oplens.lsp"}


def imported_by(module, *, for_types):
    """The modules that it imports; with `for_types`, under `if TYPE_CHECKING` too."""
    path = MODULES[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    found = set()
    pending = list(TREES[module].body)
    while pending:
        match node := pending.pop():
            case ast.Import(names):
                found.update(alias.name for alias in names)
            case ast.ImportFrom(written, names, level):
                source = resolve_name("." * level + (written or ""), package)
                parts = (f"{source}.{alias.name}" for alias in names)
                found.update(part if part in MODULES else source for part in parts)
            case ast.If(ast.Name("TYPE_CHECKING")) if not for_types:
                pending += node.orelse
            case _:
                children = ast.iter_child_nodes(node)
                pending += (each for each in children if not isinstance(each, ast.expr))
    return found - {module}


IMPORTS = [(each, name) for each in MODULES for name in imported_by(each, for_types=True)]


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


def test_imports_make_no_circle():
    graph = {module: imported_by(module, for_types=False) for module in MODULES}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


@pytest.mark.parametrize("dialect", sorted(DIALECT_PACKAGES))
def test_a_dialect_is_imported_only_from_its_own_folder(dialect):
    importers = {module for module, name in IMPORTS if within(name, {dialect})}
    assert dialect in MODULES
    assert [module for module in importers if not within(module, {dialect})] == []


@pytest.mark.parametrize(
    ("importers", "forbidden"),
    [
        ({"oplens_grammar"}, {"oplens", "oplens_codegen"}),
        ({"oplens_codegen"}, {"oplens"}),
        ({"oplens.engine", *FRONTS}, FRAMEWORKS | FRAMEWORK_GRAMMARS),
        ({"oplens.engine", *FRAMEWORKS}, {"oplens.dialects", *FRONTS}),
        ({"oplens.dialects"}, FRONTS),
        ({"oplens.pytorch"}, {"oplens.paddle"}),
        ({"oplens.paddle"}, {"oplens.pytorch"}),
        ({"oplens.lsp"}, {"oplens.cli"}),
        ({"oplens", "oplens_grammar"}, {"torch", "torchgen", "yaml", "tests"}),
    ],
    ids=lambda packages: ",".join(sorted(packages)),
)
def test_imports_go_one_way(importers, forbidden):
    assert {each for each in importers | forbidden if each.startswith("oplens")} <= MODULES.keys()
    theirs = [(module, name) for module, name in IMPORTS if within(module, importers)]
    assert [(module, name) for module, name in theirs if within(name, forbidden)] == []


def test_only_the_server_speaks_lsp():
    speakers = {module for module, name in IMPORTS if within(name, {"pygls", "lsprotocol"})}
    assert {".".join(module.split(".")[:2]) for module in speakers} == {"oplens.lsp"}


def test_the_registry_knows_each_dialect_by_its_name():
    assert DIALECTS.names == tuple(each.analysis_class.dialect_name for each in DIALECTS)


@pytest.mark.parametrize("dialect", list(DIALECTS), ids=DIALECTS.names)
def test_a_dialect_names_classes_in_its_own_folder(dialect):
    features = load(dialect.features_class)
    assert issubclass(features, Features)
    assert within(features.__module__, {type(dialect).__module__.rpartition(".")[0]})
    assert not dialect.builder_class or callable(load(dialect.builder_class))
