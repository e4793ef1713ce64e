// A workspace with PyTorch's own file, and an interpreter that can run its torchgen.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

const PROJECT = join(import.meta.dirname, "..", "..");
const DEVELOPMENT_PYTHON = process.env.PYTHON ?? join(PROJECT, ".venv/bin/python");

function print(python: string, imports: string, value: string): string[] {
  const code = `import ${imports}; print(${value}, sep="\\n")`;
  return execFileSync(python, ["-c", code], { cwd: PROJECT, encoding: "utf8" }).trim().split("\n");
}

/** All under `root`. The interpreter has no oplens, so the server comes from the extension. */
export function realWorkspace(version: string): { root: string; folder: string; python: string } {
  const root = mkdtempSync(join(tmpdir(), "oplens-real-"));
  const [wheel = "", ...libraries] = print(
    DEVELOPMENT_PYTHON,
    "tests.oracle.wheels as wheels, typing_extensions, yaml",
    `wheels.torchgen_dir("${version}"), typing_extensions.__file__, *yaml.__path__`,
  );
  const folder = join(root, "native");
  cpSync(join(wheel, "torchgen/packaged/ATen/native"), folder, { recursive: true });

  execFileSync(DEVELOPMENT_PYTHON, ["-m", "venv", "--without-pip", join(root, "env")]);
  const python = join(root, "env/bin/python");
  const [site = ""] = print(python, "sysconfig", 'sysconfig.get_path("purelib")');
  for (const path of libraries) symlinkSync(path, join(site, basename(path)));
  cpSync(join(wheel, "torchgen"), join(site, "torchgen"), { recursive: true });
  // The download cache keeps only parts of the wheel, and not the file that names its version.
  mkdirSync(join(site, "torch"));
  writeFileSync(join(site, "torch/version.py"), `__version__ = '${version}.0'\n`);
  return { root, folder, python };
}
