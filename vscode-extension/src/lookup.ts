// Finds the server: the setting, the Python environment, PATH, then the copy in the extension.
import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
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
  const named = await programSetting("path");
  if (named) return { command: named, args: ["server"], origin: "the setting oplens.path" };
  const chosen = await chosenPython();
  if (chosen && (await succeeds(chosen, ["-c", HAS_SERVER], home))) {
    return { command: chosen, args: ["-m", "oplens", "server"], origin: "the Python environment" };
  }
  const [installed] = workspace.isTrusted ? await onPath("oplens") : [];
  if (installed) return { command: installed, args: ["server"], origin: "PATH" };
  const others = (await Promise.all(PYTHON_NAMES.map(onPath))).flat();
  for (const command of chosen ? [chosen, ...others] : others) {
    if (await succeeds(command, ["-I", "-c", IS_NEW_ENOUGH], home)) {
      const args = ["-I", join(home, "launch_server.py"), "server"];
      return { command, args, origin: "the extension" };
    }
  }
  return undefined;
}

/** An editor started from a shell can have the workspace's own environment on its PATH. */
async function onPath(name: string): Promise<string[]> {
  const found = (await which(name, { all: true, nothrow: true })) ?? [];
  const allowed = [];
  for (const path of found.filter(isAbsolute)) {
    const places = [path, await realpath(path)].map((each) => Uri.file(each));
    if (workspace.isTrusted || !places.some(workspace.getWorkspaceFolder)) allowed.push(path);
  }
  return allowed;
}

function succeeds(command: string, args: string[], cwd: string): Promise<boolean> {
  return promisify(execFile)(command, args, { cwd, timeout: 20_000 }).then(
    () => true,
    () => false,
  );
}
