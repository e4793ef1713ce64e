// Serves the Python files that are ours or that name operators, each by its path.
import { Disposable, type TextDocument, workspace } from "vscode";
import {
  CodeActionRequest,
  CompletionRequest,
  DefinitionRequest,
  DocumentSymbolRequest,
  type FeatureState,
  HoverRequest,
  type LanguageClient,
  ReferencesRequest,
  type ServerCapabilities,
  type StaticFeature,
} from "vscode-languageclient/node";
import { IN_CODE, isReadFile, sendText } from "./readFiles";
import { isOurPython, namesOperators } from "./recognition";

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
    if (this.served.has(path) || document.languageId !== "python") return;
    const isOurs = isOurPython(document);
    if (!isOurs && !namesOperators(document)) return;
    this.served.add(path);
    const pattern = path.replaceAll("\\", "/").replace(/[*[\]{}]/g, "?");
    const documentSelector = [{ language: "python", scheme: "file", pattern }];
    const forFile = <Options extends object>(options: Options) => ({
      id: `oplens-python:${path}`,
      registerOptions: { ...options, documentSelector },
    });
    const { client } = this;
    const { codeActionProvider: actions, completionProvider } = capabilities;
    const completion = isOurs ? { ...completionProvider } : IN_CODE.completion;
    const fixes = isOurs && typeof actions === "object" ? actions : IN_CODE.actions;
    if (!isReadFile(document)) sendText(client, `oplens-python:${path}`, documentSelector);
    client.getFeature(CompletionRequest.method).register(forFile(completion));
    client.getFeature(HoverRequest.method).register(forFile({}));
    client.getFeature(DefinitionRequest.method).register(forFile({}));
    client.getFeature(ReferencesRequest.method).register(forFile({}));
    if (isOurs) client.getFeature(DocumentSymbolRequest.method).register(forFile({}));
    client.getFeature(CodeActionRequest.method).register(forFile(fixes));
  }
}
