// Enter indents in our files that keep the language `yaml`, as it does in our own languages.
import { Disposable, IndentAction, languages, window, workspace } from "vscode";
import configuration from "../language-configuration.json";
import { mayBeOurs } from "./recognition";

const onEnterRules = configuration.onEnterRules.map(({ beforeText, action }) => ({
  beforeText: new RegExp(beforeText),
  action: {
    indentAction: action.indent === "indent" ? IndentAction.Indent : IndentAction.None,
    appendText: action.appendText,
  },
}));

/** Rules belong to a whole language, so they hold only while one of our files has the focus. */
export function indentOurYaml(): Disposable {
  let rules: Disposable | undefined;

  function withdraw(): void {
    rules?.dispose();
    rules = undefined;
  }

  function follow(): void {
    const document = window.activeTextEditor?.document;
    if (document?.languageId === "yaml" && mayBeOurs(document)) {
      rules ??= languages.setLanguageConfiguration("yaml", { onEnterRules });
    } else {
      withdraw();
    }
  }

  follow();
  return Disposable.from(
    new Disposable(withdraw),
    window.onDidChangeActiveTextEditor(follow),
    workspace.onDidOpenTextDocument(follow),
    // A new file becomes ours as it is typed.
    workspace.onDidChangeTextDocument(follow),
  );
}
