// A custom operator whose schema is in C++ and whose fake is in Python, with no YAML at all.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withMarkedFile } from "./markedFile.ts";
import { eventually } from "./waiting.ts";

const FILES = {
  "pyproject.toml": "",
  "lamp.cpp": 'TORCH_LIBRARY(lamp, m) {\nm.def("glow(Tensor image, int level) -> Tensor");\n}\n',
  "fakes.py": 'import torch\n@torch.library.register_fake("lamp::glow")\ndef glow(image):\n    return image\n',
};
const workbench = withMarkedFile(FILES, "fakes.py");

test("definition leads from the fake to its schema, and an unsaved edit there clears the mark", async () => {
  const ui = workbench();
  await ui.goTo(2, '@torch.library.register_fake("lamp::gl'.length);
  await ui.command("Go to Definition");
  await ui.sees(ui.editor, /TORCH_LIBRARY/);
  await ui.goTo(2, 'm.def("glow(Tensor image'.length + 1);
  await ui.press(...Array.from(", int level", () => "Delete"));
  await ui.sees(ui.editor, /glow\(Tensor.image\)/);
  await ui.open("fakes.py");
  await ui.sees(ui.editor, /register_fake/);
  await eventually(async () => assert.equal(await ui.editor.locator(".squiggly-warning").count(), 0));
});
