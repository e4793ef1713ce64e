// One sitting with PyTorch 2.13's native_functions.yaml. Each step goes on from the last.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { settingsChanger } from "./environmentsFixtures.ts";
import { startVSCode, type VSCode } from "./harness.ts";
import { realWorkspace } from "./realFile.ts";
import { eventually } from "./waiting.ts";
import type { Workbench } from "./workbench.ts";

const FILE = "native_functions.yaml";
const { root, folder, python } = realWorkspace("2.13");
const out = join(root, "generated");
const settings = {
  "oplens.python": python,
  "oplens.build.out": out,
  "editor.formatOnSave": true,
  "editor.codeActionsOnSave": { "source.fixAll.oplens": "explicit" },
};
const onDisk = () => readFileSync(join(folder, FILE), "utf8");
const original = onDisk();
/** The first lines of the entry that is edited: `func`, then its first kernel, then `tags`. */
const FUNC = original.split("\n").findIndex((line) => line.startsWith("- func: angle(")) + 1;
const [KERNEL, TAGS] = [FUNC + 4, FUNC + 6];

const changer = await settingsChanger(root);
let vscode: VSCode;
let ui: Workbench;
const find = (selector: string) => ui.page.locator(selector);
const hover = () => find(".monaco-hover:visible");
const beside = () => find(".editor-group-container").nth(1);

before(async () => {
  vscode = await startVSCode({
    folder,
    extensions: [changer.vsix],
    settings: { ...settings, "editor.semanticHighlighting.enabled": false },
    ready: async (workbench) => {
      await workbench.open(FILE);
      await workbench.sees(workbench.status, /PyTorch 2\.13/);
    },
  });
  ui = vscode.workbench;
});

after(async () => {
  await vscode?.close();
  rmSync(root, { recursive: true, force: true });
});

function step(name: string, body: () => Promise<void>): void {
  test(name, async () => {
    try {
      await body();
    } finally {
      await ui.screenshot(name.replaceAll(/\W+/g, "-"));
      await ui.press("Escape", "Escape");
    }
  });
}

async function replaceLine(line: number, text: string): Promise<void> {
  await ui.goTo(line);
  await ui.press("Shift+End");
  await ui.page.keyboard.insertText(text);
}

async function showHover(pattern: RegExp): Promise<void> {
  await eventually(async () => {
    await ui.press("Escape", "Control+k", "Control+i");
    await ui.sees(hover(), pattern, 3000);
  });
}

async function complete(typed: string, expected: string): Promise<void> {
  await ui.page.keyboard.type(typed, { delay: 50 });
  await ui.sees(find(".suggest-widget .monaco-list-row.focused"), new RegExp(`^${expected}\\b`));
  await ui.screenshot(`completing-${expected}`);
  await ui.press("Tab");
}

async function closeBeside(): Promise<void> {
  await beside().locator(".tab.active").click({ button: "middle" });
  await beside().waitFor({ state: "detached" });
}

