"""The "did you mean" behind every unknown word."""

from collections.abc import Iterable
from functools import lru_cache

_LONGEST_WORD = 200
_LONGEST_REMEMBERED = 100


def closest(word: str, candidates: Iterable[str]) -> str | None:
    if not word or len(word) > _LONGEST_WORD:
        return None
    candidates = frozenset(candidates)
    # A type that a release dropped is in hundreds of entries. Long lists are not worth keeping.
    search = _remembered if len(candidates) <= _LONGEST_REMEMBERED else _search
    return search(word, candidates)


def _search(word: str, candidates: frozenset[str]) -> str | None:
    from difflib import get_close_matches

    ordered = sorted(candidates)
    by_lower_case = {candidate.lower(): candidate for candidate in ordered}
    # Swapped letters are the commonest slip, and the one that difflib scores worst.
    letters = sorted(word.lower())
    same_letters = [lower for lower in by_lower_case if sorted(lower) == letters]
    found = get_close_matches(word.lower(), same_letters, 1, 0.5) or get_close_matches(
        word.lower(), by_lower_case, 1, 0.65
    )
    return by_lower_case[found[0]] if found else None


_remembered = lru_cache(maxsize=64)(_search)
