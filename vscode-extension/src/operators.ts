// Which operator a command is about: the one at the cursor, or one that the user picks.
import { type QuickPickItem, type Range, Uri, window, workspace } from "vscode";
import {
  DocumentSymbolRequest,
  type SymbolInformation,
  SymbolKind,
  WorkspaceSymbolRequest,
} from "vscode-languageclient/node";
import type { Client } from "./client";
import { mayBeOurs } from "./recognition";

export interface Operator {
  uri: string;
  name: string;
  range: Range;
}

export async function operatorAtCursor(client: Client): Promise<Operator | undefined> {
  const editor = window.activeTextEditor;
  if (!editor || !mayBeOurs(editor.document)) return undefined;
  const uri = editor.document.uri.toString();
  const answer = await client.sendRequest(DocumentSymbolRequest.type, { textDocument: { uri } });
  const symbols = (answer ?? []).filter((each) => "range" in each);
  // A backend file's operators stand under its lists.
  const operators = symbols
    .flatMap((each) => (each.kind === SymbolKind.Function ? [each] : (each.children ?? [])))
    .filter(({ kind }) => kind === SymbolKind.Function)
    .map(({ name, range }) => ({ uri, name, range: client.protocol2CodeConverter.asRange(range) }));
  const cursor = editor.selection.active;
  const onLine = operators.filter(({ range }) => range.start.line <= cursor.line && cursor.line <= range.end.line);
  return onLine.find(({ range }) => range.contains(cursor)) ?? onLine[0];
}

export function pickOperator(client: Client): Promise<Operator | undefined> {
  const picker = window.createQuickPick<QuickPickItem & { operator: Operator }>();
  picker.placeholder = "The name of an operator";

  async function search(query: string): Promise<void> {
    picker.busy = true;
    const found = await client.sendRequest(WorkspaceSymbolRequest.type, { query });
    if (query !== picker.value) return;
    picker.busy = false;
    picker.items = ((found ?? []) as SymbolInformation[])
      .filter(({ kind }) => kind === SymbolKind.Function)
      .map(({ name, location: { uri, range } }) => ({
        label: name,
        description: workspace.asRelativePath(Uri.parse(uri)),
        alwaysShow: true,
        operator: { uri, name, range: client.protocol2CodeConverter.asRange(range) },
      }));
  }

  return new Promise((resolve) => {
    picker.onDidChangeValue(search);
    picker.onDidAccept(() => {
      resolve(picker.selectedItems[0]?.operator);
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
    void search("");
  });
}
