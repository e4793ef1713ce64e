"""Edits to the text of a file: slips of the hand, and other ways to write the same YAML."""

import json
import re
from collections.abc import Callable
from random import Random

import yaml

from tests.oracle import vocabulary as words

_SCALAR = r"(?m)^([- ] +[\w, ]+: )([^\[\n].*)$"


def _replace_one(rng: Random, text: str, pattern: str, replace: Callable[[re.Match], str]) -> str:
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = rng.choice(matches)
    return text[: match.start()] + replace(match) + text[match.end() :]


def typo(rng: Random, text: str) -> str:
    index = rng.randrange(len(text) or 1)
    first, second = text[index : index + 1], text[index + 1 : index + 2]
    stray = rng.choice(words.TYPO_CHARACTERS)
    slips = [stray + first + second, second, second + first, stray + second]
    slips += [first.swapcase() + second, first * 2 + second]
    return text[:index] + rng.choice(slips) + text[index + 2 :]


def repeated_typo(rng: Random, text: str) -> str:
    """The same slip wherever a word occurs, as after a careless rename."""
    word = rng.choice(re.findall(r"\w+", text) or ["func"])
    return text.replace(word, typo(rng, word))


def punctuation(rng: Random, text: str) -> str:
    def slip(match: re.Match) -> str:
        mark = match[0]
        return rng.choice(["", mark.strip(), f" {mark}", f"{mark} ", mark * 2, f",{mark}"])

    return _replace_one(rng, text, r", | -> |: |[()\[\]=*?!.]", slip)


def bracket_returns(rng: Random, text: str) -> str:
    forms = ["({})", "(({}))", "{},", "", "{} -> Tensor"]
    return _replace_one(rng, text, r"(?<=\) -> ).*", lambda m: rng.choice(forms).format(m[0]))


def edit_line(rng: Random, text: str) -> str:
    def change(match: re.Match) -> str:
        line = match[0]
        indents = [" " + line, "  " + line, line[1:], line[2:], "\t" + line.lstrip(" ")]
        others = ["", line * 2, "#" + line, "- " + line[2:], "  " + line[2:], line[:-1]]
        return rng.choice([*indents, *others, line[: rng.randrange(len(line))] + "\n"])

    return _replace_one(rng, text, r".+\n", change)


def insert_line(rng: Random, text: str) -> str:
    lines = ["", "  ", "\t", "# é 光", "      # - func: a", "---", "...", "-", "- glow", "- []"]
    lines += ["- {}", "glow: 1", "\f", "# \x07", "# a\u2028b", "# a\x85", "<<<<<<< HEAD"]
    return _replace_one(rng, text, r"(?m)^", lambda _: rng.choice(lines) + "\n")


def end_line(rng: Random, text: str) -> str:
    endings = [" ", "\t", " # note: é", "# note", "\t# note", ",", ";", ":", "\r", "\u00a0"]
    return _replace_one(rng, text, r"(?m)(?<=.)$", lambda _: rng.choice(endings))


def quote(rng: Random, text: str) -> str:
    def quoted(match: re.Match) -> str:
        value = match[2]
        single, double = "'" + value.replace("'", "''") + "'", json.dumps(value)
        escaped = double.replace(" ", rng.choice([r"\x20", r"\u0020", "\\\n      \\ ", r"\t"]), 1)
        forms = [single, single, double, double, escaped, f'"{value}"', f"'{value}", f"'{value} '"]
        return match[1] + rng.choice([*forms, f"!!str {value}", f"! {value}"])

    return _replace_one(rng, text, _SCALAR, quoted)


def restyle_key(rng: Random, text: str) -> str:
    def restyled(match: re.Match) -> str:
        forms = ['"{}":', "'{}':", "{} :", "{}:\t", "? {}\n" + " " * len(match[1]) + ":"]
        return match[1] + rng.choice(forms).format(match[2])

    return _replace_one(rng, text, r"(?m)^([- ] +)(\w[\w, ]*):", restyled)


def fold(rng: Random, text: str) -> str:
    def folded(match: re.Match) -> str:
        newline = "\n" + " " * rng.choice([6, 6, 6, 6, 4, 2, 0])
        value = _replace_one(rng, match[2], " ", lambda _: rng.choice([newline] * 5 + [" "]))
        headers = ["", ">-", ">-", ">", "|-", "|", ">+", ">- # note", ">2-"]
        forms = [header + newline + value for header in headers]
        return match[1] + rng.choice([*forms, value, value, value, f'"{value}"', f"'{value}'"])

    return _replace_one(rng, text, _SCALAR, folded)


