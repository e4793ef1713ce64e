"""Writes the skeleton of the fake that lets a compiler trace an operator."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from oplens.dialects.custom.ide.operators import Operator, Operators, plain_namespace
from oplens.dialects.custom.python_signatures import declaration, parameters_for
from oplens.engine.lint.diagnostics import Edit, Fix
from oplens.pytorch.library.index import Site
from oplens_grammar.library.registration import FAKE
from oplens_grammar.library.schema import Schema
from oplens_grammar.text import BOM, Span
from oplens_grammar.tokens import quoted

_NEW_FILE = "fakes.py"
_WIDTH = 88
_IMPORTS_TORCH = re.compile(rf"^{BOM}?import torch(?:\.[\w.]+)?[ \t]*(?:#.*)?\r?$", re.MULTILINE)
_FIRST_IMPORT = re.compile(r"^(?:import|from) (?!__future__)", re.MULTILINE)


def fake_skeleton(operator: Operator, operators: Operators) -> Iterator[Fix]:
    """Nothing if it has a fake, or a schema that PyTorch would refuse."""
    schemas = [each for each in operator.schemas if each.is_sound]
    if operator.has_fake or not schemas:
        return
    home = operator.definitions[0]
    fakes = _neighbouring_fakes(home, operators)
    spelt = Counter(plain_namespace(each.registration) for each in fakes).most_common(1)
    namespace = operator.run_time_namespace or (spelt[0][0] if spelt else operator.namespace)
    if not namespace:
        return
    path, files = _destination(home, fakes, namespace, operators), operators.workspace.files
    buffer = files.glance(path)
    if buffer is None and files.exists(path):
        return
    text = buffer.text if buffer else ""
    function = f"{operator.full_name.replace('.', '_').rstrip('_')}_fake"
    while re.search(rf"\b{function}\b", text):
        function += "_"
    skeleton = _skeleton(f"{namespace}::{operator.full_name}", function, schemas[0])
    edits = tuple(
        Edit(*each, None if path == operators.path else path) for each in _added(skeleton, text)
    )
    title = f"Write the fake of {quoted(operator.full_name)} in {path.name}"
    yield Fix(title, edits, safe=False, automatic=False)


def _neighbouring_fakes(home: Site, operators: Operators) -> list[Site]:
    """Those of the other operators that its file defines in its namespace."""
    key = home.path, home.registration.namespace
    sites = (s for s in operators.all_sites if (s.path, s.registration.namespace) == key)
    found = (site for operator in operators.of(sites) for site in operator.sites)
    return [each for each in found if each.registration.kind == FAKE]


def _destination(home: Site, fakes: list[Site], namespace: str, operators: Operators) -> Path:
    """A Python definition's own file. For C++, the Python that has done most for its like."""
    if home.registration.language != "cpp":
        return home.path
    python = [
        site
        for site in operators.all_sites
        if site.registration.language != "cpp" and site.registration.namespace == namespace
    ]
    for sites in (fakes, [each for each in python if each.registration.kind == FAKE], python):
        if counts := Counter(each.path for each in sites if not operators.is_test(each)):
            return counts.most_common(1)[0][0]
    return home.path.with_name(_NEW_FILE)


def _added(skeleton: str, text: str) -> Iterator[tuple[Span, str]]:
    if not _IMPORTS_TORCH.search(text):
        if first := _FIRST_IMPORT.search(text):
            yield Span(first.start(), first.start()), "import torch\n"
        else:
            skeleton = f"import torch\n\n\n{skeleton}"
    end = len(text.rstrip())
    yield Span(end, len(text)), f"\n\n\n{skeleton}" if text.strip(BOM).strip() else skeleton


def _skeleton(qualified_name: str, function: str, schema: Schema) -> str:
    parameters = list(_parameters(schema))
    head = f"def {function}({', '.join(parameters)}):"
    if len(head) > _WIDTH:
        head = "".join([f"def {function}(\n", *(f"    {each},\n" for each in parameters), "):"])
    body = "return None"
    if schema.returns or schema.varreturns:
        returns = str(schema).rpartition(") -> ")[2]
        hint = f"Return {returns}. Get shapes, dtypes and devices right, and read no data."
        body = f"# {hint}\n    raise NotImplementedError"
    return f'@torch.library.register_fake("{qualified_name}")\n{head}\n    {body}\n'


def _parameters(schema: Schema) -> Iterator[str]:
    parameters, count = parameters_for(schema), len(schema.positional)
    default = ""
    for each in parameters[:count]:
        # Python allows no parameter without a default after one that has it.
        default = each.default or ("None" if default else "")
        name = each.name + "_" if keyword.iskeyword(each.name) else each.name
        yield declaration(each._replace(name=name, default=default))
    keywords = [each for each in parameters[count:] if not keyword.iskeyword(each.name)]
    if schema.varargs or keywords:
        yield "*args" if schema.varargs else "*"
    yield from map(declaration, keywords)
    if len(keywords) < len(schema.keywords):
        yield "**kwargs"
