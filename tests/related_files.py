"""Files that are clean only if each finds the ones that it rests on."""

from tests.lsp.samples import tags

GLOW = "glow(Tensor self) -> Tensor"
RELATED = {
    "native_functions.yaml": f"- func: {GLOW}\n  dispatch:\n    CPU: glow\n  tags: shiny\n",
    "tags.yaml": tags("shiny"),
    "derivatives.yaml": f"- name: {GLOW}\n  self: grad\n",
    "xla_native_functions.yaml": "backend: XLA\ncpp_namespace: lamp\nsupported:\n- glow\n",
}


def write_related(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in RELATED.items():
        (folder / name).write_text(text)
    return folder
