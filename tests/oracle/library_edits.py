"""Run-time schemas of invented operators, with seeded slips, and real torch's verdict on each."""

import re
from random import Random

from tests.oracle.real_torch import ask_torch

ARGUMENTS = """Tensor {}; Tensor {}; Tensor {}; Tensor? {}; Tensor! {}; Tensor!? {}; Tensor(a) {}
Tensor(b!) {}; Tensor(c!)? {}; Tensor(d!)[] {}; Tensor[](e!) {}; Tensor(a -> *) {}; Tensor?[] {}
Tensor(a|b) {}; int {}; SymInt {}; float {}; bool {}; str {}; int[] {}; SymInt[2] {}; int[][] {}
Scalar {}; ScalarType {}; Device {}; Layout? {}; SymBool {}; Dict(str, Tensor) {}; Any {}
(Tensor, int)[] {}; Future(Tensor) {}; Union(int, str) {}; Generator? {}; str[] {}; Stream {}"""
OPTIONALS = """int {}=1; int {}=-1; float {}=1e-5; float {}=0.5; bool {}=False; str {}='mean'
str {}="a, b"; int[] {}=[]; int[2] {}=1; SymInt[] {}=[0, 1]; float[] {}=[1.0]; Tensor? {}=None
bool[2] {}=[True,False]; Scalar {}=1; ScalarType? {}=None; ScalarType {}=long; Device {}='cpu'
ScalarType? {}=bfloat16; MemoryFormat {}=contiguous_format; complex {}=1j; int[2]? {}=None"""
RETURNS = """Tensor; Tensor; (); (); Tensor[]; (Tensor); (Tensor, Tensor); (Tensor low, int high)
Tensor(a); Tensor(b!) out; int; bool; None; Tensor?; ...; (Tensor, ...); ((int, int)[])"""
WORDS = """int64_t; double; tensor; Tensr; at::Tensor; torch.Tensor; Optional[int]; List[int]; void
string; long; const; SymFloat; Int; Dict; Union; true; none; nullptr; None; True; in; is; as; from
lambda; class; default; __x; 0; 1.0f; 2.5; 1e999; 0x10; 1j; 99999999999999999999; inf; half; é
[]; [1]; [1.5]; (1, 2); {}; ""; 'a\\x'; 'cuda:0'; 'cuda:'; !; ?; (a!); (!); (*); [2]; *; ...; =1
int; Tensor; float; str; Scalar; Device; Any; Mean; lamp::; .out; ->; # note"""
CHARACTERS = "()[],,*!?=.:;|&<>-'\"\\_1aT \n\t\u00a0"

_JUDGE = """
import json, sys, torch
verdicts = []
for schema in json.load(sys.stdin):
    definer = torch.library.Library("lamp", "FRAGMENT")
    try:
        definer.define(schema)
        verdicts.append(True)
    except Exception:
        verdicts.append(False)
    definer.m.reset()
    definer._op_defs.clear()
print(json.dumps(verdicts))
"""


def accepted_by_torch(schemas):
    """Whether `Library.define` takes each, in the namespace `lamp`."""
    return ask_torch(_JUDGE, schemas)


def edited_schemas(seed, count):
    rng = Random(seed)
    for _ in range(count):
        text = _schema(rng)
        for _ in range(rng.choice([1, 1, 1, 2])):
            text = _edited(rng, text)
        yield text


def _one(rng, choices):
    return rng.choice(re.split("; |\n", choices))


def _schema(rng):
    pieces = [_one(rng, ARGUMENTS) for _ in range(rng.randrange(4))]
    pieces += [_one(rng, OPTIONALS) for _ in range(rng.randrange(3))]
    if rng.random() < 0.3:
        pieces += ["*", _one(rng, rng.choice([ARGUMENTS, OPTIONALS]))]
    arguments = ", ".join(piece.format(f"x{number}") for number, piece in enumerate(pieces))
    name = rng.choice(["glow", "glow_", "glow.out", "lamp::glow"])
    return f"{name}({arguments}) -> {_one(rng, RETURNS)}"


def _edited(rng, text):
    tokens = re.findall(r"\w+|->|.", text, re.DOTALL)
    at = rng.randrange(len(tokens))
    word = rng.choice([index for index, each in enumerate(tokens) if each[0].isalnum()] or [at])
    match rng.randrange(9):
        case 0:
            del tokens[at]
        case 1:
            tokens.insert(at, rng.choice(CHARACTERS))
        case 2:
            tokens.insert(at + 1, _one(rng, WORDS))
        case 3 | 4:
            tokens[word] = _one(rng, WORDS)
        case 5:
            tokens[at : at + 2] = reversed(tokens[at : at + 2])
        case 6:
            tokens.insert(at, rng.choice([" ", "  ", "\n  "]))
        case 7:
            pieces = text.split(", ")
            middle = pieces[1:-1]
            rng.shuffle(middle)
            return ", ".join([pieces[0], *middle, *pieces[1:][-1:]])
        case _:
            return re.sub(r"=[^,)]+", lambda _: "=" + _one(rng, WORDS), text, count=1)
    return "".join(tokens)
