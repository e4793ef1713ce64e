// The text of a rule, behind the code on each diagnostic.
import { commands, Disposable, Uri, ViewColumn, window, workspace } from "vscode";
import type { Server } from "./server";

const SCHEME = "oplens-rule";
const COMMAND = "oplens.showRule";

export function ruleLink(code: string): Uri {
  return Uri.from({ scheme: "command", path: COMMAND, query: JSON.stringify([code]) });
}

export function serveRules(server: Server): Disposable {
  return Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => server.execute<string>("oplens.explainRule", query),
    }),
    commands.registerCommand(COMMAND, (code: string) => {
      const uri = Uri.from({ scheme: SCHEME, path: `/${code}.md`, query: code });
      // As text, since a preview needs a web view, which not every remote set-up has.
      return window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
    }),
  );
}
