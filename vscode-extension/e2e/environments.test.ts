// One window that begins with no Python, gains one, and then is offered each other kind of server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import {
  MISSPELT,
  mockPythonExtension,
  mockYamlExtension,
  PYTHON,
  recording,
  settingsChanger,
  startedFrom,
  starts,
  writeFiles,
} from "./environmentsFixtures.ts";
import { startVSCode, type VSCode } from "./harness.ts";
import { eventually } from "./waiting.ts";

const scratch = mkdtempSync(join(tmpdir(), "oplens-environments-"));
const at = (name: string) => join(scratch, name);
// Its repeated key is an error in a file of ours.
const OTHER_YAML = "- name: deploy\n  name: again\n";
const settings = await settingsChanger(scratch);
let vscode: VSCode;

const language = () => vscode.workbench.page.locator('[id="status.editor.mode"]');
const hasError = () => vscode.workbench.errors.first().waitFor({ state: "attached", timeout: 30_000 });

async function otherFormatterRuns(name: string): Promise<void> {
  const { workbench } = vscode;
  await workbench.open(name);
  // A window that is still starting can drop the command.
  await eventually(async () => {
    await workbench.command("Format Document");
    await workbench.sees(workbench.editor, /# tidied/, 5_000);
  });
  await workbench.press("Control+s");
  assert.equal(await workbench.text(language()), "YAML");
}

before(async () => {
  writeFiles(at("project"), {
    "first.yaml": OTHER_YAML,
    "second.yaml": OTHER_YAML,
    "native_functions.yaml": MISSPELT,
    "custom_ops.yaml": MISSPELT,
    "tags.yaml": "- tag: shiny\n  desc: Reflects light.\n- tag: dull\n",
    "db.py": 'SpecDB = [Spec(op="glimmer.default")]\n',
    "other.py": "SpecDB = load(\n",
  });
  writeFiles(at("bin"), { python3: "#!/bin/sh\nexit 1\n", oplens: "#!/bin/sh\nexit 127\n" });
  execFileSync(PYTHON, ["-m", "venv", "--without-pip", at("bare")]);
  vscode = await startVSCode({
    folder: at("project"),
    extensions: [await mockPythonExtension(scratch), await mockYamlExtension(scratch), settings.vsix],
    env: { PATH: at("bin"), VIRTUAL_ENV: "", CONDA_PREFIX: "" },
    async ready(workbench) {
      await workbench.open("first.yaml");
      await workbench.sees(workbench.page.locator(".statusbar-item"), /formatter ready/, 30_000);
    },
  });
});

after(async () => {
  await vscode?.close();
  rmSync(scratch, { recursive: true, force: true });
});

test("unrelated YAML does not make it look for a server", async () => {
  const { workbench } = vscode;
  await otherFormatterRuns("first.yaml");
  // With no Python here, an attempt would have left its complaint.
  assert.doesNotMatch(await workbench.text(workbench.notifications), /oplens/);
  assert.equal(await workbench.status.count(), 0);
});

test("with no Python, it says what to do", async () => {
  const { workbench } = vscode;
  await workbench.open("native_functions.yaml");
  await workbench.sees(workbench.notifications, /needs Python 3\.10 or later.*Install one/);
  await workbench.sees(workbench.status, /no server/);
  await workbench.screenshot("no-python");
  assert.deepEqual(starts(vscode), []);
});

test("a Python with no packages runs the bundle, past programs that do not work", async () => {
  writeFiles(at("bin"), { python: recording(at("bare-ran"), at("bare/bin/python")) });
  await vscode.workbench.command("oplens: Restart Server");
  await hasError();
  assert.deepEqual(starts(vscode), [`the extension: ${at("bin/python")}`]);
  assert.match(readFileSync(at("bare-ran"), "utf8"), /launch_server\.py server/);
});

test("other YAML keeps its language and formatter, and gets nothing from us", async () => {
  const { workbench } = vscode;
  await otherFormatterRuns("second.yaml");
  await workbench.page.waitForTimeout(1000);
  assert.equal(await workbench.editor.locator('[class*="squiggly-"]').count(), 0);
  assert.equal(await workbench.status.count(), 0);
});

for (const name of ["tags.yaml", "custom_ops.yaml"]) {
  test(`${name} is checked, and stays YAML`, async () => {
    await vscode.workbench.open(name);
    await hasError();
    assert.equal(await vscode.workbench.text(language()), "YAML");
  });
}

test("a Python file of specs is checked as it is edited, and other Python is left alone", async () => {
  const { workbench } = vscode;
  await workbench.open("other.py");
  await workbench.status.waitFor({ state: "hidden" });
  await workbench.open("db.py");
  await hasError();
  assert.equal(await workbench.text(language()), "Python");
  await workbench.press("Control+Home", "#");
  await workbench.errors.first().waitFor({ state: "detached", timeout: 20_000 });
  await workbench.press("Control+s");
  await workbench.open("native_functions.yaml");
});

test("settings take effect in the running server", async () => {
  const { workbench } = vscode;
  await settings.change(vscode, { "oplens.torchVersion": "2.5", "oplens.ignore": ["NF"] });
  await workbench.sees(workbench.status, /2\.5/, 20_000);
  await workbench.errors.first().waitFor({ state: "detached", timeout: 20_000 });
  await settings.change(vscode, { "oplens.ignore": [] });
  await hasError();
  assert.equal(starts(vscode).length, 1);
});

test("PATH beats the bundle, the Python environment beats PATH, and the setting beats all", async () => {
  const { workbench } = vscode;
  async function serves(origin: string, program: string): Promise<void> {
    await startedFrom(vscode, `${origin}: ${at(program)}`);
    await eventually(() => assert.match(readFileSync(at(`${program}.ran`), "utf8"), /server$/m));
    await workbench.sees(workbench.status, /PyTorch/);
    await hasError();
  }
  writeFiles(scratch, {
    "bin/oplens": recording(at("bin/oplens.ran"), `${PYTHON} -m oplens`),
    "selected/python": recording(at("selected/python.ran"), PYTHON),
    "named/oplens": recording(at("named/oplens.ran"), `${PYTHON} -m oplens`),
  });
  // An environment without oplens is passed over.
  await settings.change(vscode, { "python.defaultInterpreterPath": at("bare/bin/python") });
  await serves("PATH", "bin/oplens");
  await settings.change(vscode, { "python.defaultInterpreterPath": at("selected/python") });
  await serves("the Python environment", "selected/python");
  await settings.change(vscode, { "oplens.path": at("named/oplens") });
  await serves("the setting oplens.path", "named/oplens");
});

test("a setting that names no program is reported, and mending it starts the server", async () => {
  const { workbench } = vscode;
  await workbench.command("Notifications: Clear All Notifications");
  await settings.change(vscode, { "oplens.path": at("missing/oplens") });
  await workbench.sees(workbench.status, /no server/, 20_000);
  await workbench.sees(workbench.notifications, /oplens\.path/, 10_000);
  await workbench.screenshot("wrong-path");
  assert.equal(await workbench.notifications.count(), 1, await workbench.text(workbench.notifications));
  await settings.change(vscode, { "oplens.path": "" });
  await hasError();
});
