// Finds the server: the setting, the Python environment, PATH, then the copy in the extension.
import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { promisify } from "node:util";
import { Uri, workspace } from "vscode";
import which from "which";
import { chosenPython, programSetting } from "./settings";

export interface Launch {
  command: string;
  args: string[];
  origin: string;
}

const PYTHON_NAMES = ["python3", "python", "py"].concat(
  [14, 13, 12, 11, 10].map((minor) => `python3.${minor}`),
);
const IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 10))";
const HAS_SERVER = "import oplens.lsp.server";

/** `home` is the extension's folder. Children start there, as Python imports from that folder. */
export async function findServer(home: string): Promise<Launch | undefined> {
  return (workspace.isTrusted ? await installedServer(home) : undefined) ?? bundledServer(home);
}

async function installedServer(home: string): Promise<Launch | undefined> {
  const named = await programSetting("path");
  if (named) return { command: named, args: ["server"], origin: "the setting oplens.path" };
  const chosen = await chosenPython();
  if (chosen && (await succeeds(chosen, ["-c", HAS_SERVER], home))) {
    return { command: chosen, args: ["-m", "oplens", "server"], origin: "the Python environment" };
  }
  for (const command of await onPath("oplens")) {
    // A version manager leaves shims on PATH for programs that only other environments have.
    if (await succeeds(command, ["--version"], home)) {
      return { command, args: ["server"], origin: "PATH" };
    }
  }
  return undefined;
}

async function bundledServer(home: string): Promise<Launch | undefined> {
  const preferred = (await chosenPython()) ?? (await programSetting("python"));
  const others = (await Promise.all(PYTHON_NAMES.map(onPath))).flat();
  // -I would also hide a torch that was installed with `pip install --user`.
  const isolation = workspace.isTrusted ? "-E" : "-I";
  for (const command of preferred ? [preferred, ...others] : others) {
    if ((await mayRun(command)) && (await succeeds(command, ["-I", "-c", IS_NEW_ENOUGH], home))) {
      const args = [isolation, join(home, "launch_server.py"), "server"];
      return { command, args, origin: "the extension" };
    }
  }
  return undefined;
}

async function onPath(name: string): Promise<string[]> {
  return ((await which(name, { all: true, nothrow: true })) ?? []).filter(isAbsolute);
}

/** An editor started from a shell can have the workspace's own environment on its PATH. */
async function mayRun(program: string): Promise<boolean> {
  if (workspace.isTrusted) return true;
  const real = (path: string) => realpath(path).catch(() => path);
  const folders = await Promise.all((workspace.workspaceFolders ?? []).map(({ uri }) => real(uri.fsPath)));
  // A virtual environment's interpreter is a link that leads out of it, yet loads its code.
  const places = [await real(dirname(program)), await real(program)];
  return (
    isAbsolute(program) &&
    !workspace.getWorkspaceFolder(Uri.file(program)) &&
    !places.some((place) => folders.some((folder) => isInside(place, folder)))
  );
}

function isInside(path: string, folder: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

function succeeds(command: string, args: string[], cwd: string): Promise<boolean> {
  return promisify(execFile)(command, args, { cwd, timeout: 20_000 }).then(
    () => true,
    () => false,
  );
}
