from itertools import accumulate
from random import Random

from oplens_grammar.offsets import Offsets


def test_offsets_agree_with_adding_up_the_lengths():
    random = Random(0)
    origin, lengths = 0, []
    offsets = Offsets(origin)
    for _ in range(2000):
        first = random.randint(0, len(lengths))
        last = min(len(lengths), first + random.randint(0, 3))
        new = [random.randint(0, 9) for _ in range(random.randint(0, 3))]
        origin = origin if first else random.randint(0, 1)
        older = offsets, list(offsets)
        offsets = offsets.replaced(first, last, offsets[first] if first else origin, new)
        lengths[first:last] = new
        expected = list(accumulate(lengths, initial=origin))
        assert list(offsets) == offsets[:] == expected
        assert offsets[-1] == expected[-1]
        assert list(older[0]) == older[1]
