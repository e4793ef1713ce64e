// What a user sees and does in VS Code.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { eventually } from "./waiting.ts";

export class Workbench {
  readonly page: Page;
  /** The editor that has the focus. Only its visible lines are in the page. */
  readonly editor: Locator;
  readonly errors: Locator;
  readonly status: Locator;
  readonly notifications: Locator;

  constructor(page: Page) {
    this.page = page;
    this.editor = page.locator(".editor-group-container.active .editor-instance");
    this.errors = this.editor.locator(".squiggly-error");
    this.status = page.locator('.statusbar-item[id$="oplens.status"]');
    this.notifications = page.locator(".notification-list-item-message");
  }

  /** Waits until some element of `where` shows `pattern`. */
  async sees(where: Locator, pattern: RegExp, limit?: number): Promise<void> {
    await eventually(async () => assert.match(await this.text(where), pattern), limit);
  }

  async text(where: Locator): Promise<string> {
    return (await where.allInnerTexts()).join("\n").replaceAll("\u00a0", " ");
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Fills the open picker and takes the row that shows `row`. */
  async pick(query: string, row: string | RegExp): Promise<void> {
    const picker = this.page.locator(".quick-input-widget");
    await picker.locator(".quick-input-box input").fill(query, { timeout: 10_000 });
    await picker.locator(".monaco-list-row", { hasText: row }).first().click({ timeout: 20_000 });
  }

  /** By its title in the palette, such as "oplens: Build". */
  async command(title: string): Promise<void> {
    await this.press("F1");
    await this.pick(`>${title}`, title);
  }

  /** A file at the top of the workspace folder. */
  async open(name: string): Promise<void> {
    await this.page.locator(".explorer-item").getByText(name, { exact: true }).dblclick();
    await this.editor.locator(`.monaco-editor[data-uri$="/${name}"] .view-line`).first().waitFor();
  }

  async goTo(line: number, column = 1): Promise<void> {
    await this.press("Control+g");
    await this.pick(`:${line}:${column}`, String(line));
  }

  /** The text of the log, which is left open. */
  async log(): Promise<string> {
    await this.command("oplens: Show Log");
    await this.sees(this.logLines, /\S/);
    return this.text(this.logLines);
  }

  get logLines(): Locator {
    return this.page.locator(".part.panel .view-line");
  }

  /** Saves a picture, if OPLENS_SCREENSHOTS names a folder for it. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.OPLENS_SCREENSHOTS;
    if (!folder) return;
    await this.page.waitForTimeout(700);
    await this.page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled" });
  }
}
