"""Finds the entry on which a generator fails, by running it on ever fewer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence


async def narrow(
    families: Sequence[Sequence[int]],
    suspects: Sequence[Sequence[int]],
    fails: Callable[[list[int]], Awaitable[bool]],
) -> int | None:
    """Entries are indices. None if the failure needs no entry, or those of several families."""

    async def fail(some: Sequence[Sequence[int]]) -> bool:
        return await fails(sorted(index for family in some for index in family))

    if not families or await fail([]):
        return None
    left = suspects if suspects and await fail(suspects) else families
    while len(left) > 1:
        first, second = left[: len(left) // 2], left[len(left) // 2 :]
        if await fail(first):
            left = first
        elif await fail(second):
            left = second
        else:
            return None
    # Entries of a family need each other, so drop only those without which it still fails.
    needed = list(left[0])
    for index in left[0]:
        others = [each for each in needed if each != index]
        if others and await fails(others):
            needed = others
    return needed[-1]
