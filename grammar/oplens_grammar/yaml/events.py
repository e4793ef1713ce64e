"""ruamel.yaml's event stream, from its C parser where that is installed."""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import ScalarEvent

try:
    from _ruamel_yaml import CParser  # type: ignore[import-not-found,import-untyped,unused-ignore]
except ImportError:
    CParser = None

# ruamel.yaml's parsers refuse a few things that PyYAML's accepts. These are hidden from them
# behind characters of the same length: a colon inside a plain scalar in flow style, and, for the
# Python parser, a tab that is not indentation.
_INNER_COLON = re.compile(r""":(?![\s,?\[\]{}]|$)(?<!["'\]}]:)""")
_HIDDEN_COLON = "\ue03a"
_INNER_TABS = re.compile(r"(?<=\S)[ \t]+")


def events(text: str) -> Iterator[Any]:
    """Raises YAMLError at the first fault."""
    if CParser is None:
        spaced = _INNER_TABS.sub(lambda gap: " " * len(gap[0]), text)
        parser = YAML(typ="safe", pure=True)
        parser.version = (1, 1)
        return _with_hidden_colons(spaced, parser.parse)
    if ("{" in text or "[" in text) and _INNER_COLON.search(text):
        return _with_hidden_colons(text, _c_events)
    return _c_events(text)


def _c_events(text: str) -> Iterator[Any]:
    try:
        return iter(CParser(text).get_event, None)
    except UnicodeEncodeError as error:
        raise YAMLError(error) from None


def _with_hidden_colons(text: str, parse: Any) -> Iterator[Any]:
    for event in parse(_INNER_COLON.sub(_HIDDEN_COLON, text)):
        if type(event) is ScalarEvent:
            event.value = event.value.replace(_HIDDEN_COLON, ":")
        yield event
