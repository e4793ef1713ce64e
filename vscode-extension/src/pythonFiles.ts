// Serves the few Python files that are ours, each by its path. No other reaches the server.
import { Disposable, type TextDocument, workspace } from "vscode";
import {
  CodeActionRequest,
  CompletionRequest,
  DefinitionRequest,
  DidChangeTextDocumentNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  DidSaveTextDocumentNotification,
  DocumentSymbolRequest,
  type FeatureState,
  HoverRequest,
  type LanguageClient,
  type ServerCapabilities,
  type StaticFeature,
  TextDocumentSyncKind,
} from "vscode-languageclient/node";
import { isOurPython } from "./recognition";

export class PythonFiles implements StaticFeature {
  private readonly served = new Set<string>();
  private listeners: Disposable | undefined;

  constructor(private readonly client: LanguageClient) {}

  initialize(capabilities: ServerCapabilities): void {
    const serve = (document: TextDocument) => this.serve(document, capabilities);
    this.listeners = Disposable.from(
      workspace.onDidOpenTextDocument(serve),
      workspace.onDidSaveTextDocument(serve),
    );
    workspace.textDocuments.forEach(serve);
  }

  fillClientCapabilities(): void {
    // It uses only what the client declares anyway.
  }

  getState(): FeatureState {
    return { kind: "static" };
  }

  clear(): void {
    this.listeners?.dispose();
    this.served.clear();
  }

  /** Only with features whose answers VS Code adds to the Python extension's, and so replace none. */
  private serve(document: TextDocument, capabilities: ServerCapabilities): void {
    const path = document.uri.fsPath;
    if (this.served.has(path) || !isOurPython(document)) return;
    this.served.add(path);
    const pattern = path.replaceAll("\\", "/").replace(/[*[\]{}]/g, "?");
    const documentSelector = [{ language: "python", scheme: "file", pattern }];
    const forFile = <Options extends object>(options: Options) => ({
      id: `oplens-python:${path}`,
      registerOptions: { ...options, documentSelector },
    });
    const { client } = this;
    const { codeActionProvider: actions, completionProvider } = capabilities;
    const syncKind = TextDocumentSyncKind.Incremental;
    client.getFeature(DidOpenTextDocumentNotification.method).register(forFile({}));
    client.getFeature(DidChangeTextDocumentNotification.method).register(forFile({ syncKind }));
    client.getFeature(DidSaveTextDocumentNotification.method).register(forFile({}));
    client.getFeature(DidCloseTextDocumentNotification.method).register(forFile({}));
    client.getFeature(CompletionRequest.method).register(forFile({ ...completionProvider }));
    client.getFeature(HoverRequest.method).register(forFile({}));
    client.getFeature(DefinitionRequest.method).register(forFile({}));
    client.getFeature(DocumentSymbolRequest.method).register(forFile({}));
    client.getFeature(CodeActionRequest.method).register(forFile(typeof actions === "object" ? actions : {}));
  }
}
