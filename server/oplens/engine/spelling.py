"""The "did you mean" behind every unknown word."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

_LONGEST_WORD = 200
_MOST_REMEMBERED = 4096
_MOST_FOLLOWED = 64
"""After more new names than this, starting afresh is quicker."""
_LEAST_LIKENESS, _LEAST_LIKENESS_OF_SAME_LETTERS = 0.65, 0.5

_Rank = tuple[bool, float, str, str]
"""Whether it has the same letters, how alike it is, then the name in lower case and as written."""
_TOO_FAR: _Rank = (False, 0.0, "", "")


def closest(word: str, candidates: Iterable[str]) -> str | None:
    """For a short or lasting list. Keep a `Speller` for a long one that changes."""
    return _speller_of(frozenset(candidates)).closest(word)


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    found = closest(word, candidates)
    return f"; did you mean `{found}`?" if found else ""


def is_slip(word: str, name: str) -> bool:
    """Whether one character was added, dropped, changed or swapped with the next."""
    start = 0
    while start < min(len(word), len(name)) and word[start] == name[start]:
        start += 1
    a, b = word[start:], name[start:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


class Speller:
    """Remembers its guesses, and keeps them right while names come and go."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = set(names)
        self._index: _Index | None = None
        self._newcomers = _Index(())
        """The names that came after the index was made."""
        self._guesses: dict[str, _Rank] = {}
        self._words: _Index | None = None
        """The keys of `_guesses`."""

    def closest(self, word: str) -> str | None:
        if not word or len(word) > _LONGEST_WORD:
            return None
        if word not in self._guesses:
            if len(self._guesses) >= _MOST_REMEMBERED:
                del self._guesses[next(iter(self._guesses))]
            self._guesses[word], self._words = self._search(word), None
        return self._guesses[word][-1] or None

    def become(self, names: set[str]) -> None:
        self.update(self.names - names, names - self.names)

    def update(self, gone: Collection[str], come: Collection[str]) -> None:
        self.names.difference_update(gone)
        self.names.update(come)
        if gone:
            outdated = [word for word, rank in self._guesses.items() if rank[-1] in gone]
            for word in outdated:
                del self._guesses[word]
        if len(come) > _MOST_FOLLOWED:
            self._guesses, self._index = {}, None
        elif come:
            self._admit(come)

    def _admit(self, come: Collection[str]) -> None:
        newcomers = self.names.intersection([*self._newcomers.names, *come])
        self._newcomers = _Index(newcomers)
        if len(newcomers) > _MOST_FOLLOWED:
            self._index = None
        if not self._guesses:
            return
        words = self._words = self._words or _Index(self._guesses)
        for name in come:
            for word, limit in words.near(name):
                if word in self._guesses and _rank(word, name, limit) > self._guesses[word]:
                    self._guesses[word] = max(self._guesses[word], _true_rank(word, name))

    def _search(self, word: str) -> _Rank:
        if self._index is None:
            self._index, self._newcomers = _Index(self.names), _Index(())
        near = (*self._index.near(word), *self._newcomers.near(word))
        hopes = [_rank(word, name, limit) for name, limit in near if name in self.names]
        best = _TOO_FAR
        for hope in sorted(hopes, reverse=True):
            if hope <= best:
                break
            best = max(best, _true_rank(word, hope[-1]))
        return best


_speller_of = lru_cache(maxsize=128)(Speller)


def _true_rank(word: str, name: str) -> _Rank:
    from difflib import SequenceMatcher

    return _rank(word, name, SequenceMatcher(None, name.lower(), word.lower()).ratio())


def _rank(word: str, name: str, likeness: float) -> _Rank:
    # Swapped letters are the commonest slip, and the one that difflib scores worst.
    same_letters = len(word) == len(name) and sorted(word.lower()) == sorted(name.lower())
    least = _LEAST_LIKENESS_OF_SAME_LETTERS if same_letters else _LEAST_LIKENESS
    return (same_letters, likeness, name.lower(), name) if likeness >= least else _TOO_FAR


class _Index:
    """Rules out nearly all names at once, so that difflib need compare only a few.

    The longest common subsequence limits difflib's ratio. The bit-parallel algorithm finds it for
    every name together: an integer has a bit for each character, and a spare one between names.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        lowered = [name.lower() for name in self.names]
        self._text = " ".join(lowered)
        self._lengths = list(map(len, lowered))
        self._starts = list(accumulate((length + 1 for length in self._lengths), initial=0))
        self._all = int("0" + "0".join("1" * length for length in self._lengths), 2)
        self._zeros = dict.fromkeys(map(ord, set(self._text)), "0")
        self._places: dict[str, int] = {}

    def near(self, word: str) -> Iterator[tuple[str, float]]:
        """The names that may be near, each with the highest likeness that it can have."""
        word, unmatched = word.lower(), self._all
        # Sums carry leftwards, so names are read from their ends.
        for letter in reversed(word):
            matched = unmatched & self._places_of(letter)
            unmatched = ((unmatched + matched) | (unmatched - matched)) & self._all
        count = format(unmatched, f"0{len(self._text)}b").count
        size = len(word)
        for name, start, length in zip(self.names, self._starts, self._lengths, strict=False):
            limit = 2 * count("0", start, start + length) / (size + length or 1)
            if limit >= (_LEAST_LIKENESS_OF_SAME_LETTERS if length == size else _LEAST_LIKENESS):
                yield name, limit

    def _places_of(self, letter: str) -> int:
        if ord(letter) not in self._zeros:
            return 0
        if letter not in self._places:
            self._places[letter] = int(self._text.translate(self._zeros | {ord(letter): "1"}), 2)
        return self._places[letter]
