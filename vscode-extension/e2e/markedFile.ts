// A small folder in VS Code, with one file open that has a warning.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { startVSCode, type VSCode } from "./harness.ts";
import type { Workbench } from "./workbench.ts";

/** Starts before the calling file's tests and ends after them. A test calls the result for the workbench. */
export function withMarkedFile(files: Record<string, string>, marked: string): () => Workbench {
  const folder = mkdtempSync(join(tmpdir(), "oplens-marked-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);

  let vscode: VSCode;
  before(async () => {
    vscode = await startVSCode({
      folder,
      ready: async (workbench) => {
        await workbench.open(marked);
        await workbench.editor.locator(".squiggly-warning").first().waitFor();
      },
    });
  });
  after(async () => {
    await vscode?.close();
    rmSync(folder, { recursive: true, force: true });
  });
  return () => vscode.workbench;
}
