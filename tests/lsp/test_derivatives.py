"""derivatives.yaml and its operators, both open in an editor and neither saved."""

from random import Random

import pytest
from lsprotocol import types

from tests.dialects.derivatives.test_derivative_features import (
    COMPOSITE_VARIANT,
    ENTRY,
    FULL,
    GLOW_,
    NATIVE,
)
from tests.lsp.random_edits import cut, moved, pasted, typo
from tests.lsp.test_equals_fresh_check import fresh, go_back, shown, splice


@pytest.fixture
async def tabs(editor, native):
    texts = {native: NATIVE, native.with_name("derivatives.yaml"): FULL}
    for path, text in texts.items():
        path.write_bytes(text.encode())
    return {path: await editor.open(path) for path in texts}


def codes(tab):
    errors = (d for d in tab.diagnostics or () if d.severity == types.DiagnosticSeverity.Error)
    return [each.code for each in errors]


async def test_an_edit_in_either_file_updates_the_other(tabs):
    operators, derivatives = tabs.values()
    await operators.replace('mode="a"', 'mode="b"')
    assert codes(derivatives) == ["DV012"]
    await operators.rewrite(COMPOSITE_VARIANT)
    assert (codes(operators), codes(derivatives)) == (["NF601"], [])
    await derivatives.rewrite("[]")
    assert codes(operators) == []


async def test_requests_cross_between_the_files(tabs):
    operators, derivatives = tabs.values()
    (place,) = await derivatives.ask(
        types.TEXT_DOCUMENT_DEFINITION, position=derivatives.at("other|_t")
    )
    assert (place.uri, place.range) == (operators.uri, operators.range_of("other"))
    hover = await derivatives.ask(types.TEXT_DOCUMENT_HOVER, position=derivatives.at("gl|ow("))
    assert "backward and forward mode" in hover.contents.value
    await derivatives.rewrite(f"{ENTRY}- name: glow_")
    offered = await derivatives.ask(
        types.TEXT_DOCUMENT_COMPLETION, position=derivatives.at("glow_|")
    )
    assert GLOW_ in [each.label for each in offered.items]


async def test_diagnostics_equal_a_fresh_checks(editor, tabs):
    random, seen = Random(1), set()
    originals = {path: tab.text for path, tab in tabs.items()}
    for _ in range(50):
        path, tab = random.choice(list(tabs.items()))
        if tab.text != originals[path] and random.random() < 0.6:
            tab.send(go_back(tab, originals[path]))
        else:
            edit = random.choice([typo, typo, cut, moved, pasted])
            tab.send(splice(tab, *edit(random, tab.text)))
        await editor.settle()
        for path, tab in tabs.items():
            assert shown(tab) == fresh(path, tabs)
            seen.update(codes(tab))
    assert {"DV011", "DV012"} <= seen
