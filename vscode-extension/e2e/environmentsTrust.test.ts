// A workspace that offers its own interpreter, server, generator and command gets none run until trusted.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import {
  MISSPELT,
  mockPythonExtension,
  OPERATOR,
  PYTHON,
  recording,
  startedFrom,
  starts,
  writeFiles,
} from "./environmentsFixtures.ts";
import { startVSCode, type VSCode } from "./harness.ts";
import { eventually } from "./waiting.ts";

const scratch = mkdtempSync(join(tmpdir(), "oplens-trust-"));
const folder = join(scratch, "project");
const markers = join(scratch, "markers");
const programs = join(folder, ".venv/bin");
const ran = () => readdirSync(markers).sort();
let vscode: VSCode;

function addGenerator(): void {
  const locate = "from tests.oracle.wheels import torchgen_dir; print(torchgen_dir('2.13'))";
  const cwd = join(import.meta.dirname, "../..");
  const source = execFileSync(PYTHON, ["-c", locate], { cwd, encoding: "utf8" }).trim();
  cpSync(join(source, "torchgen"), join(folder, "torchgen"), { recursive: true });
  appendFileSync(join(folder, "torchgen/__init__.py"), `\nopen("${markers}/generator", "w").close()\n`);
}

async function editAndSave(): Promise<void> {
  const { workbench } = vscode;
  await workbench.open("native_functions.yaml");
  await workbench.press("Control+End", "Enter", "Control+s");
}

before(async () => {
  mkdirSync(markers);
  writeFiles(folder, {
    "native_functions.yaml": OPERATOR,
    "draft.yaml": MISSPELT,
    ".venv/bin/python": recording(`${markers}/interpreter`, PYTHON),
    ".venv/bin/python3": recording(`${markers}/interpreter`, PYTHON),
    ".venv/bin/oplens": recording(`${markers}/server`, `${PYTHON} -m oplens`),
    "compile": recording(`${markers}/command`, "true"),
    "imports/sitecustomize.py": `import sys\nif "server" in sys.orig_argv: open("${markers}/import", "w").close()\n`,
    ".vscode/settings.json": JSON.stringify({
      "python.defaultInterpreterPath": join(programs, "python"),
      "oplens.python": ".venv/bin/python",
      "oplens.path": "${workspaceFolder}/.venv/bin/oplens",
      "oplens.torchgen": "${workspaceFolder}",
      "oplens.trusted": true,
      "oplens.build.onSave": true,
      "oplens.build.command": [join(folder, "compile")],
    }),
  });
  addGenerator();
  vscode = await startVSCode({
    folder,
    trusted: false,
    extensions: [await mockPythonExtension(scratch)],
    settings: { "oplens.python": "${workspaceFolder}/.venv/bin/python" },
    env: {
      PATH: [programs, dirname(PYTHON), process.env.PATH].join(":"),
      PYTHONPATH: join(folder, "imports"),
      VIRTUAL_ENV: dirname(programs),
    },
    async ready(workbench) {
      await workbench.open("draft.yaml");
      await workbench.status.waitFor({ timeout: 30_000 });
    },
  });
});

after(async () => {
  await vscode?.close();
  rmSync(scratch, { recursive: true, force: true });
});

test("without trust, the bundle checks files and nothing of the workspace's runs", async () => {
  const { workbench } = vscode;
  await workbench.errors.first().waitFor({ state: "attached" });
  await editAndSave();
  await workbench.command("oplens: Build");
  await workbench.sees(workbench.notifications, /trust/i, 20_000);
  await workbench.screenshot("untrusted");
  assert.deepEqual(starts(vscode), [`the extension: ${join(dirname(PYTHON), "python3")}`]);
  assert.deepEqual(ran(), []);
});

test("granting trust restarts the server, and saving builds", async () => {
  const { workbench } = vscode;
  await workbench.command("Workspaces: Manage Workspace Trust");
  await workbench.page.locator(".workspace-trust-editor").getByRole("button", { name: /^Trust/ }).first().click();
  await startedFrom(vscode, `the setting oplens.path: ${join(programs, "oplens")}`);
  await workbench.page.locator(".monaco-modal-editor-block .codicon-close").first().click({ timeout: 10_000 });
  // A save builds only once the new server is up.
  await workbench.sees(workbench.status, /PyTorch/, 20_000);
  await editAndSave();
  await workbench.sees(workbench.status, /: built/, 30_000).finally(() => workbench.screenshot("trusted"));
  await eventually(() => assert.deepEqual(ran(), ["command", "generator", "import", "interpreter", "server"]), 10_000);
});
