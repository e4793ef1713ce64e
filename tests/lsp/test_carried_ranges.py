from random import Random

import pytest

from oplens.lsp.state.carried_ranges import CarriedRanges
from oplens_grammar.text import Buffer, Span

PIECES = ["a", "bc", " ", "\n", "\r", "\r\n", "é", "😀"]


def some_text(random, most):
    return "".join(random.choices(PIECES, k=random.randrange(most)))


def some_span(random, text):
    start = random.randint(0, len(text))
    return Span(start, min(len(text), start + random.randrange(4)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_ranges_after_edits_equal_fresh_ones(encoding):
    random = Random(0)
    for _ in range(150):
        buffer, ranges = Buffer(some_text(random, 30)), CarriedRanges(encoding)
        for _ in range(8):
            for _ in range(random.choice([0, 1, 1, 1, 2, 12])):
                buffer = buffer.replace(some_span(random, buffer.text), some_text(random, 4))
            size, fresh = len(buffer.text), Buffer(buffer.text)
            spans = [Span(a, b) for a in range(size + 1) for b in range(a, min(size, a + 2) + 1)]
            expected = [sum(fresh.range(span, encoding), ()) for span in spans]
            assert ranges.locate(buffer, spans) == expected
