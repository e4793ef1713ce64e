"""The ways in which people and their editors save a file without changing what it says."""

import re

import yaml

_COMMENT = "# Größe, 光 and 🔦"


def _emitted(text, *, flow=False, quote=None, indent=2):
    """Through events, which keep repeated keys, aliases and the spelling of numbers."""
    events = list(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    resolver = yaml.resolver.Resolver()
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent) and flow:
            event.flow_style = True
        if isinstance(event, yaml.ScalarEvent) and event.tag is None:
            kind = resolver.resolve(yaml.ScalarNode, event.value, event.implicit)
            if kind == resolver.DEFAULT_SCALAR_TAG:
                event.implicit, event.style = (event.implicit[0], True), quote or event.style
            elif not event.value:
                event.value = "null"
    return yaml.emit(events, indent=indent, width=10**6, allow_unicode=True)


def _commented(text):
    """Only where no block scalar can be open."""
    return f"{_COMMENT}\n" + re.sub(r"(?m)^(?=- |\w)", f"{_COMMENT}\n", text)


def _with_trailing_spaces(text):
    return text.replace("\n", "  \n")


OF_ANY_TEXT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: f"\ufeff{text}",
    "trailing spaces": _with_trailing_spaces,
    "no last newline": lambda text: text.rstrip("\n"),
    "comments": _commented,
}
OF_YAML = OF_ANY_TEXT | {
    "document start": lambda text: f"---\n{text}",
    "indented": lambda text: re.sub(r"(?m)^(?=.)", "  ", text),
    "four spaces": lambda text: _emitted(text, indent=4),
    "single quotes": lambda text: _emitted(text, quote="'"),
    "double quotes": lambda text: _emitted(text, quote='"'),
    "flow": lambda text: _emitted(text, flow=True),
    "json": lambda text: _emitted(text, flow=True, quote='"'),
}
OF_PYTHON = OF_ANY_TEXT | {
    "indented": lambda text: text.replace("    ", "\t"),
    "four spaces": lambda text: text.replace("    ", "  "),
    "single quotes": lambda text: re.sub(r'"([^"\'\n]+)"', r"'\1'", text),
}


def saved_as(form, name, text):
    """The text itself if the form is not for such a file. May raise yaml.YAMLError."""
    forms = {"yaml": OF_YAML, "py": OF_PYTHON}.get(name.rpartition(".")[2], OF_ANY_TEXT)
    return forms[form](text) if form in forms else text
