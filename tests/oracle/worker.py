"""Runs torchgen on one request a line of stdin, and answers each with a line of JSON.

Start it in an empty folder, with torchgen on PYTHONPATH. It needs nothing else of the project.
"""

import gc
import json
import os
import re
import shutil
import sys
import traceback
from pathlib import Path

from torchgen import gen, utils
from torchgen.code_template import CodeTemplate
from torchgen.selective_build.selector import SelectiveBuilder

PACKAGE = Path(gen.__file__).parent
NATIVE = "aten/native/native_functions.yaml"
TAGS = "aten/native/tags.yaml"
DERIVATIVES = "autograd/derivatives.yaml"
TEMPLATE_FOLDERS = {
    "aten/templates": PACKAGE / "packaged/ATen/templates",
    "autograd/templates": PACKAGE / "packaged/autograd/templates",
}
# Wheels before 2.1 lack autograd's generators.
HAS_AUTOGRAD = (PACKAGE / "packaged/autograd").is_dir()
if HAS_AUTOGRAD:
    from torchgen.packaged.autograd import gen_autograd, load_derivatives
else:
    del TEMPLATE_FOLDERS["autograd/templates"]
ORDINARY_PATH = re.compile(r"(\w+/)+[\w.]{1,200}", re.ASCII)
MESSAGE_LIMIT = 600


class HollowTemplate:
    """Stands in for a file's template: it asks for the same keys, and renders nothing."""

    def __init__(self, path):
        holes = CodeTemplate.substitution.findall(path.read_text("utf-8"))
        self.keys = dict.fromkeys(key.strip("{,}") for _, key in holes)

    def substitute(self, env):
        for key in self.keys:
            if key not in env:
                raise KeyError(key)
        return ""


def skip_output():
    """Drop the rendering and writing of files, where no later step reads them."""
    templates = {
        f"{link}/{path.name}": HollowTemplate(path)
        for link, folder in TEMPLATE_FOLDERS.items()
        for path in folder.iterdir()
        if path.is_file()
    }
    # This one is rendered into a second template, which is then read back.
    templates.pop("autograd/templates/VariableType.cpp", None)
    read = utils._read_template
    utils._read_template = lambda path: templates.get(str(path)) or read(path)
    write = utils.FileManager._write_if_changed

    def write_if_it_matters(self, filename, contents):
        name = str(filename)
        if name.startswith("out/templates/"):
            write(self, filename, contents)
        # Headers are named after operators, and the file system refuses some names.
        elif not ORDINARY_PATH.fullmatch(name) and ".." not in Path(name).parts:
            try:
                write(self, filename, contents)
            finally:
                shutil.rmtree("out/ops", ignore_errors=True)

    utils.FileManager._write_if_changed = write_if_it_matters


def run_stages():
    """Run the generators in the order of a build, yielding each stage's name before its work."""
    yield "model"
    functions = gen.parse_native_yaml(NATIVE, TAGS).native_functions
    gen.get_grouped_native_functions(functions)
    gen.get_grouped_by_view_native_functions(functions)

    if HAS_AUTOGRAD:
        yield "derivatives"
        # The result is cached. Later stages count on the key that every real file uses.
        load_derivatives.load_derivatives(DERIVATIVES, NATIVE, TAGS)[1].add("Default")

    yield "generate"
    sys.argv[1:] = ["--source-path=aten", "-d", "out", "--per-operator-headers", "--mps"]
    gen.main()
    if not HAS_AUTOGRAD:
        return

    yield "autograd"
    everything = SelectiveBuilder.get_nop_selector()
    gen_autograd.gen_autograd(NATIVE, TAGS, "out", "autograd", everything)

    yield "python"
    gen_autograd.gen_autograd_python(NATIVE, TAGS, "out", "autograd")


def raising_site(error):
    site = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        # `context` only adds to the message of an error that passes through it.
        if code.co_filename.startswith(str(PACKAGE)) and code.co_name != "context":
            site = f"{Path(code.co_filename).relative_to(PACKAGE)}:{code.co_name}:{line}"
    return site


def verdict():
    reached = []
    try:
        reached.extend(run_stages())
    except Exception as error:
        return {
            "stage": reached[-1],
            "site": raising_site(error),
            "exception": type(error).__name__,
            "message": str(error)[:MESSAGE_LIMIT],
        }
    return {}


def answer_in_child(answers):
    """torchgen keeps caches and registries in module globals, so each case gets a fresh copy."""
    child = os.fork()
    if child == 0:
        status = 1
        try:
            answers.write(json.dumps(verdict()) + "\n")
            answers.flush()
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    if status := os.waitpid(child, 0)[1]:
        sys.exit(f"torchgen ended with status {os.waitstatus_to_exitcode(status)}")


def serve():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # The generators print.
    for folder in ("aten/native", "autograd", "out"):
        os.makedirs(folder)
    for link, folder in TEMPLATE_FOLDERS.items():
        os.symlink(folder, link)
    Path("autograd/deprecated.yaml").write_text("[]")
    released_tags = (PACKAGE / "packaged/ATen/native/tags.yaml").read_text("utf-8")
    skip_output()
    gc.disable()  # A collection in a child would copy every page of the parent.
    on_disk = {}
    for line in sys.stdin:
        request = json.loads(line)
        tags = released_tags if request["tags"] is None else request["tags"]
        texts = {NATIVE: request["native"], DERIVATIVES: request["derivatives"], TAGS: tags}
        for path, text in texts.items() - on_disk.items():
            Path(path).write_bytes(text.encode())
        on_disk = texts
        answer_in_child(answers)


if __name__ == "__main__":
    serve()
