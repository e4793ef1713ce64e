// The `oplens` settings as the server should see them.
import { PythonExtension } from "@vscode/python-extension";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { type Disposable, extensions, type Uri, workspace } from "vscode";
import which from "which";

export const SECTION = "oplens";

/** With variables filled in, and the interpreter chosen. */
export async function serverSettings(scope: Uri | undefined): Promise<object> {
  const written = JSON.stringify(workspace.getConfiguration(undefined, scope).get(SECTION));
  const settings = JSON.parse(written, (_, value: unknown) =>
    typeof value === "string" ? expanded(value, scope) : value,
  ) as object;
  return { ...settings, python: await chosenPython(scope), trusted: workspace.isTrusted };
}

/**
 * The program that a setting names: a path, or a name to look for on PATH.
 * Without trust, VS Code gives only the user's own value, which may still point into the workspace.
 */
export async function programSetting(key: string, scope?: Uri): Promise<string | undefined> {
  const value = expanded(workspace.getConfiguration(SECTION, scope).get(key, ""), scope);
  if (!value) return undefined;
  if (/[\\/]/.test(value)) return resolve(folderOf(scope) ?? homedir(), value);
  return (await which(value, { nothrow: true })) ?? value;
}

/** None in an untrusted workspace, where it could be the workspace's own. */
export async function chosenPython(scope?: Uri): Promise<string | undefined> {
  if (!workspace.isTrusted) return undefined;
  const named = await programSetting("python", scope);
  if (named) return named;
  const environments = (await pythonExtension())?.environments;
  const active = environments?.getActiveEnvironmentPath(scope);
  const resolved = active && (await environments?.resolveEnvironment(active).catch(() => undefined));
  return resolved?.executable.uri?.fsPath;
}

export async function onPythonChange(listener: () => void): Promise<Disposable | undefined> {
  return (await pythonExtension())?.environments.onDidChangeActiveEnvironmentPath(listener);
}

async function pythonExtension(): Promise<PythonExtension | undefined> {
  if (!workspace.isTrusted || !extensions.getExtension("ms-python.python")) return undefined;
  return PythonExtension.api().catch(() => undefined);
}

function expanded(value: string, scope: Uri | undefined): string {
  return value
    .replaceAll("${workspaceFolder}", () => folderOf(scope) ?? ".")
    .replace(/^~(?=[\\/])|\$\{userHome\}/g, () => homedir());
}

function folderOf(scope: Uri | undefined): string | undefined {
  const folder = (scope && workspace.getWorkspaceFolder(scope)) ?? workspace.workspaceFolders?.[0];
  return folder?.uri.fsPath;
}
