"""Seeded edits of real entries of derivatives.yaml, beside the operators that they are for."""

import functools
import re
from random import Random

from tests.oracle import text_edits
from tests.oracle.families import families
from tests.oracle.wheels import torchgen_dir

WORDS = """grad grads grads[0] grads[1] grads[3] result result0 result1 self self_p self_t other
other_t grad_input_mask self.sizes() self.size(0) self.sym_strides() other.sym_strides()
self.sym_sizes() zeros_like(self) grad_values grad_output""".split()  # noqa: SIM905
VALUES = [
    "auto_linear",
    "auto_element_wise",
    "non_differentiable",
    "grad",
    "self_t",
    "1",
    "",
    "{a}",
]
FLAGS = ["[True]", "[False]", "[True, False]", "[False, True]", "[True, True, False]", "[]"]
FLAGS += ["False", "True", "[cond]", "[a, b]", "[0]", "null"]
KEYS = ["Default", "AutogradCUDA", "AutogradNestedTensor", "CUDA", "Autograd"]


@functools.cache
def real_pairs(version):
    """Each is the text of a family, and the entries of its derivatives as lists of lines."""
    text = (torchgen_dir(version) / "torchgen/packaged/autograd/derivatives.yaml").read_text(
        "utf-8"
    )
    lines = (re.sub(r"(^|\s)#.*", "", line).rstrip() for line in text.splitlines())
    entries = re.split(r"(?m)^(?=- name:)", "".join(f"{line}\n" for line in lines if line))[1:]
    by_name = {re.match(r"- name: \W*([\w.]+)", entry)[1]: entry for entry in entries}
    pairs = []
    for family in families(version):
        names = re.findall(r"(?m)^- func: +([\w.]+)", family.text)
        own = [by_name[name] for name in names if name in by_name]
        if own and "_foreach" not in family.text:
            pairs.append((family.text, own))
    return pairs


def edited_pair(version, seed, index):
    rng = Random(f"{seed} {index}")
    native, entries = rng.choice(real_pairs(version))
    entries = list(entries)
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.randrange(len(entries))
        if rng.random() < 0.15:
            native = rng.choice(NATIVE_EDITS)(rng, native)
        else:
            entries[at] = rng.choice(EDITS)(rng, entries[at], native)
    return native, "".join(entries)


def _names(entry):
    names = re.findall(r" (\w+)(?=[=,)])", entry.partition("\n")[0])
    return [*names, "result", "result0", "result1", "nope"]


def _one(rng, text, pattern, new):
    found = rng.choice(list(re.finditer(pattern, text)) or [None])
    return text[: found.start()] + new + text[found.end() :] if found else text


def _body(edit):
    def on_formulas(rng, entry, native):
        head, _, body = entry.partition("\n")
        return f"{head}\n{edit(rng, body, _names(entry))}"

    return on_formulas


@_body
def _word(rng, body, names):
    word = rng.choice([*WORDS, *names, *(f"{n}_{s}" for n in names for s in "pt")])
    if rng.random() < 0.5:
        return _one(rng, body, r"(?m)(?<=[^:\n])$", f" + {word}")
    return _one(rng, body, r"\b(?:grads?|result\d?|\w+_[pt])\b(?!:)", word)


@_body
def _value(rng, body, _):
    return _one(rng, body, r"(?<=: ).+", rng.choice(VALUES))


@_body
def _key(rng, body, names):
    return _one(
        rng, body, r"(?m)(?<=^  )[\w, ]+(?=:)", ", ".join(rng.sample(names, rng.randint(1, 2)))
    )


@_body
def _add_line(rng, body, names):
    key = ", ".join(rng.sample(names, rng.choice([1, 1, 2])))
    return f"{body}  {key}: {rng.choice(VALUES + WORDS)}\n"


@_body
def _drop_line(rng, body, _):
    return _one(rng, body, r".*\n", "")


@_body
def _flags(rng, body, _):
    kept = re.sub(r"  output_differentiability.*\n", "", body)
    return f"  output_differentiability: {rng.choice(FLAGS)}\n{kept}"


@_body
def _tables(rng, body, _):
    flags = "".join(re.findall(r"  output_differentiability.*\n", body))
    table = re.sub(r"(?m)^(?=.)", "    ", body.replace(flags, "") if flags else body)
    keys = rng.sample(KEYS, rng.randint(1, 2))
    return f"{flags}  dispatch:\n" + "".join(f"    {key}:\n{table}" for key in keys)


def _other_variant(rng, entry, native):
    signature = rng.choice(re.findall(r"(?m)^- func: +(.*)", native))
    moved = f"- name: {signature}\n" + entry.partition("\n")[2]
    return rng.choice([moved, entry + moved])


def _text(rng, entry, _):
    return rng.choice([text_edits.typo, text_edits.punctuation, text_edits.quote])(rng, entry)


def _drop_table(rng, native):
    return _one(rng, native, r"  dispatch:\n(?:    .*\n)+", "")


def _change_default(rng, native):
    return _one(rng, native, r"(?<==)\w+(?=[,)])", "2")


EDITS = [_word, _word, _value, _key, _add_line, _drop_line, _flags, _tables, _other_variant, _text]
NATIVE_EDITS = [_drop_table, _drop_table, _change_default]
