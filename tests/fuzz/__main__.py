"""Runs one target under atheris. It saves the shortest input of each fault, and goes on."""

import argparse
import re
import sys
import tempfile
import traceback
from pathlib import Path
from random import Random

import atheris

_PIECES = re.compile(r"\w+|\W"), re.compile(r"(?<=: ).+|.*?: |.+|\n"), re.compile(r".*\n|.+")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=["grammars", "splitter", "edits"])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--folder", type=Path, help="for the corpus and the faults")
    options = parser.parse_args()
    folder = (options.folder or Path(tempfile.gettempdir()) / "oplens-fuzz") / options.target
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    # Instrumenting is slow, so only the edit path has it for the rules.
    packages = ["oplens_grammar", "oplens"] if options.target == "edits" else ["oplens_grammar"]
    with atheris.instrument_imports(include=packages):
        from tests.fuzz.seeds import TOKENS, seeds
        from tests.fuzz.targets import MARK, TARGETS

        run = _recording(TARGETS[options.target], folder)
        texts = list(dict.fromkeys(seeds(options.target)))
        # Modules that load lazily would otherwise give no coverage.
        for text in texts[::4]:
            run(text.encode())
    for number, text in enumerate(texts):
        (corpus / f"seed-{number}").write_bytes(text.encode())
    flags = [f"-max_total_time={options.seconds}", f"-artifact_prefix={folder}/"]
    flags += ["-max_len=2048", "-timeout=60", "-print_final_stats=1"]
    atheris.Setup(
        [sys.argv[0], str(corpus), *flags],
        run,
        custom_mutator=_mutator(texts, TOKENS, None if options.target == "grammars" else MARK),
    )
    atheris.Fuzz()


def _recording(target, folder):
    shortest = {}

    def run(data):
        text = data.decode("utf-8", "ignore")
        try:
            target(text)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = next(each for each in reversed(frames) if each.name != "_assert_inside")
            path = folder / f"fault-{type(error).__name__}-{place.name.strip('<>')}-{place.lineno}"
            if path not in shortest:
                print(f"FAULT {path}", file=sys.stderr)
            if len(text) < shortest.setdefault(path, sys.maxsize):
                shortest[path] = len(text)
                path.write_text(f"{text!r}\n\n{traceback.format_exc()}", "utf-8")

    return run


def _mutator(texts, tokens, mark):
    """Changed bytes alone seldom get past YAML, so it also swaps words, values and lines."""

    def mutate(data, most, seed):
        random = Random(seed)
        cut = random.choice(_PIECES).findall
        pieces = cut(data.decode("utf-8", "ignore"))
        if not pieces or random.random() < 0.25:
            return atheris.Mutate(data, most)
        start = random.randrange(len(pieces))
        end = start + random.choice([0, 1, 1, 2])
        new = random.choice(random.choice([tokens, pieces, cut(random.choice(texts)), [""]]))
        if mark and random.random() < 0.3:
            new = mark.join(("", "".join(pieces[start:end]), new, ""))
        return "".join([*pieces[:start], new, *pieces[end:]]).encode()[:most]

    return mutate


if __name__ == "__main__":
    main()
