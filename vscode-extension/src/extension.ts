import { type ExtensionContext, type TextDocument, window, workspace } from "vscode";
import { registerCommands } from "./commands";
import { mayBeOurs } from "./recognition";
import { serveRules } from "./rules";
import { Server } from "./server";
import { onPythonChange, SECTION } from "./settings";
import { showStatusBar } from "./statusBar";

let running: Server | undefined;

export function activate({ extensionPath, subscriptions }: ExtensionContext): void {
  const log = window.createOutputChannel("oplens", { log: true });
  const server = (running = new Server(extensionPath, log));
  const restart = () => void (server.wasWanted && server.restart());

  async function followPython(): Promise<void> {
    const subscription = await onPythonChange(restart);
    if (subscription) subscriptions.push(subscription);
  }

  function startFor(document: TextDocument): void {
    if (server.wasWanted || !mayBeOurs(document)) return;
    void server.client();
    void followPython();
  }

  subscriptions.push(
    log,
    showStatusBar(server),
    serveRules(server),
    registerCommands(server, log),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidSaveTextDocument(startFor),
    workspace.onDidGrantWorkspaceTrust(() => {
      restart();
      void followPython();
    }),
    workspace.onDidChangeConfiguration((change) => {
      if (["path", "python"].some((key) => change.affectsConfiguration(`${SECTION}.${key}`))) {
        restart();
      } else if (change.affectsConfiguration(SECTION)) {
        void server.reloadSettings();
      }
    }),
  );
  workspace.textDocuments.forEach(startFor);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
