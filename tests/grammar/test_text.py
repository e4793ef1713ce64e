import re
from itertools import accumulate, takewhile
from random import Random

import pytest

from oplens_grammar import text as text_module
from oplens_grammar.text import Buffer, Position, Span, common_ends
from tests.lsp.text_model import ENCODINGS, lines_of, position_of, splits_crlf, width

PIECES = ["a", "glow ", "é", "光", "😀", "\n", "\n", "\r\n", "\r", "\x0c", "\u2028", "\ufeff"]


def random_text(random, most):
    return "".join(random.choices(PIECES, k=random.randint(0, most)))


def line_spans(text):
    starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
    return [Span(at, at + len(line)) for at, line in zip(starts, lines_of(text), strict=True)]


def shared_start(one, other):
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def compare(random, buffer, text):
    encoding = random.choice(ENCODINGS)
    spans = line_spans(text)
    if random.random() < 0.5:
        offset = random.randint(0, len(text))
        outside_crlf = offset - splits_crlf(text, offset)
        line, column = position_of(text, outside_crlf, encoding)
        assert buffer.position(offset, encoding) == (line, column)
        assert buffer.line_at(offset) == spans[line]
    else:
        line, column = random.randint(0, len(spans) + 1), random.randint(0, 12)
        start, end = spans[line] if line < len(spans) else (len(text), len(text))
        columns = accumulate(width(character, encoding) for character in text[start:end])
        assert buffer.line(line) == (start, end)
        expected = start + sum(reached <= column for reached in columns)
        assert buffer.offset(Position(line, column), encoding) == expected


@pytest.mark.parametrize(("gap", "size"), [(1, 20), (3, 60), (16, 300), (4096, 12_000)])
def test_buffer_agrees_with_a_naive_model(monkeypatch, gap, size):
    monkeypatch.setattr(text_module, "_CHECKPOINT_GAP", gap)
    monkeypatch.setattr(text_module, "_CHUNK", gap)
    random = Random(gap)
    for _ in range(max(2, 4000 // size)):
        text = random_text(random, size)
        buffer = Buffer(text)
        for _ in range(30):
            start = random.randint(0, len(text))
            end = min(len(text), start + random.choice([0, 0, 1, 2, size // 3]))
            new = random_text(random, random.choice([1, 2, size // 3]))
            older = buffer, text
            buffer, text = buffer.replace(Span(start, end), new), text[:start] + new + text[end:]
            assert buffer.text == text
            for _ in range(random.randint(0, 3)):
                compare(random, buffer, text)
            compare(random, *older)


def test_offsets_past_the_end_are_clamped():
    assert Buffer("a\nbc").position(99) == (1, 2)


@pytest.mark.parametrize("size", [4, 100, 3000, 100_000])
def test_common_ends_agrees_with_a_naive_model(size):
    random = Random(size)
    for _ in range(20 if size > 3000 else 300):
        letters = random.choice(["a", "ab", "aé😀\n"])
        old = "".join(random.choices(letters, k=random.randint(0, size)))
        start = random.randint(0, len(old))
        end = start + random.choice([0, 1, 40, size])
        new = old[:start] + "".join(random.choices(letters, k=random.randint(0, 3))) + old[end:]
        prefix = shared_start(old, new)
        suffix = shared_start(old[prefix:][::-1], new[prefix:][::-1])
        assert common_ends(old, new) == (prefix, suffix)


def test_what_a_buffer_calls_unchanged_is_shared():
    random = Random(0)
    buffers = [Buffer(random_text(random, 200))]
    for _ in range(200):
        start = random.randint(0, len(buffers[-1].text))
        span = Span(start, min(len(buffers[-1].text), start + random.randint(0, 3)))
        new = buffers[-1].replace(span, random_text(random, 3))
        assert new.unchanged_since(buffers[-1]) == (start, len(buffers[-1].text) - span.end)
        for old in buffers[-12:]:
            hint = new.unchanged_since(old)
            assert common_ends(old.text, new.text, hint) == common_ends(old.text, new.text)
        buffers.append(new)


def test_a_range_is_its_two_positions():
    random = Random(0)
    for _ in range(500):
        buffer, encoding = Buffer(random_text(random, 12)), random.choice(ENCODINGS)
        span = Span(*sorted(random.randint(0, len(buffer.text) + 1) for _ in range(2)))
        assert buffer.range(span, encoding) == tuple(buffer.position(at, encoding) for at in span)