step("signatures are highlighted by the grammar alone", async () => {
  await ui.goTo(FUNC);
  const line = ui.editor.locator(".view-line", { hasText: /func:\sangle\(/ });
  const colour = (word: string) =>
    line.getByText(word, { exact: true }).first().evaluate((span) => getComputedStyle(span).color, null, { timeout: 2000 });
  await eventually(async () => {
    const colours = await Promise.all(["func", "angle", "Tensor", "self"].map(colour));
    assert.equal(new Set(colours).size, 4);
  });
});

step("the bundled server starts and the status bar names the version", async () => {
  await changer.change(vscode, { "editor.semanticHighlighting.enabled": true });
  await ui.sees(ui.status, /PyTorch 2\.13/);
  await ui.status.click();
  await ui.sees(ui.logLines, /server from the extension/);
  await ui.press("Control+j");
});

step("hover explains an operator", async () => {
  await ui.goTo(FUNC, 11);
  await showHover(/Functional operator.*Dispatch.*angle_sparse_csr/s);
  assert.equal(await ui.errors.count(), 0);
});

step("a typo gets its squiggle", async () => {
  await replaceLine(KERNEL, "    CPU, Cuda, MPS: angle_glow");
  await ui.errors.waitFor({ state: "attached" });
  await ui.goTo(KERNEL, 11);
  await showHover(/unknown dispatch key.*CUDA/);
});

step("the code of a finding opens its rule", async () => {
  await showHover(/NF201/);
  await hover().getByText("NF201").click();
  await ui.sees(beside(), /NF201 unknown-dispatch-key.*Bad/s);
  await ui.screenshot("rule");
  await closeBeside();
});

step("the quick fix repairs the file on disk", async () => {
  await ui.goTo(KERNEL, 11);
  await eventually(async () => {
    await ui.press("Escape", "Control+.");
    await ui.sees(find(".action-widget .monaco-list-row.focused"), /CUDA/, 4000);
  });
  await ui.screenshot("quick-fix");
  await ui.press("Enter");
  await ui.errors.waitFor({ state: "detached" });
  await ui.press("Control+s");
  const repaired = original.replace("MPS: angle\n", "MPS: angle_glow\n");
  await eventually(() => assert(onDisk() === repaired));
});

step("saving produces the operator's header", async () => {
  await ui.sees(ui.status, /building|built/);
  const header = join(out, "ops/angle_native.h");
  await eventually(() => assert.match(readFileSync(header, "utf8"), /angle_glow\(/));
});

step("generated code opens beside, read-only", async () => {
  await ui.goTo(FUNC);
  await ui.command("oplens: Show Generated Code");
  await ui.sees(beside(), /angle_glow\(/);
  await beside().locator(".view-line").first().click();
  await ui.press("x");
  await ui.sees(find(".monaco-editor-overlaymessage"), /read-only/);
  await ui.press("Escape");
});

step("a dispatch key and a tag complete", async () => {
  await find(".tab").getByText(FILE).click();
  await replaceLine(TAGS, "  tags: ");
  await complete("poi", "pointwise");
  await ui.goTo(KERNEL);
  await ui.press("End", "Enter");
  await complete("QuantizedCP", "QuantizedCPU");
  await ui.sees(ui.editor, / {4}QuantizedCPU: /);
  await ui.sees(find(".suggest-widget"), /angle_quantized_cpu/);
  await ui.press("Escape");
  await replaceLine(KERNEL + 1, "    QuantizedCPU: angle_shimmer");
});

step("saving fixes, formats and refreshes the generated code", async () => {
  await replaceLine(FUNC, "- func: angle(Tensor self)->Tensor");
  await replaceLine(FUNC + 2, "  variants:     function, method");
  await ui.press("Escape", "Control+s");
  const tidy = original.replace("MPS: angle\n", "MPS: angle_glow\n    QuantizedCPU: angle_shimmer\n");
  await eventually(() => assert(onDisk() === tidy));
  await ui.sees(beside(), /angle_shimmer\(/);
});

step("a build starts and is cancelled", async () => {
  await closeBeside();
  await ui.command("oplens: Build");
  await ui.sees(ui.status, /building/);
  await ui.command("oplens: Cancel Build");
  await ui.sees(ui.status, /cancelled/);
  assert.match(await ui.log(), /\[info\]/);
  await ui.screenshot("log");
  await ui.press("Control+j");
});

step("go to operator, and the outline follows", async () => {
  await ui.command("oplens: Go to Operator");
  await ui.pick("tril_ind", /^tril_indices/);
  await ui.sees(ui.editor, /func: tril_indices\(/);
  await ui.sees(find(".breadcrumbs-control"), /tril_indices/);
  await find(".pane-header").getByText("Outline").click();
  await ui.sees(find(".outline-tree"), /_cast_Byte|tril_indices/);
});

step("code lenses appear when they are asked for", async () => {
  const lenses = find(".codelens-decoration:visible");
  assert.equal(await lenses.count(), 0);
  await changer.change(vscode, { "oplens.codeLens": true });
  await ui.sees(lenses, /Generated code/);
});

step("the server restarts", async () => {
  await ui.sees(ui.status, /cancelled/);
  await ui.command("oplens: Restart Server");
  await ui.sees(ui.status, /PyTorch 2\.13\s*$/);
});

step("a kernel stub opens in a new file", async () => {
  await ui.goTo(FUNC);
  await ui.command("oplens: Insert Kernel Stub");
  await ui.sees(ui.editor, /Tensor angle_shimmer\(/);
});
