// A private code-server on loopback, with the packaged extension installed.
import { existsSync } from "node:fs";
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import which from "which";
import { eventually } from "./waiting.ts";

export interface ServerOptions {
  /** By default OPLENS_VSIX, or else what `npm run package` wrote. */
  vsix?: string;
  /** More .vsix files. */
  extensions?: string[];
  /** User settings. */
  settings?: Record<string, unknown>;
  /** Laid over this process's environment. PATH may leave Node out. */
  env?: NodeJS.ProcessEnv;
  /** With false, the folder opens in Restricted Mode, with no dialog. */
  trusted?: boolean;
}

export interface CodeServer {
  origin: string;
  /** Holds its user data, extensions and caches. */
  home: string;
  stop(): Promise<void>;
}

const PACKAGED = join(import.meta.dirname, "..", "oplens.vsix");
const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.colorTheme": "Dark Modern",
  // Built-in extensions send telemetry in spite of --disable-telemetry.
  "telemetry.telemetryLevel": "off",
  "json.schemaDownload.enable": false,
  "editor.minimap.enabled": false,
  "chat.disableAIFeatures": true,
  "files.autoSave": "off",
  "remote.autoForwardPorts": false,
  "git.enabled": false,
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
};

export async function startCodeServer(options: ServerOptions): Promise<CodeServer> {
  const home = mkdtempSync(join(tmpdir(), "oplens-vscode-"));
  write(join(home, "data/User/settings.json"), JSON.stringify({ ...QUIET, ...options.settings }));
  // In a remote window, settings that name a program count only in this file.
  write(join(home, "data/Machine/settings.json"), JSON.stringify(options.settings ?? {}));
  write(join(home, "config.yaml"), "auth: none\n");

  const program = await which("code-server");
  const places = [
    `--config=${home}/config.yaml`,
    `--user-data-dir=${home}/data`,
    `--extensions-dir=${home}/extensions`,
  ];
  const own = { XDG_DATA_HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: join(home, "cache") };
  const env: NodeJS.ProcessEnv = { ...process.env, ...own, EXTENSIONS_GALLERY: "{}" };
  delete env.NODE_TEST_CONTEXT;
  const packages = [options.vsix ?? process.env.OPLENS_VSIX ?? PACKAGED, ...(options.extensions ?? [])];
  const installs = packages.map((file) => `--install-extension=${file}`);
  await promisify(execFile)(program, [...places, ...installs], { env });

  const flags = ["--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  if (options.trusted ?? true) flags.push("--disable-workspace-trust");
  const PATH = [options.env?.PATH ?? withoutOplens(env.PATH), await launcherTools(home)].join(delimiter);
  const child = spawn(program, [...places, ...flags], {
    // VSCODE_CLI keeps a login shell's profile from replacing PATH.
    env: { ...env, VSCODE_CLI: "1", ...options.env, PATH },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (part) => (output += String(part)));

  function signalGroup(signal: NodeJS.Signals | 0): boolean {
    try {
      return child.pid !== undefined && process.kill(-child.pid, signal);
    } catch {
      return false;
    }
  }
  const kill = () => void signalGroup("SIGKILL");
  const interrupt = () => process.exit(130);
  process.on("exit", kill).on("SIGINT", interrupt).on("SIGTERM", interrupt);

  async function stop(): Promise<void> {
    signalGroup("SIGTERM");
    await eventually(() => assert(!signalGroup(0)), 2000).catch(kill);
    process.off("exit", kill).off("SIGINT", interrupt).off("SIGTERM", interrupt);
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    const origin = await eventually(
      () => /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output)?.[1] ?? assert.fail(output),
    );
    return { origin, home, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** An installed oplens would be started instead of the one in the package under test. */
function withoutOplens(path = ""): string {
  const folders = path.split(delimiter).filter((folder) => !existsSync(join(folder, "oplens")));
  return folders.join(delimiter);
}

/** A folder of what code-server's own start-up runs, for tests that give it a bare PATH. */
async function launcherTools(home: string): Promise<string> {
  const folder = join(home, "bin");
  mkdirSync(folder);
  for (const name of ["node", "dirname", "readlink", "uname"]) {
    symlinkSync(await which(name), join(folder, name));
  }
  return folder;
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
