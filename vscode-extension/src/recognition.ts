// Which documents are worth starting the server for. The server has the last word on each.
import { Range, type TextDocument } from "vscode";

export const LANGUAGE = "operator-yaml";
// derivatives.yaml has a language of its own because it has no formatter.
const OWN_LANGUAGES = [LANGUAGE, "derivatives-yaml"];

export const SERVED = [...OWN_LANGUAGES, "yaml"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

const LINES_SAMPLED = 200;
const FILE_NAME = /(?:\/derivatives|_native_functions)\.yaml$/;
// A document must match all the patterns of one kind.
const KINDS = [
  [/\bfunc["']? *: *["']?[\w:.]{1,200}\(/],
  [/^- tag:.*\r?\n +desc:/m],
  [/\bname["']? *: *["']?[\w.]{1,200}\(.{0,2000}\) *->/, /\bgrad/],
  [/\bbackend["']? *:/, /\bcpp_namespace["']? *:/],
];

export function mayBeOurs(document: TextDocument): boolean {
  const { languageId, uri } = document;
  if (!SERVED.some(({ language, scheme }) => language === languageId && scheme === uri.scheme)) {
    return false;
  }
  if (OWN_LANGUAGES.includes(languageId) || FILE_NAME.test(uri.path)) return true;
  const sample = document.getText(new Range(0, 0, LINES_SAMPLED, 0));
  return KINDS.some((signs) => signs.every((sign) => sign.test(sample)));
}
