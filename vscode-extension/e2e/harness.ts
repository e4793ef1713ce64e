// Opens a folder in real VS Code: code-server, shown in a Chromium that reaches nothing else.
import { type Browser, chromium } from "playwright-core";
import which from "which";
import { type CodeServer, type ServerOptions, startCodeServer } from "./codeServer.ts";
import { PATIENCE } from "./waiting.ts";
import { Workbench } from "./workbench.ts";

export interface Options extends ServerOptions {
  folder: string;
  /** The first steps, such as opening a file. If they fail, the start is taken to have stalled. */
  ready?: (workbench: Workbench) => Promise<void>;
}

export interface VSCode {
  workbench: Workbench;
  server: CodeServer;
  /** Ends the browser, code-server and their children. */
  close: () => Promise<void>;
}

const OFFLINE = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** On a busy machine a start sometimes stalls, so it gets a second try. */
export async function startVSCode(options: Options): Promise<VSCode> {
  try {
    return await start(options);
  } catch (error) {
    console.warn("VS Code did not get ready; starting it again.", error);
    return start(options);
  }
}

async function start(options: Options): Promise<VSCode> {
  const server = await startCodeServer(options);
  let browser: Browser | undefined;
  const close = async () => {
    await Promise.all([browser?.close(), server.stop()]);
  };
  try {
    const executablePath = process.env.CHROMIUM ?? (await which("chromium"));
    browser = await chromium.launch({ executablePath, args: OFFLINE });
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      serviceWorkers: "block",
    });
    context.setDefaultTimeout(PATIENCE);
    await context.route(
      (url) => url.origin !== server.origin,
      (route) => route.abort(),
    );
    const workbench = new Workbench(await context.newPage());
    await workbench.page.goto(`${server.origin}/?folder=${encodeURIComponent(options.folder)}`);
    await workbench.page.locator(".explorer-item").first().waitFor();
    await options.ready?.(workbench);
    return { workbench, server, close };
  } catch (error) {
    await close();
    throw error;
  }
}
