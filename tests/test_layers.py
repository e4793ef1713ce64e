"""Who may import whom."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

from oplens.dialects import DIALECTS

ROOT = Path(__file__).resolve().parents[1]
DIALECT_PACKAGES = {".".join(type(each).__module__.split(".")[:2]) for each in DIALECTS}
DIALECT_GRAMMARS = {name.replace("oplens", "oplens_grammar") for name in DIALECT_PACKAGES}
FRONTS = {"oplens.cli", "oplens.lsp"}


def imports():
    """Each importing module with a name that it imports, inside functions too."""
    for folder in (ROOT / "grammar", ROOT / "codegen", ROOT / "server"):
        for path in folder.rglob("*.py"):
            module = ".".join(path.relative_to(folder).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    relative = "." * node.level + (node.module or "")
                    source = resolve_name(relative, module.rpartition(".")[0])
                    yield from ((module, f"{source}.{alias.name}") for alias in node.names)


IMPORTS = sorted(imports())


def within(name, packages):
    return any(f"{name}.".startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize(
    ("importers", "forbidden"),
    [
        ({"oplens_grammar"}, {"oplens", "oplens_codegen"}),
        ({"oplens_codegen"}, {"oplens"}),
        ({"oplens.engine"}, {"oplens.dialects", *FRONTS}),
        ({"oplens.engine", *FRONTS}, DIALECT_PACKAGES | DIALECT_GRAMMARS),
        (DIALECT_PACKAGES, {"oplens.dialects", *FRONTS}),
        ({"oplens.lsp"}, {"oplens.cli"}),
        ({"oplens", "oplens_grammar"}, {"torch", "torchgen", "yaml", "tests"}),
    ],
    ids=lambda packages: ",".join(sorted(packages)),
)
def test_imports_go_one_way(importers, forbidden):
    theirs = [(module, name) for module, name in IMPORTS if within(module, importers)]
    assert theirs
    assert [(module, name) for module, name in theirs if within(name, forbidden)] == []


def test_only_the_server_speaks_lsp():
    speakers = {module for module, name in IMPORTS if within(name, {"pygls", "lsprotocol"})}
    assert {".".join(module.split(".")[:2]) for module in speakers} == {"oplens.lsp"}


def test_the_registry_knows_each_dialect_by_its_name():
    assert DIALECTS.names == tuple(each.name for each in DIALECTS)
