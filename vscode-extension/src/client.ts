// The language client, adjusted to live beside other YAML extensions.
import { type Diagnostic, type LogOutputChannel, Uri, workspace } from "vscode";
import {
  CodeLensRequest,
  DocumentFormattingRequest,
  DocumentRangeFormattingRequest,
  type DynamicFeature,
  ExecuteCommandRequest,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import { polished } from "./hover";
import type { Launch } from "./lookup";
import { PythonFiles } from "./pythonFiles";
import { ReadFiles } from "./readFiles";
import { LANGUAGE, SERVED } from "./recognition";
import { ruleLink } from "./rules";
import { SECTION, serverSettings } from "./settings";

const FORMATTING: string[] = [DocumentFormattingRequest.method, DocumentRangeFormattingRequest.method];

export class Client extends LanguageClient {
  constructor({ command, args }: Launch, cwd: string, log: LogOutputChannel) {
    super(
      SECTION,
      "oplens",
      { command, args, options: { cwd } },
      {
        documentSelector: SERVED,
        outputChannel: log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: { trusted: workspace.isTrusted },
        // The caller reports the failure, with what to do about it.
        initializationFailedHandler: () => false,
        middleware: {
          handleDiagnostics: (uri, diagnostics, next) => next(uri, diagnostics.map(withRuleLink)),
          provideHover: async (document, position, token, next) =>
            polished(await next(document, position, token)),
          provideCodeLenses: (document, token, next) =>
            workspace.getConfiguration(SECTION, document).get("codeLens") ? next(document, token) : [],
          workspace: {
            configuration: ({ items }) =>
              Promise.all(
                items.map(({ scopeUri }) => serverSettings(scopeUri ? Uri.parse(scopeUri) : undefined)),
              ),
          },
        },
      },
    );
    this.registerFeature(new PythonFiles(this));
    this.registerFeature(new ReadFiles(this));
  }

  override registerFeature(feature: StaticFeature | DynamicFeature<unknown>): void {
    const method = "registrationType" in feature ? feature.registrationType.method : "";
    // The extension registers the commands itself, so that they work before the server is up.
    if (method === ExecuteCommandRequest.method) return;
    if (FORMATTING.includes(method)) {
      // A second formatter for all YAML would make VS Code ask which one to use.
      const initialize = feature.initialize.bind(feature);
      const ours = SERVED.filter(({ language }) => language === LANGUAGE);
      feature.initialize = (capabilities) => initialize(capabilities, ours);
    }
    super.registerFeature(feature);
  }

  refreshCodeLenses(): void {
    for (const document of workspace.textDocuments) {
      this.getFeature(CodeLensRequest.method).getProvider(document)?.onDidChangeCodeLensEmitter.fire();
    }
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = {
      oplensStatus: true,
      commands: { commands: ["editor.action.triggerSuggest"] },
    };
  }
}

function withRuleLink(diagnostic: Diagnostic): Diagnostic {
  if (diagnostic.source === "oplens" && typeof diagnostic.code === "string") {
    diagnostic.code = { value: diagnostic.code, target: ruleLink(diagnostic.code) };
  }
  return diagnostic;
}
