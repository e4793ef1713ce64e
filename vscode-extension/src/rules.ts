// The text of a rule, behind the code on each diagnostic.
import { commands, Disposable, Uri, workspace } from "vscode";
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
      return commands.executeCommand("markdown.showPreviewToSide", uri);
    }),
  );
}
