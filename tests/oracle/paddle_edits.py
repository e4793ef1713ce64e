"""Seeded edits of a real Paddle operator and of its chain of backward entries."""

import functools
import re
from random import Random

from tests.oracle import text_edits

FILES = {
    "": ("ops.yaml", "backward.yaml"),
    "sparse_": ("sparse_ops.yaml", "sparse_backward.yaml"),
    "fused_": ("fused_ops.yaml", "fused_backward.yaml"),
    "static_": ("legacy/static_ops.yaml", "legacy/static_backward.yaml"),
}
TYPES = """Tensor Tensor[] int int64_t float double[] bool str Scalar Scalar(int) Scalar(bool)
IntArray Place DataType DataLayout long size_t string""".split()  # noqa: SIM905
KINDS = ["dense", "selected_rows", "sparse_coo", "sparse_csr", "dens"]
NAME_KEYS = ["optional", "intermediate", "no_need_buffer"]


def _entries(path):
    lines = (
        re.sub(r"(^|\s)#.*", "", line).rstrip() for line in path.read_text("utf-8").splitlines()
    )
    entries = re.split(r"(?m)^(?=- )", "".join(f"{line}\n" for line in lines if line))[1:]
    return {re.match(r"- \w+ *: *(\w+)", entry)[1]: entry for entry in entries}


def names_in(folder, prefix):
    """Paddle 2.5 and 2.6 have no legacy/."""
    has_legacy = (folder / "legacy").is_dir()
    return [name if has_legacy else name.removeprefix("legacy/") for name in FILES[prefix]]


@functools.cache
def chains(folder, prefix):
    forward, backward = (_entries(folder / name) for name in names_in(folder, prefix))
    found = []
    for entry in forward.values():
        chain = [entry]
        while (name := re.search(r"(?m)^  backward *: *(\w+)", chain[-1])) and name[1] in backward:
            chain.append(backward[name[1]])
        if not name:
            found.append(chain)
    return found


def edited_chain(folder, seed, index):
    """The prefix of the two files' names, and their texts."""
    rng = Random(f"{seed} {index}")
    prefix = rng.choice(["", "", "", "", "sparse_", "sparse_", "fused_", "static_"])
    chain = list(rng.choice(chains(folder, prefix)))
    at = rng.randrange(len(chain))
    for _ in range(20):
        edited = rng.choice(EDITS)(rng, chain[at])
        if edited != chain[at]:
            break
    chain[at] = edited
    return prefix, chain[0], "".join(chain[1:]) or "[]\n"


def _one(rng, text, pattern, new):
    found = rng.choice(list(re.finditer(pattern, text)) or [None])
    if found is None:
        return text
    return text[: found.start()] + (new(found) if callable(new) else new) + text[found.end() :]


def _name(rng, entry):
    names = re.findall(r"(?<=[\w\])] )\w+(?= *[,)=])|(?<=\()\w+(?=\))", entry)
    return rng.choice([*names, "out", "nope"])


def _retype(rng, entry):
    return _one(
        rng, entry, r"\b(?:Tensor|int|float|bool|str|Scalar|IntArray)\b(?:\[\])?", rng.choice(TYPES)
    )


def _rename(rng, entry):
    return _one(rng, entry, rf"\b{_name(rng, entry)}\b(?! *:)", _name(rng, entry))


def _add_argument(rng, entry):
    argument = f"{rng.choice(TYPES)} extra{rng.choice(['', ' = 1'])}"
    if rng.random() < 0.5:
        return _one(rng, entry, r"(?m)\)(?= *->|$)", f", {argument})")
    return _one(rng, entry, r"\((?=Tensor)", f"({argument}, ")


def _drop_piece(rng, entry):
    return _one(rng, entry, r", *[^,(){}\n\]]+(?:\(\w+\))?(?=[,)}\]\n])", "")


def _default(rng, entry):
    return _one(
        rng, entry, r" *= *[^,(){}]+|(?<=\w)(?=, )", lambda found: "" if found[0] else " = 0"
    )


def _output(rng, entry):
    return _one(
        rng,
        entry,
        r"(?m)(?<=\))(?:\{.*?\})?$",
        rng.choice([", Tensor(more)", "{2}", ", Tensor[](more)", ""]),
    )


def _drop_line(rng, entry):
    return _one(rng, entry, r"(?m)^  \w.*\n(?:   .*\n)*|^    \w.*\n", "")


def _add_line(rng, entry):
    a, b = _name(rng, entry), _name(rng, entry)
    if rng.random() < 0.5:
        key = rng.choice(["backend", "layout", "data_type", "param", "dtype"])
        value = f"[{a}, {b}]" if key == "param" else rng.choice([a, f"{a} > {b}", f"{a}, {b}"])
        return _one(
            rng, entry, r"(?m)^  kernel *:\n", lambda found: f"{found[0]}    {key} : {value}\n"
        )
    lines = [f"{key} : {a}" for key in NAME_KEYS] + [
        f"{key} : ({a} -> {b})" for key in ("inplace", "view")
    ]
    lines += [
        f"invoke : shine({a})",
        f"composite : shine({a})",
        "backward : nope_grad",
        f"optional : [{a}]",
    ]
    return f"{entry}  {rng.choice(lines)}\n"


def _storage(rng, entry):
    if "->" in entry and rng.random() < 0.8:
        kinds = [rng.choice(KINDS), f"{rng.choice(KINDS)}, dense"]
        return _one(
            rng,
            entry,
            r"\b(?:dense|selected_rows|sparse_c\w\w)\b(?= *(?:,|->|\}))",
            rng.choice(kinds),
        )
    return _one(
        rng,
        entry,
        r"(?m)(?<=  kernel :\n).*",
        lambda f: f[0] + rng.choice([", other", "{dense -> dense}"]),
    )


EDITS = [_retype, _rename, _add_argument, _drop_piece, _default, _output, _drop_line, _add_line]
EDITS += [_add_line, _storage, text_edits.typo, text_edits.punctuation]
