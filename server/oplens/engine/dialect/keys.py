"""The table of a dialect's keys. It drives their checks, their completion and their hover."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from oplens_grammar.yaml.nodes import Mapping, Node, Pair, Scalar, Sequence

ANY_NAME = "*"
"""In place of a key's name, where the user chooses the names."""

Opening = Literal["plain", "table", "items", "unindented items", "[]", "()"]
"""How a value begins: after the colon, on the lines below, or inside brackets."""


class Key:
    """One key. `kinds` are the kinds of YAML value that it takes; with none given, it takes all."""

    def __init__(
        self,
        name: str,
        kinds: str,
        meaning: str,
        *,
        expected: str = "",
        example: str = "",
        required: bool = False,
        rivals: tuple[str, ...] = (),
        opening: Opening | None = None,
        keys: Keys | None = None,
    ) -> None:
        self.name, self.meaning, self.example = name, meaning, example
        self.kinds = kinds.split()
        self.expected = expected
        """Completes "`key` must be ...", where the name of the first kind would not do."""
        self.is_required = required
        self.rivals = rivals
        """The keys beside which this one is not offered."""
        self.opening: Opening = opening or ("table" if "mapping" in self.kinds else "plain")
        self.keys = keys
        """Those of its mapping, or of each item if it takes a list."""

    def takes(self, value: Node) -> bool:
        return value.kind in self.kinds or not self.kinds


class Keys(dict[str, Key]):
    """The keys of one kind of mapping by name, in their customary order."""

    def __init__(
        self,
        *keys: Key,
        holder: str = "entry",
        ignores_unknown: bool = False,
        takes_later: bool = False,
    ) -> None:
        super().__init__((key.name, key) for key in keys)
        self.holder = holder
        """What messages call the mapping."""
        self.ignores_unknown = ignores_unknown
        """Whether the generator passes over a key that it does not know."""
        self.takes_later = takes_later
        """Whether the later of a repeated key counts, here and in the tables below."""

    def find(self, path: Iterable[str]) -> Key | None:
        """The key that these names lead to. Lists on the way take no place in the path."""
        key, table = None, self
        for name in path:
            key = table.get(name) or table.get(ANY_NAME)
            if key is None:
                return None
            table = key.keys or _NO_KEYS
        return key

    def everywhere(self, above: str = "") -> Iterator[tuple[str, Key]]:
        """The keys of this table and then of those below, each with a path like `kernel.func`."""
        for name, key in self.items():
            yield above + name, key
        for name, key in self.items():
            if key.keys:
                yield from key.keys.everywhere(f"{above}{name}.")

    def sections(self, entry: Node | None) -> list[Section]:
        """The mappings of an entry that have a table of keys, outermost first."""
        if not isinstance(entry, Mapping):
            return []
        sections = [Section(self, "", entry, self.takes_later)]
        for section in sections:  # It grows as nested mappings are found.
            for name, pair in section.pairs.items():
                key = section.keys.get(name) or section.keys.get(ANY_NAME)
                if key and key.keys:
                    path = section.path_of(key.name)
                    for node in _mappings_in(key, pair.value):
                        sections.append(Section(key.keys, path, node, self.takes_later))
        return sections


_NO_KEYS = Keys()


class Section:
    """A mapping as it is written, with the table of the keys that it may have."""

    __slots__ = ("keys", "node", "pairs", "path")

    def __init__(self, keys: Keys, path: str, node: Mapping, takes_later: bool) -> None:
        self.keys, self.node = keys, node
        self.path = path
        """Of the key that holds it; empty for the entry itself."""
        self.pairs: dict[str, Pair] = node.named
        """Of a repeated key, the one that counts. Keys such as `1` and `yes` are here too."""
        if len(node.named) < len(node.pairs):
            self.pairs = {}
            for pair in node.pairs:
                key = pair.key
                if isinstance(key, Scalar) and (takes_later or key.value not in self.pairs):
                    self.pairs[key.value] = pair

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name


def _mappings_in(key: Key, value: Node) -> list[Mapping]:
    if "list" not in key.kinds:
        return [value] if isinstance(value, Mapping) else []
    items = value.items if isinstance(value, Sequence) else []
    return [item for item in items if isinstance(item, Mapping)]
