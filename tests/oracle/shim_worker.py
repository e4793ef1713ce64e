"""Runs torchgen in a checkout once for each line of stdin, which holds further arguments as JSON.

Each answer is the error as a JSON string, empty if there was none.
"""

import json
import os
import sys
from importlib import import_module, reload

from torchgen import gen, utils
from torchgen.aoti import fallback_ops


def run(arguments):
    # The lists may have been edited since they were imported.
    reload(fallback_ops)
    lists = {name: value for name, value in vars(fallback_ops).items() if name.endswith("_ops")}
    for module in (gen, import_module("torchgen.gen_aoti_c_shim")):
        vars(module).update(lists)
    write = utils.FileManager.write_with_template

    def write_shims(self, name, *rest, **keywords):
        if "c_shim" in str(name):
            write(self, name, *rest, **keywords)

    utils.FileManager.write_with_template = write_shims
    sys.argv[1:] = ["--generate", "sources", "--mps", *arguments]
    try:
        gen.main()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # torchgen prints.
    for line in sys.stdin:
        # torchgen keeps caches in module globals, so each run gets a fresh copy.
        if os.fork() == 0:
            print(json.dumps(run(json.loads(line))), file=answers, flush=True)
            os._exit(0)
        if os.wait()[1]:
            sys.exit("torchgen did not answer")


if __name__ == "__main__":
    serve()
