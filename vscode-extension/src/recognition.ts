// Which documents are worth starting the server for. The server has the last word on each.
import { Range, type TextDocument } from "vscode";
import { FILE_NAME, KINDS, LINES_SAMPLED, PYTHON_KINDS, PYTHON_LINES_SAMPLED, showsKind } from "./signs";

export const LANGUAGE = "operator-yaml";
// derivatives.yaml has a language of its own because it has no formatter.
const OWN_LANGUAGES = [LANGUAGE, "derivatives-yaml"];

export const SERVED = [...OWN_LANGUAGES, "yaml"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

/** ExecuTorch's sample inputs or FACTO's specs. */
export function isOurPython(document: TextDocument): boolean {
  if (document.languageId !== "python" || document.uri.scheme !== "file") return false;
  return isOfKind(PYTHON_KINDS, document, PYTHON_LINES_SAMPLED);
}

export function mayBeOurs(document: TextDocument): boolean {
  const { languageId, uri } = document;
  if (isOurPython(document)) return true;
  if (!SERVED.some(({ language, scheme }) => language === languageId && scheme === uri.scheme)) {
    return false;
  }
  if (OWN_LANGUAGES.includes(languageId) || FILE_NAME.test(uri.path)) return true;
  return isOfKind(KINDS, document, LINES_SAMPLED);
}

function isOfKind(kinds: RegExp[][], document: TextDocument, lines: number): boolean {
  return showsKind(kinds, document.getText(new Range(0, 0, lines, 0)));
}
