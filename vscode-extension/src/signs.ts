// What our files look like. It imports nothing, so that it can be tested without an editor.
export const LINES_SAMPLED = 200;
export const PYTHON_LINES_SAMPLED = 2000;
export const FILE_NAME = /(?:\/derivatives|\/op_compat|_native_functions)\.yaml$/;
// A document must match all the patterns of one kind.
export const KINDS = [
  [/\bfunc["']? *: *["']?[\w:.]{1,200}\(/],
  [/^- tag:.*\r?\n +desc:/m],
  [/\bname["']? *: *["']?[\w.]{1,200}\(.{0,2000}\) *->/, /\bgrad/],
  [/\bbackend["']? *:/, /\bcpp_namespace["']? *:/],
  // ExecuTorch's kernel files, and its edge.yaml.
  [/^[ -]*\{? *["']?op["']? *: *["']?[\w:]{1,200}\.\w*(?:out|[A-Z])/m],
  [/\bop["']? *:/, /\bkernel_name["']? *:/],
  [/\bfunc["']? *:/, /\b(?:inherits|type_constraint)["']? *:/],
  // Paddle's forward and backward files, and its op_compat.yaml under another name.
  [/\b(?:backward_)?op["']?[ \t]*:/, /\bargs["']?[ \t]*:[\s>|"'-]{1,200}\(/],
  [/\bop["']? *:/, /\bextra["']? *:[\s{]{1,200}["']?attrs["']? *:[-\s["']{1,200}[\w[\]]+ +\w+ *=/],
];
export const PYTHON_KINDS = [
  [/^SAMPLE_INPUT *(?::[^=\r\n]{1,200})?= *\{/m, /ArgType|InArg/],
  [/^SpecDB *(?::[^=\r\n]{1,200})?= *\[/m, /ArgType|Spec\(/],
];

export function showsKind(kinds: RegExp[][], sample: string): boolean {
  return kinds.some((signs) => signs.every((sign) => sign.test(sample)));
}
