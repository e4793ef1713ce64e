// Touches that only VS Code's hover needs.
import { type Hover, MarkdownString } from "vscode";
import { LANGUAGE } from "./recognition";

export function polished(hover: Hover | null | undefined): Hover | null | undefined {
  for (const part of hover?.contents ?? []) {
    if (part instanceof MarkdownString) {
      // The server marks a signature as plain text, as other editors have no grammar for it.
      part.value = part.value.replace(/^(`{3,})text\n/, `$1${LANGUAGE}\n`).replace(/^\| .*/gm, spacedRow);
    }
  }
  return hover;
}

/** Left to itself, VS Code centres a table's headings and lets its columns touch. */
function spacedRow(row: string): string {
  return row.startsWith("| --- |") ? row.replaceAll("---", ":--") : row.replaceAll(" | ", " &emsp; | ");
}
