"""A family while it is being edited."""

import re
from dataclasses import dataclass
from random import Random

from tests.oracle.families import Family
from tests.oracle.signature import Signature


@dataclass(eq=False)
class Entry:
    """Keys with their YAML source: a string on the key's line, or a list of nested lines."""

    fields: dict[str, str | list[str]]

    @classmethod
    def parse(cls, text: str) -> "Entry":
        fields: dict[str, str | list[str]] = {}
        for key, value, block in re.findall(r"(?m)^[- ] (\w+):(.*)((?:\n  [ -].*)*)", text):
            fields[key] = value.strip() or [line.strip() for line in block.splitlines()[1:]]
        return cls(fields)

    @property
    def signature(self) -> Signature | None:
        return Signature.parse(self.scalar("func"))

    def scalar(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def block(self, key: str) -> list[str]:
        """The key's nested lines, to be changed in place. The key is added if need be."""
        if not isinstance(self.fields.get(key), list):
            self.fields[key] = []
        return self.fields[key]

    def __str__(self) -> str:
        lines = []
        for key, value in self.fields.items():
            if isinstance(value, str):
                lines.append(f"{key}: {value}".rstrip())
            else:
                lines += [f"{key}:", *(f"  {line}" for line in value)]
        return "- " + "\n  ".join(lines) + "\n"


class Draft:
    def __init__(self, family: Family) -> None:
        self.entries = [Entry.parse(text) for text in family.entries]

    def signed(self) -> list[tuple[Entry, Signature]]:
        """The entries whose signature can still be taken apart."""
        return [(entry, signature) for entry in self.entries if (signature := entry.signature)]

    def pick(self, rng: Random, key: str = "func") -> Entry:
        """An entry, most often one that has the key."""
        holders = [entry for entry in self.entries if key in entry.fields]
        return rng.choice(holders if holders and rng.random() < 0.8 else self.entries)

    def __str__(self) -> str:
        return "\n".join(map(str, self.entries))
