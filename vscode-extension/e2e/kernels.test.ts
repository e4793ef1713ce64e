// A kernel that differs from its schema, with nothing open but its C++.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withMarkedFile } from "./markedFile.ts";
import { eventually } from "./waiting.ts";

const FILES = {
  "native_functions.yaml": "- func: glow(Tensor self, int level) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n",
  "Glow.cpp": "namespace at::native {\nTensor glow_cpu(const Tensor& self, int level) { return self; }\n}\n",
};
const workbench = withMarkedFile(FILES, "Glow.cpp");

test("the kernel is marked, the fix clears the mark unsaved, and definition leads to the entry", async () => {
  const ui = workbench();
  await ui.goTo(2, "Tensor gl".length);
  const rows = ui.page.locator(".action-widget .monaco-list-row.action");
  await eventually(async () => {
    await ui.press("Escape", "Control+.");
    await ui.sees(rows.first(), /Change the C\+\+ in Glow\.cpp/, 3000);
  });
  await ui.press("Enter");
  await ui.sees(ui.editor, /int64_t level/);
  await eventually(async () => assert.equal(await ui.editor.locator(".squiggly-warning").count(), 0));
  await ui.goTo(2, "Tensor gl".length);
  await ui.command("Go to Definition");
  await ui.sees(ui.editor, /func: glow/);
});
