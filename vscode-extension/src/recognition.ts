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
  // ExecuTorch's kernel files, and its edge.yaml.
  [/^[ -]*\{? *["']?op["']? *: *["']?[\w:]{1,200}\.\w*(?:out|[A-Z])/m],
  [/\bop["']? *:/, /\bkernel_name["']? *:/],
  [/\bfunc["']? *:/, /\b(?:inherits|type_constraint)["']? *:/],
];
const PYTHON_KINDS = [
  [/^SAMPLE_INPUT *(?::[^=\r\n]{1,200})?= *\{/m, /ArgType|InArg/],
  [/^SpecDB *(?::[^=\r\n]{1,200})?= *\[/m, /ArgType|Spec\(/],
];
const PYTHON_LINES_SAMPLED = 2000;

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
  const sample = document.getText(new Range(0, 0, lines, 0));
  return kinds.some((signs) => signs.every((sign) => sign.test(sample)));
}
