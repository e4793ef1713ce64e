"""Whether the C++ near a file is the code that the file speaks of."""

from pathlib import Path

_TEST_FOLDERS = frozenset({"test", "tests", "testing", "testdata", "test_data", "fixtures"})
_FIRST_KERNELS = 10
_AWAITING_AUTHOR = 20


def is_fixture(source: Path, file: Path) -> bool:
    """Whether the source lies in a folder of tests, and the file outside that folder."""
    return any(
        folder.name.lower() in _TEST_FOLDERS and not file.is_relative_to(folder)
        for folder in source.parents
    )


def has_almost_none(found: int, absent: int) -> bool:
    """Whether sources define under a fifth of a file's kernels. A short new list is exempt."""
    return absent > _FIRST_KERNELS and 4 * found < absent


def has_nearly_all(found: int, absent: int) -> bool:
    """Whether so few kernels are absent that they cannot be taken to live somewhere else."""
    is_few = absent <= _AWAITING_AUTHOR or 3 * absent <= found
    return is_few and not has_almost_none(found, absent)
