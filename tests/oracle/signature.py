"""A loose, editable view of an operator signature. It checks nothing."""

import re
from dataclasses import dataclass

_SIGNATURE = re.compile(r"([^(.]+)(?:\.([^(]*))?\((.*)\) -> (.*)")
_ITEM = re.compile(r"([^ (]+)(?:\((.*)\)([^ ]*))?(?: ([^=]*))?(?:=(.*))?")


@dataclass
class Item:
    """An argument, a return or the `*` marker."""

    type: str
    name: str = ""
    annotation: str = ""
    default: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Item":
        match = _ITEM.fullmatch(text)
        if not match:
            return cls(text)
        base, annotation, suffix, name, default = match.groups()
        return cls(base + (suffix or ""), name or "", annotation or "", default)

    @property
    def is_written(self) -> bool:
        return "!" in self.annotation

    def __str__(self) -> str:
        text = self.type
        if self.annotation:
            base = re.match(r"[\w.]*", text)[0]
            text = f"{base}({self.annotation}){text[len(base) :]}"
        if self.name:
            text += f" {self.name}"
        return text if self.default is None else f"{text}={self.default}"


@dataclass
class Signature:
    name: str
    overload: str
    inputs: list[Item]  # With `*`, if keyword-only inputs follow it.
    outs: list[Item]
    returns: list[Item]

    @classmethod
    def parse(cls, text: str) -> "Signature | None":
        match = _SIGNATURE.fullmatch(text)
        if not match:
            return None
        name, overload, arguments, returns = match.groups()
        inputs, outs = _items(arguments), []
        if Item("*") in inputs:
            while inputs[-1].is_written:
                outs.insert(0, inputs.pop())
            if inputs[-1] == Item("*"):
                inputs.pop()
        if returns.startswith("("):
            returns = returns[1:-1]
        return cls(name, overload or "", inputs, outs, _items(returns))

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def root(self) -> str:
        """The name without what marks an in-place, functional or copying form."""
        if dunder := re.fullmatch(r"__i?([^_]+)__", self.name):
            return dunder[1]
        return re.sub(r"(_copy)?(_functional|_)?$", "", self.name)

    def __str__(self) -> str:
        star = [Item("*")] if self.outs and Item("*") not in self.inputs else []
        arguments = ", ".join(map(str, self.inputs + star + self.outs))
        returns = ", ".join(map(str, self.returns))
        if len(self.returns) != 1:
            returns = f"({returns})"
        return f"{self.full_name}({arguments}) -> {returns}"


def _items(text: str) -> list[Item]:
    return [Item.parse(part) for part in text.split(", ") if part]
