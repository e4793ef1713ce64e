// The commands of the palette, and those that the server's code lenses and actions name.
import { commands, Disposable, type LogOutputChannel, Position, Range, Uri, window, workspace } from "vscode";
import type { TextEdit } from "vscode-languageclient";
import { GeneratedCode } from "./generated";
import { type Operator, operatorAtCursor, pickOperator } from "./operators";
import { mayBeOurs } from "./recognition";
import type { Server } from "./server";

const CPP_LANGUAGES = ["cpp", "cuda-cpp", "objective-cpp"];

export function registerCommands(server: Server, log: LogOutputChannel): Disposable {
  const generated = new GeneratedCode(server);

  async function operatorMeant(): Promise<Operator | undefined> {
    const client = await server.client();
    return client && ((await operatorAtCursor(client)) ?? pickOperator(client));
  }

  async function build(uri?: string): Promise<void> {
    const document = window.activeTextEditor?.document;
    const active = document && mayBeOurs(document) ? document : undefined;
    if (active?.isDirty && !active.isUntitled) await active.save();
    await server.execute("oplens.build", uri ?? active?.uri.toString() ?? null);
  }

  async function showGenerated(uri?: unknown, name?: unknown): Promise<void> {
    const isNamed = typeof uri === "string" && typeof name === "string";
    const operator = isNamed ? { uri, name } : await operatorMeant();
    if (operator) await generated.show(operator.uri, operator.name);
  }

  /** At the cursor of a C++ file, or else in a new one. */
  async function insertStub(): Promise<void> {
    const editor = window.activeTextEditor;
    const operator = await operatorMeant();
    if (!operator) return;
    if (!editor || !CPP_LANGUAGES.includes(editor.document.languageId)) {
      await server.execute("oplens.createStubFile", operator.uri, operator.name);
      return;
    }
    const { document, selection } = editor;
    const { version } = document;
    const position = { line: selection.active.line, character: selection.active.character };
    const target = { uri: document.uri.toString(), text: document.getText(), position };
    const edits = await server.execute<TextEdit[]>("oplens.stubEdits", operator.uri, operator.name, target);
    if (!edits?.length) return;
    if (document.version !== version) {
      void window.showWarningMessage("oplens: The file changed meanwhile. Insert the stub again.");
      return;
    }
    const shown = await window.showTextDocument(document, editor.viewColumn);
    const inserts = edits.map(({ range: { start }, newText }) => ({
      at: new Position(start.line, start.character),
      newText,
    }));
    await shown.edit((edit) => inserts.forEach(({ at, newText }) => edit.insert(at, newText)));
    const last = inserts.at(-1)?.at;
    if (last) shown.revealRange(new Range(last, last));
  }

  async function goToOperator(): Promise<void> {
    const client = await server.client();
    const operator = client && (await pickOperator(client));
    if (operator) {
      await window.showTextDocument(Uri.parse(operator.uri), { selection: operator.range });
    }
  }

  const forward =
    (command: string) =>
    (...args: unknown[]) =>
      server.execute(`oplens.${command}`, ...args);
  const handlers = {
    build,
    showGenerated,
    insertStub,
    goToOperator,
    fetch: (uri = window.activeTextEditor?.document.uri.toString()) =>
      server.execute("oplens.fetch", uri ?? null),
    cancelBuild: forward("cancelBuild"),
    createStubFile: forward("createStubFile"),
    showStubFile: forward("showStubFile"),
    restart: () => server.restart(),
    showLog: () => log.show(true),
  };
  return Disposable.from(
    generated,
    workspace.onDidChangeConfiguration(async (change) => {
      if (server.wasWanted && change.affectsConfiguration("oplens.codeLens")) {
        (await server.client())?.refreshCodeLenses();
      }
    }),
    ...Object.entries(handlers).map(([name, run]) => commands.registerCommand(`oplens.${name}`, run)),
  );
}
