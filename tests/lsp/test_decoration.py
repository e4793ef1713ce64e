from random import Random

import pytest
from lsprotocol import types

from tests.lsp import clients
from tests.lsp.test_navigation import EVERYTHING, SAVED_AS, TEXT
from tests.lsp.text_model import ENCODINGS, splits_crlf

FULL = types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL
RANGE = types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE


def decoded(tab, tokens):
    legend = tab.editor.offers.semantic_tokens_provider.legend
    found, line, column = [], 0, 0
    for down, right, length, kind, bits in zip(*[iter(tokens.data)] * 5, strict=True):
        line, column = line + down, right if down else column + right
        where = types.Range(types.Position(line, column), types.Position(line, column + length))
        modifiers = [name for bit, name in enumerate(legend.token_modifiers) if bits >> bit & 1]
        found.append((tab.text_in(where), legend.token_types[kind], *modifiers))
    return found


@pytest.mark.parametrize("encoding", ENCODINGS)
async def test_tokens_of_a_signature_however_it_is_written(start, native, encoding):
    signature = (
        'ns::glow_(Tensor(a!)[] self, str s="é😀 x", *, int[2] n=[1,-2], Layout? k=None) -> ()'
    )
    tab = await (await start(client=clients.rich(encoding))).open(native, "")
    for text in (
        f"\ufeff- func: {signature}",
        f"# é\n- func: '{signature}'\n",
        "- func: >-\r\n    " + signature.replace(", ", ",\r\n    ") + "\r\n",
    ):
        await tab.rewrite(text)
        assert decoded(tab, await tab.ask(FULL)) == [
            ("ns", "namespace"),
            ("glow_", "function", "declaration"),
            ("Tensor", "type"),
            ("a!", "modifier"),
            ("[]", "type"),
            ("self", "parameter", "declaration", "modification"),
            ("str", "type"),
            ("s", "parameter", "declaration"),
            ('"é😀 x"', "string"),
            ("*", "operator"),
            ("int[2]", "type"),
            ("n", "parameter", "declaration"),
            ("1", "number"),
            ("-2", "number"),
            ("Layout?", "type"),
            ("k", "parameter", "declaration"),
            ("None", "keyword"),
            ("->", "operator"),
        ]
    await tab.rewrite(f"- func: {signature}".replace("😀 ", "😀\n    "))
    strings = [text for text, kind, *_ in decoded(tab, await tab.ask(FULL)) if kind == "string"]
    assert strings == ['"é😀', 'x"']


async def test_only_the_range_and_the_kinds_that_the_client_asks_for(start, native):
    support = {
        "requests": {"range": True},
        "tokenTypes": ["function", "parameter"],
        "tokenModifiers": [],
        "formats": ["relative"],
    }
    tab = await (await start(client=clients.client(semanticTokens=support))).open(native, TEXT)
    found = await tab.ask(RANGE, range=tab.range_of("- func: glow(Tensor self)"))
    assert decoded(tab, found) == [("glow", "function"), ("self", "parameter")]


async def test_deltas_keep_the_client_equal_to_a_fresh_answer_while_typing(start, native):
    tab = await (await start(client=clients.minimal())).open(native, SAVED_AS["crlf"])
    first = await tab.ask(FULL)
    data, result_id, random = list(first.data), first.result_id, Random(3)
    pieces = ["", "", "\r\n", "- func: halo(int n=1) -> int\r\n", "'", "[", " ", "😀", "# ", "x"]
    for _ in range(150):
        at = random.randrange(1, len(tab.text))
        end = min(len(tab.text), at + random.choice([0, 0, 1, 5]))
        if splits_crlf(tab.text, at) or splits_crlf(tab.text, end):
            continue
        tab.send(tab.splice(at, end, random.choice(pieces)))
        method = types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA
        delta = await tab.ask(method, previous_result_id=result_id)
        for edit in delta.edits:
            data[edit.start : edit.start + edit.delete_count] = edit.data
        result_id = delta.result_id
        assert data == list((await tab.ask(RANGE, range=EVERYTHING)).data), tab.text
        assert await tab.ask(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL) is not None
        assert await tab.ask(types.TEXT_DOCUMENT_FOLDING_RANGE) is not None
    assert list((await tab.ask(method, previous_result_id="unknown")).data) == data


async def test_a_hint_names_the_kernel_that_no_line_does(editor, native):
    implicit = [
        "- func: halo(Tensor self, str s='😀') -> Tensor",
        "- func: halo.out(Tensor self, str s='😀', *, Tensor(a!) out) -> Tensor(a!)",
    ]
    others = (
        "- func: dim(Tensor self) -> Tensor\n  dispatch:\n    CompositeImplicitAutograd: dim\n"
        "- func: fade(Tensor self) -> Tensor\n  dispach:\n    CPU: fade\n"
        "- func: half(Tens\n"
    )
    tab = await editor.open(native, "  # note\n".join([*implicit, others + TEXT]))
    found = await tab.ask(types.TEXT_DOCUMENT_INLAY_HINT, range=EVERYTHING)
    assert [(each.position, each.label) for each in found] == [
        (tab.range_of(implicit[0]).end, "CompositeImplicitAutograd: halo"),
        (tab.range_of(implicit[1]).end, "CompositeImplicitAutograd: halo_out"),
    ]
    second = await tab.ask(types.TEXT_DOCUMENT_INLAY_HINT, range=tab.range_of(implicit[1]))
    assert list(second) == [found[1]]
