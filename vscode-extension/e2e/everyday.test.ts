// Enter, the generated-code pane and the status bar, on small files. Each test goes on from the last.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { startVSCode, type VSCode } from "./harness.ts";
import { realWorkspace } from "./realFile.ts";
import type { Workbench } from "./workbench.ts";

const NATIVE = "native_functions.yaml";
const FILES = {
  [NATIVE]: "- func: glow(Tensor self) -> Tensor\n  dispatch:\n    CPU: glow_cpu\n\n" +
    "- func: halo(Tensor self) -> Tensor\n  dispatch:\n    CPU: halo_cpu\n",
  "derivatives.yaml": "- name: halo(Tensor self) -> Tensor\n  self: grad\n",
  "ops.yaml": "- op : glow\n  args : (Tensor x)\n  output : Tensor(out)\n  infer_meta :\n    func : GlowInferMeta\n",
  "functions.yaml": "- func: lamp::glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n  kernels:\n    - arg_meta: null\n      kernel_name: glow_out\n",
  "backend.yaml": "backend: XLA\ncpp_namespace: lamp\nsupported:\n  - halo\n",
  "other.yaml": "- hosts: all\n  tasks: []\n",
};
const { root, folder, python } = realWorkspace("2.13");
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

let vscode: VSCode;
let ui: Workbench;
const pane = () => ui.page.locator(".editor-group-container").nth(1);

before(async () => {
  vscode = await startVSCode({
    folder,
    settings: { "oplens.python": python, "editor.acceptSuggestionOnEnter": "off" },
    ready: async (workbench) => {
      await workbench.open(NATIVE);
      await workbench.sees(workbench.status, /PyTorch 2\.13/);
    },
  });
  ui = vscode.workbench;
});

after(async () => {
  await vscode?.close();
  rmSync(root, { recursive: true, force: true });
});

afterEach(({ name }) => ui.screenshot(name.replaceAll(/\W+/g, "-")));

/** The extension hears of the focus late. It sets its rules for Enter as it redraws the status bar. */
async function focus(file: string): Promise<void> {
  await ui.open("other.yaml");
  await ui.status.waitFor({ state: "hidden" });
  if (file === "other.yaml") return;
  await ui.open(file);
  await ui.status.waitFor({ state: "visible" });
}

const ENTERS: [file: string, line: number, column: number][] = [
  ["derivatives.yaml", 1, 3],
  ["ops.yaml", 1, 3],
  ["functions.yaml", 3, 7],
  ["backend.yaml", 3, 3],
  ["other.yaml", 1, 1],
  [NATIVE, 1, 3],
  [NATIVE, 2, 5],
  [NATIVE, 3, 5],
];
for (const [file, line, column] of ENTERS) {
  test(`Enter after line ${line} of ${file} lands in column ${column}`, async () => {
    await focus(file);
    await ui.goTo(line);
    await ui.press("End", "Enter");
    const position = ui.page.locator('[id="status.editor.selection"]');
    await ui.sees(position, new RegExp(`Ln ${line + 1}, Col ${column}\\b`), 5000);
    await ui.press("Control+z");
  });
}

async function rename(name: string): Promise<void> {
  await ui.page.locator(".tab").getByText(NATIVE).click();
  // A tab's tooltip would cover the top of the pane.
  await ui.page.mouse.move(400, 600);
  await ui.goTo(1);
  await ui.press("Shift+End");
  await ui.page.keyboard.insertText(`- func: ${name}(Tensor self) -> Tensor`);
}

test("the pane offers to save an operator that is new", async () => {
  await rename("gleam");
  await ui.command("oplens: Show Generated Code");
  await ui.sees(pane(), /Out of date: .* has unsaved changes/);
  await pane().getByText("Save and build").click();
  await ui.sees(pane(), /gleam_native\.h/);
  await ui.sees(ui.status, /: built/);
});

test("the pane says that a renamed operator is gone, and recovers", async () => {
  await rename("glint");
  await ui.sees(pane(), /unsaved changes/);
  await ui.press("Control+s");
  await ui.sees(pane(), /gleam is gone/);
  await ui.sees(ui.status, /: built/);
  await rename("gleam");
  await ui.press("Control+s");
  await ui.sees(pane(), /^(?!.*(?:Out of date|Building)).*gleam_native\.h/s);
  assert.equal(await ui.notifications.count(), 0);
});

test("saving an unchanged file leaves it built", async () => {
  await ui.sees(ui.status, /: built/);
  await ui.press("Control+s");
  await ui.status.locator('[aria-label*="up to date"]').waitFor();
  await ui.sees(ui.status, /: built/);
});

test("the pane is out of date while the saved file has errors", async () => {
  await rename("gleam(");
  await ui.press("Control+s");
  await ui.sees(ui.status, /not built/);
  await ui.sees(pane(), /Out of date: .* has not been built/);
});
