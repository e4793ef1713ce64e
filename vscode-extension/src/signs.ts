// What our files look like. It imports nothing, so that it can be tested without an editor.
export const LINES_SAMPLED = 400;
export const PYTHON_LINES_SAMPLED = 2000;
// A file in one of these places is ours even while it is empty.
const PLACES = [
  /_native_functions\.yaml$/,
  /\/ATen\/native\/tags\.yaml$/,
  /\/(?:tools|packaged)\/autograd\/derivatives\.yaml$/,
  /\/kernels\/portable\/(?:functions|custom_ops)\.yaml$/,
  /\/dialects\/edge\/edge\.yaml$/,
  /\/phi\/(?:ops|api)\/yaml\/(?:legacy\/|inconsistent\/)?(?:\w*ops|\w*backward|op_compat)\.yaml$/,
];
// So is a file of such a name that has such a neighbour, if that one is ours.
const NEIGHBOURS: [name: RegExp, neighbour: string][] = [
  [/\/(?:tags|derivatives|functions|custom_ops)\.yaml$/, "native_functions.yaml"],
  [/\/(?:op_compat|backward)\.yaml$/, "ops.yaml"],
];
const OP = /\b(?:backward_)?op["']?[ \t]*:/;
// A document must match all the patterns of one kind.
export const KINDS = [
  [/\bfunc["']? *:[\s>|"'-]{1,200}[\w:.]{1,200}\(/, /\b(?:Tensor|Scalar|SymInt)|\b(?:dispatch|variants)["']? *:/],
  [/\btag["']? *:/, /\bdesc["']? *:/, /\b(?:(?:the|this|an) op(?:erator)?|aten|pointwise|inplace_view|view_copy)\b/i],
  [/\bname["']? *: *["']?[\w.]{1,200}\(.{0,2000}\) *->/, /\bgrad|differentiab/, /\bTensor\b/],
  [/\bbackend["']? *:/, /\bcpp_namespace["']? *:/],
  // A list that names overloads without their signatures.
  [/\bfunc["']? *: *["']?[\w:]{1,200}\.(?:out|Tensor|Scalar)/, /\b(?:aten|official|all_version|PrivateUse1)["']? *:/],
  // ExecuTorch's kernel files, and its edge.yaml.
  [/^[ -]*\{? *["']?op["']? *: *["']?(?:aten::|[\w:]{1,200}\.(?:(?:\w+_)?out|(?:Tensor|Scalar|dim)(?:_\w+)?)\b)/m],
  [OP, /\bkernel_name["']? *:/, /::|\barg_meta\b/],
  [/\bfunc["']? *:/, /\btype_constraint["']? *:|\binherits["']? *: *["']?aten::/],
  // Paddle's forward and backward files, and its op_compat.yaml.
  [OP, /\bargs["']?[ \t]*:[\s>|"'-]{1,200}\(.{0,2000}\b(?:Tensor|IntArray)(?:\[\])? +\w|\binfer_meta["']? *:/],
  [OP, /\bextra["']? *:[\s{]{1,200}["']?attrs["']? *:[-\s["']{1,200}[\w[\]]+ +\w+ *=/],
  [/\bop["']? *: *\w+ *\(\w+\)/, /\b(?:inputs|outputs|backward)["']? *:/],
];
const SPEC_WORDS = /\b(?:ArgType|In(?:Pos|Kw)?Arg|inspec|facto|inputgen)\b|\bSpec\(\s*(?:op *=|["']\w+\.\w)/;
export const PYTHON_KINDS = [[/^(?:SAMPLE_INPUT|SpecDB) *(?::[^=\r\n]{1,200})?= *[{[]/m, SPEC_WORDS]];
// Code that registers or names an operator has one of these, on any of its lines.
export const PYTHON_SIGNS = [
  /\btorch\.(?:ops\.\w|library\b)|\b(?:register_fake|impl_abstract|custom_op)\(|\bfrom torch import .{0,200}\b(?:library|ops)\b/,
  /\.define\(\s{0,200}["'][\w:.]{1,200}\(|\.impl\(\s{0,200}["']/,
  /\baten\.\w|\b(?:ops|edge)\.aten\b|["']aten(?:["']|::\w)|\badd_docstr|\bdef get_testing_overrides\(|\bOpInfo\(/,
];
export const CPP_SIGNS = [/TORCH_LIBRARY|\btorch::Library\b/, /ATen\/ops\/|"aten::|\(\s*aten\s*,|\bATEN_(?:FN|OP)/];

/** `path` has forward slashes. `textBeside` reads a file of its folder, or gives nothing. */
export function isInPlace(path: string, textBeside: (name: string) => string): boolean {
  if (PLACES.some((place) => place.test(path))) return true;
  return NEIGHBOURS.some(([name, neighbour]) => name.test(path) && showsKind(KINDS, textBeside(neighbour)));
}

export function showsAny(signs: RegExp[], text: string): boolean {
  return signs.some((sign) => sign.test(text));
}

export function showsKind(kinds: RegExp[][], sample: string): boolean {
  return kinds.some((signs) => signs.every((sign) => sign.test(sample)));
}
