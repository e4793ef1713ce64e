// Programs that record their runs, and stand-ins for the extensions that oplens lives beside.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import which from "which";
import type { VSCode } from "./harness.ts";
import { eventually } from "./waiting.ts";

/** Has the project and PyYAML installed. */
export const PYTHON = which.sync(process.env.PYTHON ?? "python3");

export const OPERATOR = "- func: glow(Tensor self) -> Tensor\n  variants: function\n";
export const MISSPELT = OPERATOR.replace("variants", "varients");

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** A script that leaves the file `marker`, then runs `command` with its own arguments. */
export function recording(marker: string, command: string): string {
  return `#!/bin/sh\necho "$@" >> '${marker}'\nexec ${command} "$@"\n`;
}

/** Where each server so far was started from, by the extension's log. */
export function starts({ server }: VSCode): string[] {
  const folder = join(server.home, "data/logs");
  const logs = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith("/oplens.log"));
  const text = logs.sort().map((name) => readFileSync(join(folder, name), "utf8")).join("");
  return text.match(/(?<=Starting the server from ).*/g) ?? [];
}

export async function startedFrom(vscode: VSCode, origin: string): Promise<void> {
  await eventually(() => assert.equal(starts(vscode).at(-1), origin), 30_000);
}

/** The part of ms-python.python's API that oplens uses. A setting selects the interpreter. */
export function mockPythonExtension(folder: string): Promise<string> {
  const properties = { "python.defaultInterpreterPath": { type: "string", scope: "resource" } };
  const manifest = { publisher: "ms-python", name: "python", contributes: { configuration: { properties } } };
  return packaged(folder, manifest, `
    const KEY = "python.defaultInterpreterPath";
    return { environments: {
      getActiveEnvironmentPath: () => ({ path: vscode.workspace.getConfiguration().get(KEY) }),
      resolveEnvironment: async ({ path }) => path ? { executable: { uri: vscode.Uri.file(path) } } : undefined,
      onDidChangeActiveEnvironmentPath: (listener) =>
        vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(KEY) && listener()),
    } };`);
}

/** Registers for `yaml`, as Red Hat's extension does. Its formatter adds a first line. */
export function mockYamlExtension(folder: string): Promise<string> {
  return packaged(folder, { publisher: "mock", name: "yaml" }, `
    vscode.languages.registerDocumentFormattingEditProvider("yaml", {
      provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(0, 0), "# tidied\\n")],
    });
    const item = vscode.window.createStatusBarItem();
    item.text = "formatter ready";
    item.show();`);
}

/** Changes settings as the settings editor does; code-server misses edits to their file. */
export async function settingsChanger(folder: string) {
  const file = join(folder, "changes.json");
  const commands = [{ command: "mock.changeSettings", title: "Change Settings For Test" }];
  const vsix = await packaged(folder, { publisher: "mock", name: "settings", contributes: { commands } }, `
    vscode.commands.registerCommand("mock.changeSettings", async () => {
      for (const [key, value] of Object.entries(JSON.parse(require("fs").readFileSync(${JSON.stringify(file)})))) {
        await vscode.workspace.getConfiguration().update(key, value);
      }
    });`);
  async function change({ workbench }: VSCode, changes: Record<string, unknown>): Promise<void> {
    writeFileSync(file, JSON.stringify(changes));
    await workbench.command("Change Settings For Test");
  }
  return { vsix, change };
}

async function packaged(parent: string, manifest: { name: string } & Record<string, unknown>, body: string) {
  const cwd = join(parent, `mock-${manifest.name}`);
  writeFiles(cwd, {
    "package.json": JSON.stringify({
      version: "1.0.0",
      engines: { vscode: "^1.91.0" },
      main: "main.js",
      files: ["main.js"],
      activationEvents: ["onLanguage:yaml"],
      capabilities: { untrustedWorkspaces: { supported: true } },
      ...manifest,
    }),
    "main.js": `const vscode = require("vscode");\nexports.activate = () => {${body}\n};\n`,
  });
  const packagePath = `${cwd}.vsix`;
  await createVSIX({ cwd, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return packagePath;
}
