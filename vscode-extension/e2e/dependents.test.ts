// An edit that breaks a closed file, and unsaved text in files that other extensions own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { startVSCode, type VSCode } from "./harness.ts";
import { eventually } from "./waiting.ts";
import type { Workbench } from "./workbench.ts";

const NATIVE = "native_functions.yaml";
const ALLOW_LIST = "check_forward_backward_compatibility.py";
const kernel = (name: string) => `namespace at::native { Tensor ${name}(const Tensor& self) { return self; } }`;
const entry = (name: string) => `- func: ${name}(Tensor self) -> Tensor\n  dispatch:\n    CPU: ${name}_cpu\n`;
const FILES = {
  [NATIVE]: entry("glow") + entry("halo"),
  "derivatives.yaml": "- name: glow(Tensor self) -> Tensor\n  self: grad\n",
  "Glow.cpp": `${kernel("glow_cpu")}\n`,
  [`test/forward_backward_compatibility/${ALLOW_LIST}`]: "ALLOW_LIST = []\n",
  "ops.yaml": "- op : shine\n  args : (Tensor x, bool fast)\n  output : Tensor(out)\n  invoke : gleam(x)\n  backward : shine_grad\n",
  "backward.yaml":
    "- backward_op : shine_grad\n  forward : shine (Tensor x, bool fast) -> Tensor(out)\n" +
    "  args : (Tensor out_grad)\n  output : Tensor(x_grad)\n  invoke : gleam(out_grad)\n",
};

const folder = mkdtempSync(join(tmpdir(), "oplens-dependents-"));
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}
const AUTHOR = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
for (const command of [["init"], ["add", "."], [...AUTHOR, "commit", "-m", "Start"]]) {
  execFileSync("git", command, { cwd: folder, stdio: "ignore" });
}

let vscode: VSCode;
let ui: Workbench;
const problems = () => ui.page.locator(".markers-panel .monaco-list-row");
const goes = (pattern: RegExp) => eventually(async () => assert.doesNotMatch(await ui.text(problems()), pattern));

before(async () => {
  vscode = await startVSCode({
    folder,
    ready: async (workbench) => {
      await workbench.open(NATIVE);
      await workbench.sees(workbench.status, /PyTorch/);
    },
  });
  ui = vscode.workbench;
  await ui.command("View: Focus Problems");
});

after(async () => {
  await vscode?.close();
  rmSync(folder, { recursive: true, force: true });
});

async function insert(line: number, column: number, text: string): Promise<void> {
  await ui.goTo(line, column);
  await ui.page.keyboard.insertText(text);
}

test("a kernel counts before its file is saved", async () => {
  await ui.sees(problems(), /halo_cpu/);
  await ui.open("Glow.cpp");
  await insert(2, 1, kernel("halo_cpu"));
  await goes(/halo_cpu/);
});

test("an edit that breaks the closed derivatives.yaml shows in both files", async () => {
  await ui.open(NATIVE);
  await insert(1, "- func: glow(Tensor self".length + 1, ", bool fast=False");
  await ui.sees(problems(), /this breaks derivatives\.yaml/);
  await ui.sees(problems(), /^derivatives\.yaml$/m);
  await ui.command("File: Revert File");
  await goes(/derivatives\.yaml/);
});

test("the allow list counts before it is saved", async () => {
  await insert(4, "- func: halo(Tensor self".length + 1, ", int rings");
  await ui.sees(problems(), /NF701/);
  await ui.press("Control+p");
  await ui.pick(ALLOW_LIST, ALLOW_LIST);
  await ui.sees(ui.editor, /ALLOW_LIST/);
  await insert(1, "ALLOW_LIST = [".length + 1, '("aten::halo", datetime.date(9999, 1, 1))');
  await goes(/NF701/);
});

test("an edit that breaks Paddle's closed backward.yaml is marked", async () => {
  await ui.open("ops.yaml");
  await ui.goTo(2, "  args : (Tensor x, ".length + 1);
  await ui.press("Control+Shift+ArrowRight");
  await ui.page.keyboard.insertText("int");
  await ui.sees(problems(), /this breaks backward\.yaml/);
});
