// An operator's generated headers as one read-only document, which says when it is out of date.
import { basename } from "node:path";
import {
  CodeLens,
  commands,
  Disposable,
  EventEmitter,
  languages,
  type TextDocument,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { GeneratedFiles } from "./protocol";
import type { Server } from "./server";

export const GENERATED_SCHEME = "oplens-generated";

// The same in every header, and longer than what is particular to the operator.
const BOILERPLATE = /^(?:#pragma once|#include .*|\/\/ @generated .*)\r?\n/gm;

const SAVE_AND_BUILD = "oplens.saveAndBuild";
const OUT_OF_DATE = "// Out of date:";

/** A document's URI holds the YAML file's URI as its query, and the operator as its fragment. */
export class GeneratedCode implements Disposable {
  private readonly changes = new EventEmitter<Uri>();
  private readonly subscriptions: Disposable;
  /** The YAML files that were unsaved when their generated code was last drawn. */
  private readonly unsaved = new Set<string>();
  private readonly building = new Set<string>();

  constructor(private readonly server: Server) {
    this.subscriptions = Disposable.from(
      workspace.registerTextDocumentContentProvider(GENERATED_SCHEME, {
        onDidChange: this.changes.event,
        provideTextDocumentContent: (uri) => this.content(uri),
      }),
      languages.registerCodeLensProvider({ scheme: GENERATED_SCHEME }, { provideCodeLenses: offer }),
      commands.registerCommand(SAVE_AND_BUILD, async (source: string) => {
        if (isUnsaved(source)) await openDocument(source)?.save();
        await server.execute("oplens.build", source);
      }),
      server.onStart(() => this.building.clear()),
      server.onStatus(({ uri, state, written }) => {
        const isProgress = state === "building" && this.building.has(uri);
        if (state === "building") this.building.add(uri);
        else this.building.delete(uri);
        if (written || !isProgress) this.refresh();
      }),
      workspace.onDidSaveTextDocument(() => this.refresh()),
      workspace.onDidChangeTextDocument(({ document }) => {
        const source = document.uri.toString();
        if (!document.isDirty || !this.unsaved.has(source)) this.refresh(source);
      }),
    );
  }

  async show(source: string, operator: string): Promise<void> {
    if (!isUnsaved(source) && !(await this.generate(source, operator)).length) return;
    const path = `/${operator} (generated).cpp`;
    const uri = Uri.from({ scheme: GENERATED_SCHEME, path, query: source, fragment: operator });
    this.refresh(source);
    await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async generate(source: string, operator: string): Promise<string[]> {
    const where = [source, operator, { show: false }];
    return (await this.server.execute<string[]>("oplens.showGenerated", ...where)) ?? [];
  }

  /** By default, the generated code of every file. */
  private refresh(source?: string): void {
    for (const { uri } of workspace.textDocuments) {
      if (uri.scheme === GENERATED_SCHEME && (!source || uri.query === source)) this.changes.fire(uri);
    }
  }

  private async content(uri: Uri): Promise<string> {
    const { query: source, fragment: operator } = uri;
    if (isUnsaved(source)) this.unsaved.add(source);
    else this.unsaved.delete(source);
    const found = await this.server
      .execute<GeneratedFiles>("oplens.generatedFiles", source, operator)
      // The server in the user's environment may be too old for that command.
      .catch(async () => ({ files: await this.generate(source, operator), current: true }));
    const { files, current } = found ?? { files: [], current: false };
    const ranked = files.sort((a, b) => rank(a) - rank(b));
    const sections = await Promise.all(ranked.map((file) => section(Uri.parse(file))));
    return [this.notice(uri, { files, current }), ...sections].filter(Boolean).join("\n");
  }

  private notice({ query: source, fragment: operator }: Uri, { files, current }: GeneratedFiles): string {
    const name = basename(Uri.parse(source).path);
    if (isUnsaved(source)) return `${OUT_OF_DATE} ${name} has unsaved changes.\n`;
    if (!current && this.building.size) return "// Building…\n";
    if (!current) return `${OUT_OF_DATE} ${name} has not been built as it is now.\n`;
    if (files.length) return "";
    return (
      `// ${operator} is gone from ${name}.\n` +
      "// If you renamed it, run “oplens: Show Generated Code” on the new name.\n"
    );
  }
}

function offer(document: TextDocument): CodeLens[] {
  const { text, range } = document.lineAt(0);
  if (!text.startsWith(OUT_OF_DATE)) return [];
  const source = document.uri.query;
  const title = isUnsaved(source) ? "Save and build" : "Build";
  return [new CodeLens(range, { title, command: SAVE_AND_BUILD, arguments: [source] })];
}

function openDocument(source: string): TextDocument | undefined {
  return workspace.textDocuments.find(({ uri }) => uri.toString() === source);
}

function isUnsaved(source: string): boolean {
  return openDocument(source)?.isDirty ?? false;
}

/** The kernels that the author must define come first. */
function rank(file: string): number {
  return /_(?:native|meta)\.h$/.test(file) ? 0 : 1;
}

async function section(file: Uri): Promise<string> {
  const text = await workspace.fs.readFile(file).then(
    (bytes) => new TextDecoder().decode(bytes),
    () => "",
  );
  const body = text.replace(BOILERPLATE, "").replace(/(?:\r?\n){3,}/g, "\n\n").trim();
  return body && `// ---- ${basename(file.path)} ----\n// ${file.toString()}\n\n${body}\n`;
}
