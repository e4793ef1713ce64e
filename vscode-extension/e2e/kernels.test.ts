// A kernel that differs from its schema, with nothing open but its C++.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startVSCode, type VSCode } from "./harness.ts";
import { eventually } from "./waiting.ts";

const FILES = {
  "native_functions.yaml": "- func: glow(Tensor self, int level) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n",
  "Glow.cpp": "namespace at::native {\nTensor glow_cpu(const Tensor& self, int level) { return self; }\n}\n",
};
const folder = mkdtempSync(join(tmpdir(), "oplens-kernels-"));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

let vscode: VSCode;

before(async () => {
  vscode = await startVSCode({
    folder,
    ready: async (workbench) => {
      await workbench.open("Glow.cpp");
      await workbench.editor.locator(".squiggly-warning").first().waitFor();
    },
  });
});

after(async () => {
  await vscode?.close();
  rmSync(folder, { recursive: true, force: true });
});

test("the kernel is marked, the fix clears the mark unsaved, and definition leads to the entry", async () => {
  const ui = vscode.workbench;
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