def redump(rng: Random, text: str) -> str:
    """Rewrite an entry or the whole file, as a YAML or JSON tool would."""

    def dumped(source: str) -> str:
        try:
            data = yaml.safe_load(source)
            if rng.random() < 0.15 and source is text:
                return json.dumps(data, indent=rng.choice([None, 2]))
        except (yaml.YAMLError, ValueError, TypeError, KeyError):
            return source
        flow = rng.choice([True, True, False, None])
        width, indent = rng.choice([40, 80, 1000]), rng.choice([2, 4])
        result = yaml.safe_dump(data, default_flow_style=flow, width=width, indent=indent)
        return f"- {result.strip()[1:-1]}\n" if flow and source is not text else result

    if rng.random() < 0.5:
        return dumped(text)
    return _replace_one(rng, text, r"(?m)^- .*\n(  .*\n)*", lambda match: dumped(match[0]))


def flow_mapping(rng: Random, text: str) -> str:
    """Braces without quotes, so that the commas between dispatch keys change meaning."""

    def braced(match: re.Match) -> str:
        return ": {" + ", ".join(line.strip() for line in match[1].splitlines()) + "}\n"

    return _replace_one(rng, text, r":\n((?:    .*\n)+)", braced)


def alias(rng: Random, text: str) -> str:
    """Anchor a key's first value, and use it for the later ones."""
    key = rng.choice(re.findall(r"(?m)^  (\w+):", text) or ["func"])
    values = list(re.finditer(rf"(?m)(?<=^[- ] {key}:).*(\n    .*)*", text))
    use = rng.choice([" *shared", " *shared", " *shared", " *missing", " &shared glow"])
    for match in reversed(values):
        value = f" &shared{match[0]}" if match is values[0] else use
        text = text[: match.start()] + value + text[match.end() :]
    return text


def merge(rng: Random, text: str) -> str:
    anchored = text.replace("- func:", "- &first\n  func:", 1)
    return rng.choice(
        [
            f"{anchored}\n- <<: *first\n  func: glow(Tensor self) -> Tensor\n",
            f"{anchored}\n- *first\n",
            f"{anchored}  tags: *first\n",
            f"{text}  <<: {{device_check: NoCheck}}\n",
            text.replace("- func:", "- &first func:", 1),
            text.replace("- func:", "- !!map\n  func:", 1),
        ]
    )


def respell_boolean(rng: Random, text: str) -> str:
    spellings = [*words.BOOLEANS, "y", "N", "1", "0", "Yes", "NO", "oN", "null"]
    return _replace_one(rng, text, r"(?m)(?<=: )(True|False)$", lambda _: rng.choice(spellings))


def resave(rng: Random, text: str) -> str:
    indented = re.sub(r"(?m)^(?=.)", "  ", text)
    return rng.choice(
        [
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            "\ufeff" + text,
            "\ufeff" + text.replace("\n", "\r\n"),
            text.rstrip("\n"),
            text.replace("\n\n", "\n"),
            text.replace("\n    ", "\n        "),
            text.replace("\n    - ", "\n  - "),
            text.replace("\n    ", "\n\t"),
            text.replace("- func", "-\n  func"),
            text.replace("\n  ", "\n    ").replace("- func", "-   func"),
            indented,
            "functions:\n" + indented,
            "---\n" + text,
            f"---\n{text}...\n",
            f"{text}---\n",
            f"%YAML {rng.choice(['1.1', '1.2', '2.0'])}\n---\n{text}",
            rng.choice(["", "# nothing yet\n", "[]\n", "{}\n", "null\n"]),
        ]
    )


SLIPS = {typo: 12, repeated_typo: 4, punctuation: 3, bracket_returns: 1, edit_line: 3}
FORMS = {
    insert_line: 3,
    end_line: 2,
    quote: 4,
    restyle_key: 2,
    fold: 5,
    redump: 3,
    flow_mapping: 1,
    alias: 2,
    merge: 1,
    respell_boolean: 2,
    resave: 5,
}
