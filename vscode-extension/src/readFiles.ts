// Sends the unsaved text of the C++ and Python that the server reads, and serves operators in the C++.
import { languages, type TextDocument } from "vscode";
import {
  CodeActionKind,
  CodeActionRequest,
  CompletionRequest,
  DefinitionRequest,
  DidChangeTextDocumentNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  DidSaveTextDocumentNotification,
  type DocumentSelector,
  type FeatureState,
  HoverRequest,
  type LanguageClient,
  ReferencesRequest,
  type StaticFeature,
  TextDocumentSyncKind,
} from "vscode-languageclient/node";

const CPP = "**/*.{cpp,cc,cxx,c,cu,hip,mm,sycl,kps,h,hpp,hh,hxx,cuh,inl,inc,ipp,CPP,C,CU,H,HPP}";
const PATTERNS = [
  CPP,
  "**/check_forward_backward_compatibility.py",
  "**/torchgen/aoti/fallback_ops.py",
  "**/torchgen/{gen,gen_aoti_c_shim}.py",
];
/** For ordinary code, whose other completions and actions come from the language's own extension. */
export const IN_CODE = {
  completion: { triggerCharacters: [".", "(", " ", '"'], resolveProvider: true },
  actions: { codeActionKinds: [CodeActionKind.QuickFix, CodeActionKind.RefactorRewrite] },
};
const READ_FILES = PATTERNS.map((pattern) => ({ scheme: "file", pattern }));

/** Whether its text is sent in any case. A second registration would send each edit twice. */
export function isReadFile(document: TextDocument): boolean {
  return languages.match(READ_FILES, document) > 0;
}

export class ReadFiles implements StaticFeature {
  constructor(private readonly client: LanguageClient) {}

  initialize(): void {
    sendText(this.client, "oplens-read-files", READ_FILES);
    this.serveCpp();
  }

  /** Only with features whose answers VS Code adds to those of clangd, and so replace none. */
  private serveCpp(): void {
    const id = "oplens-cpp";
    const registerOptions = { documentSelector: [{ scheme: "file", pattern: CPP }] };
    const fixes = { ...registerOptions, ...IN_CODE.actions };
    const completion = { ...registerOptions, ...IN_CODE.completion };
    this.client.getFeature(CompletionRequest.method).register({ id, registerOptions: completion });
    this.client.getFeature(HoverRequest.method).register({ id, registerOptions });
    this.client.getFeature(DefinitionRequest.method).register({ id, registerOptions });
    this.client.getFeature(ReferencesRequest.method).register({ id, registerOptions });
    this.client.getFeature(CodeActionRequest.method).register({ id, registerOptions: fixes });
  }

  fillClientCapabilities(): void {
    // It uses only what the client declares anyway.
  }

  getState(): FeatureState {
    return { kind: "static" };
  }

  clear(): void {
    // The client drops the registrations when it stops.
  }
}

/** Keeps the server's copy of these documents current. */
export function sendText(client: LanguageClient, id: string, documentSelector: DocumentSelector): void {
  const registerOptions = { documentSelector, syncKind: TextDocumentSyncKind.Incremental } as const;
  const registration = { id, registerOptions };
  client.getFeature(DidOpenTextDocumentNotification.method).register(registration);
  client.getFeature(DidChangeTextDocumentNotification.method).register(registration);
  client.getFeature(DidSaveTextDocumentNotification.method).register(registration);
  client.getFeature(DidCloseTextDocumentNotification.method).register(registration);
}
