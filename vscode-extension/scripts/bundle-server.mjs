// Installs the server and its libraries into bundled/. PYTHON names the interpreter whose pip does it.
import { execFileSync } from "node:child_process";
import { copyFileSync, globSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const SERVED_VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"];
// pip leaves these out unless it is itself running on Python 3.10.
const BACKPORTS = ["tomli", "exceptiongroup", "typing_extensions"];

/** Takes the releases that this version of Python may run, whichever one runs pip. */
function install(target, version, ...requirements) {
  const quiet = ["--quiet", "--disable-pip-version-check", "--no-warn-conflicts", "--no-compile"];
  const where = ["--target", target, "--python-version", version, "--only-binary=:all:"];
  execFileSync(python, ["-m", "pip", "install", ...quiet, ...where, ...requirements], {
    stdio: "inherit",
  });
}

function remove(...patterns) {
  for (const path of globSync(patterns)) rmSync(path, { recursive: true, force: true });
}

remove("bundled");
install("bundled", SERVED_VERSIONS[0], "..", ...BACKPORTS);
remove("bundled/bin", "bundled/**/__pycache__", "bundled/**/*.{so,pyd}");
// As a namespace package, it would lose to a regular one in the interpreter's own environment.
writeFileSync("bundled/ruamel/__init__.py", "");

// Each Python loads only the fast YAML parser that is named for it, and can do without one.
for (const version of SERVED_VERSIONS) {
  const scratch = mkdtempSync(join(tmpdir(), "oplens-"));
  try {
    install(scratch, version, "ruamel.yaml.clib");
    for (const path of globSync("_ruamel_yaml.*", { cwd: scratch })) {
      copyFileSync(join(scratch, path), join("bundled", basename(path)));
    }
  } catch {
    console.warn(`No compiled YAML parser for Python ${version}; it will use the slower one.`);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
copyFileSync("../LICENSE", "LICENSE");
