// Which documents are worth starting the server for. The server has the last word on each.
import { Range, type TextDocument } from "vscode";

export const LANGUAGE = "operator-yaml";

export const SERVED = [LANGUAGE, "yaml"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

const LINES_SAMPLED = 200;
const SIGNS = [/\bfunc["']? *: *["']?[\w:.]{1,200}\(/, /^- tag:.*\r?\n +desc:/m];

export function mayBeOurs(document: TextDocument): boolean {
  const { languageId, uri } = document;
  if (!SERVED.some(({ language, scheme }) => language === languageId && scheme === uri.scheme)) {
    return false;
  }
  const sample = document.getText(new Range(0, 0, LINES_SAMPLED, 0));
  return languageId === LANGUAGE || SIGNS.some((sign) => sign.test(sample));
}
