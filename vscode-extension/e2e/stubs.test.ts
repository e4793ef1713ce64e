// Kernel stubs, from each kind of file that names ATen's operators.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { startVSCode, type VSCode } from "./harness.ts";
import { realWorkspace } from "./realFile.ts";
import { eventually } from "./waiting.ts";
import type { Workbench } from "./workbench.ts";

const { root, folder, python } = realWorkspace("2.13");
const entry = (name: string, ...kernels: string[]) =>
  `- func: ${name}(Tensor self) -> Tensor\n  dispatch:\n${kernels.map((each) => `    ${each}\n`).join("")}`;
const FILES = {
  "native_functions.yaml": [
    entry("glow", "CPU: glow_cpu", "CUDA: glow_cuda"),
    entry("fizz", "CPU: fizz_cpu"),
    entry("halo", "CPU: halo_cpu"),
  ].join("\n"),
  "derivatives.yaml": "- name: halo(Tensor self) -> Tensor\n  self: grad\n",
  "lamp.yaml": "backend: XLA\ncpp_namespace: lamp\nsupported:\n- glow\n- fizz\n",
  "Kernels.cpp":
    "#include <ATen/core/Tensor.h>\r\n\r\nnamespace at::native {\r\n\r\n" +
    "Tensor glow_cpu(const Tensor& self) { return self; }\r\n\r\n}\r\n",
};
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

let vscode: VSCode;
let ui: Workbench;

before(async () => {
  vscode = await startVSCode({
    folder,
    settings: { "oplens.python": python, "oplens.build.out": join(root, "generated") },
    ready: async (workbench) => {
      await workbench.open("native_functions.yaml");
      await workbench.sees(workbench.status, /PyTorch/);
    },
  });
  ui = vscode.workbench;
});

after(async () => {
  await vscode?.close();
  rmSync(root, { recursive: true, force: true });
});

test("the stub fix comes first, and opens its file", async () => {
  await ui.editor.locator(".squiggly-warning").first().waitFor();
  await ui.goTo(4, 13);
  const rows = ui.page.locator(".action-widget .monaco-list-row.action");
  await eventually(async () => {
    await ui.press("Escape", "Control+.");
    await ui.sees(rows.first(), /Write a stub of `?glow_cuda/, 3000);
  });
  assert.doesNotMatch(await ui.text(rows), /glow_cpu/);
  await ui.press("Enter");
  await ui.sees(ui.editor, /Tensor glow_cuda\(/);
});

test("inside its namespace, just the function is inserted, and only once", async () => {
  await ui.open("Kernels.cpp");
  await ui.goTo(6);
  await ui.command("oplens: Insert Kernel Stub");
  await ui.pick("fizz", "native_functions.yaml");
  await ui.sees(ui.editor, /Tensor fizz_cpu\(/);
  await ui.command("oplens: Insert Kernel Stub");
  await ui.pick("fizz", "native_functions.yaml");
  await ui.sees(ui.notifications, /defined already.*Kernels\.cpp:\d+/);
  await ui.press("Control+s");
  const saved = () => readFileSync(join(folder, "Kernels.cpp"), "utf8");
  await eventually(() => assert.match(saved(), /fizz_native\.h[^]*namespace at::native \{[^]*fizz_cpu\(/));
  assert.equal(saved().match(/namespace|Tensor\.h|fizz_cpu\(/g)?.length, 3);
  assert.doesNotMatch(saved(), /[^\r]\n/);
});

test("derivatives.yaml gives the stub of the operator at the cursor", async () => {
  await ui.open("derivatives.yaml");
  await ui.goTo(2);
  await ui.command("oplens: Insert Kernel Stub");
  await ui.sees(ui.editor, /Tensor halo_cpu\(/);
});

test("a backend file gives the stub and the generated code of the operator at the cursor", async () => {
  await ui.open("lamp.yaml");
  await ui.goTo(5);
  await ui.command("oplens: Insert Kernel Stub");
  await ui.sees(ui.editor, /XLANativeFunctions::fizz\(/);
  await ui.open("lamp.yaml");
  await ui.goTo(5);
  await ui.command("oplens: Show Generated Code");
  await ui.sees(ui.page.locator(".editor-group-container").nth(1), /fizz \(generated\)/);
});
