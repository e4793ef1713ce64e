import { type Disposable, type ExtensionContext, extensions, type TextDocument, window, workspace } from "vscode";
import { registerCommands } from "./commands";
import { indentOurYaml } from "./indenting";
import { mayBeOurs, mayHoldKernels, namesOperators } from "./recognition";
import { serveRules } from "./rules";
import { Server } from "./server";
import { onPythonChange, SECTION } from "./settings";
import { showStatusBar } from "./statusBar";

let running: Server | undefined;

export function activate({ extensionPath, subscriptions }: ExtensionContext): void {
  const log = window.createOutputChannel("oplens", { log: true });
  const server = (running = new Server(extensionPath, log));
  const restart = () => void (server.wasWanted && server.restart());
  let following: Disposable | undefined;

  /** The Python extension can arrive late: it is installed, or enabled along with trust. */
  async function followPython(): Promise<boolean> {
    if (following || !server.wasWanted) return false;
    const subscription = await onPythonChange(restart);
    if (!subscription) return false;
    if (following) subscription.dispose();
    else subscriptions.push((following = subscription));
    return following === subscription;
  }

  function startFor(document: TextDocument): void {
    if (server.wasWanted || !(mayBeOurs(document) || mayHoldKernels(document) || namesOperators(document))) return;
    void server.client();
    void followPython();
  }

  subscriptions.push(
    log,
    showStatusBar(server),
    indentOurYaml(),
    serveRules(server),
    registerCommands(server, log),
    workspace.onDidOpenTextDocument(startFor),
    workspace.onDidSaveTextDocument(startFor),
    extensions.onDidChange(async () => (await followPython()) && restart()),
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
