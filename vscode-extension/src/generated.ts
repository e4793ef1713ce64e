// An operator's generated headers as one read-only document, refreshed after each build.
import { basename } from "node:path";
import { Disposable, EventEmitter, Uri, ViewColumn, window, workspace } from "vscode";
import type { Server } from "./server";

export const GENERATED_SCHEME = "oplens-generated";

// The same in every header, and longer than what is particular to the operator.
const BOILERPLATE = /^(?:#pragma once|#include .*|\/\/ @generated .*)\r?\n/gm;

export class GeneratedCode implements Disposable {
  private readonly changes = new EventEmitter<Uri>();
  private readonly subscriptions: Disposable;
  /** By document: the files that it shows. None once the operator is gone. */
  private readonly shown = new Map<string, string[]>();

  constructor(private readonly server: Server) {
    this.subscriptions = Disposable.from(
      workspace.registerTextDocumentContentProvider(GENERATED_SCHEME, {
        onDidChange: this.changes.event,
        provideTextDocumentContent: (uri) => this.content(uri),
      }),
      server.onStatus(({ uri, written }) => written && void this.refresh(uri)),
    );
  }

  async show(source: string, operator: string): Promise<void> {
    const path = `/${operator} (generated).cpp`;
    const uri = Uri.from({ scheme: GENERATED_SCHEME, path, query: source, fragment: operator });
    if (await this.load(uri)) {
      await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async refresh(source: string): Promise<void> {
    for (const { uri } of workspace.textDocuments) {
      if (uri.query === source && this.shown.get(uri.toString())?.length) await this.load(uri);
    }
  }

  private async load(uri: Uri): Promise<boolean> {
    const where = [uri.query, uri.fragment, { show: false }];
    const files = (await this.server.execute<string[]>("oplens.showGenerated", ...where)) ?? [];
    this.shown.set(uri.toString(), files);
    this.changes.fire(uri);
    return files.length > 0;
  }

  private async content(uri: Uri): Promise<string> {
    const files = (this.shown.get(uri.toString()) ?? []).slice().sort((a, b) => rank(a) - rank(b));
    const sections = await Promise.all(files.map((file) => section(Uri.parse(file))));
    return sections.join("\n") || "// Run “oplens: Show Generated Code” on an operator.\n";
  }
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
