// Which documents are worth starting the server for. The server has the last word on each.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Range, type TextDocument } from "vscode";
import {
  CPP_SIGNS,
  isInPlace,
  KINDS,
  LINES_SAMPLED,
  PYTHON_KINDS,
  PYTHON_LINES_SAMPLED,
  PYTHON_SIGNS,
  showsAny,
  showsKind,
} from "./signs";

export const LANGUAGE = "operator-yaml";
// derivatives.yaml has a language of its own because it has no formatter.
const OWN_LANGUAGES = [LANGUAGE, "derivatives-yaml"];

// Typing can take the signs away for a moment, and the commands must go on working.
const recognised = new WeakSet<TextDocument>();

export const SERVED = [...OWN_LANGUAGES, "yaml"].flatMap((language) =>
  ["file", "untitled"].map((scheme) => ({ language, scheme })),
);

const CPP_LANGUAGES = ["c", "cpp", "cuda-cpp", "objective-cpp"];
// Below some folder above a kernel, its project has one of these.
const PROJECT_SIGNS = [
  "native_functions.yaml",
  "native/native_functions.yaml",
  "xla_native_functions.yaml",
  "codegen/xla_native_functions.yaml",
  "torch_npu/csrc/aten/npu_native_functions.yaml",
  "aten/src/ATen/native/ts_native_functions.yaml",
  "functions.yaml",
  "custom_ops.yaml",
  "kernels/portable/functions.yaml",
  "paddle/phi/ops/yaml",
  "paddle/phi/api/yaml",
];

/** C++ in a project that declares operators. Other C++ starts no server. */
export function mayHoldKernels({ languageId, uri }: TextDocument): boolean {
  if (!CPP_LANGUAGES.includes(languageId) || uri.scheme !== "file") return false;
  for (let folder = dirname(uri.fsPath); folder !== dirname(folder); folder = dirname(folder)) {
    if (PROJECT_SIGNS.some((sign) => existsSync(join(folder, sign)))) return true;
  }
  return false;
}

/** Python or C++ that registers or names an operator. */
export function namesOperators(document: TextDocument): boolean {
  const { languageId, uri } = document;
  if (uri.scheme !== "file") return false;
  if (languageId === "python") return showsAny(PYTHON_SIGNS, document.getText());
  return CPP_LANGUAGES.includes(languageId) && showsAny(CPP_SIGNS, document.getText());
}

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
  if (OWN_LANGUAGES.includes(languageId) || recognised.has(document)) return true;
  const textBeside = (name: string) => textOf(join(dirname(uri.fsPath), name));
  if (!isOfKind(KINDS, document, LINES_SAMPLED) && !isInPlace(uri.path, textBeside)) return false;
  recognised.add(document);
  return true;
}

function textOf(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function isOfKind(kinds: RegExp[][], document: TextDocument, lines: number): boolean {
  return showsKind(kinds, document.getText(new Range(0, 0, lines, 0)));
}
