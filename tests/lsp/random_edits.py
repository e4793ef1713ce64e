"""Edits as people make them. Each gives the start, the end and the new text of one splice."""

import re

OPERATORS = """\
# Invented operators: naïve, 光, 😀
- func: glow(Tensor self, *, float gain=1.0) -> Tensor
  variants: &both function, method
  structured_delegate: glow.out
  tags: [shiny]

- func: glow_(Tensor(a!) self, *, float gain=1.0) -> Tensor(a!)
  variants: *both
  structured_delegate: glow.out
  tags: [shiny, inplace]

- func: glow.out(Tensor self, *, float gain=1.0, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: glow_out
  tags: [shiny, out]

- func: "shimmer(Tensor self, int[2] size, str mode='soft') -> Tensor"
  dispatch: &everywhere
    CompositeExplicitAutograd: shimmer
  autogen: shimmer.out

- func: >-
    flicker(Tensor self,
    Tensor? mask=None) -> (Tensor low, Tensor high)
  python_module: nn

- func: peek(Tensor(a) self) -> Tensor(a)
  dispatch:
    CompositeExplicitAutograd: peek

- func: peek_copy(Tensor self) -> Tensor
  dispatch:
    CompositeExplicitAutogradNonFunctional: peek_copy
  tags: view_copy

- {func: 'dim(Tensor self) -> int', variants: method}
"""

_KEYS = [*"abgTx_.,:!?*=-># \t\n", "\r\n", "\r", "é", "光", "😀", "\u2028", "\x85", "\x0c"]
_LINES = ["---", "...", "- *entry", "  <<: *entry", "  dispatch: *everywhere", "  note: |", "-"]
_LINES += ["  variants: *both", "# oplens: ignore", "  # é😀", "  autogen: glow.out"]


def _pick(random, pattern, text):
    spans = [found.span() for found in re.finditer(pattern, text, re.MULTILINE)]
    return random.choice(spans or [(0, 0)])


def _entry(random, text):
    return _pick(random, r"^- .*\n(?:[ \r\n].*\n)*", text)


def typo(random, text):
    start = random.randint(0, len(text))
    end = min(len(text), start + random.choice([0, 0, 1, 1, 5]))
    return start, end, random.choice(["", *_KEYS])


def opened(random, text):
    _, end = _pick(random, r": |\(|, |^- ", text)
    return end, end, random.choice("\"'[{(|>")


def deleted_func(random, text):
    return *_pick(random, random.choice([r"- func:", r"- func:.*\n", r"^- "]), text), ""


def renamed(random, text):
    names = ["glow", "shimmer", "peek", "flicker"]
    return *_pick(random, "|".join(names), text), random.choice(names)


def pasted(random, text):
    start, end = _entry(random, OPERATORS)
    at, _ = _pick(random, "^", text)
    return at, at, OPERATORS[start:end]


def cut(random, text):
    return *_entry(random, text), ""


def moved(random, text):
    (start, end), (_, last) = sorted([_entry(random, text), _entry(random, text)])
    return start, last, text[end:last] + text[start:end]


def anchored(random, text):
    _, end = _pick(random, r": |^- ", text)
    return end, end, random.choice(["&both ", "&entry ", "&entry\n  ", "*both ", "&everywhere "])


def new_line(random, text):
    at, _ = _pick(random, "^", text)
    return at, at, random.choice(_LINES) + "\n"


def other_line_ends(random, text):
    return 0, len(text), re.sub(r"\r?\n", random.choice(["\n", "\r\n"]), text)


_KINDS = [typo] * 4 + [opened, deleted_func, renamed, pasted, cut, moved, anchored, new_line]


def random_edit(random, text):
    return random.choice([*_KINDS, other_line_ends])(random, text)
