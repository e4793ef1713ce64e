// Starts, restarts and stops the one server of a window.
import { commands, env, EventEmitter, type LogOutputChannel, Uri, window, workspace } from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
} from "vscode-languageclient/node";
import which from "which";
import { Client } from "./client";
import { findServer } from "./lookup";
import { type Status, statusNotification } from "./protocol";

const NO_PYTHON =
  "oplens needs Python 3.10 or later, and found none. Install one, or name it in the setting " +
  "oplens.python. Then run “oplens: Restart Server”.";
const NOT_TRUSTED = " A Python inside this workspace is used only once you trust the workspace.";

export class Server {
  private readonly statuses = new EventEmitter<Status>();
  private readonly starts = new EventEmitter<string | undefined>();
  readonly onStatus = this.statuses.event;
  /** Fires as a server starts, and again with the reason if it cannot. */
  readonly onStart = this.starts.event;
  private current: Promise<Client | undefined> | undefined;
  private isRestartQueued = false;

  constructor(
    private readonly home: string,
    private readonly log: LogOutputChannel,
  ) {}

  get wasWanted(): boolean {
    return this.current !== undefined;
  }

  /** Starts it on first use. None if it could not start, which has been reported. */
  client(): Promise<Client | undefined> {
    return (this.current ??= this.start());
  }

  /** Requests that come together share one, as when trust is granted and its settings apply. */
  async restart(): Promise<void> {
    if (!this.isRestartQueued) {
      this.isRestartQueued = true;
      this.current = this.stop().then(() => {
        this.isRestartQueued = false;
        return this.start();
      });
    }
    await this.current;
  }

  async stop(): Promise<void> {
    await this.current?.then((client) => client?.dispose()).catch(() => undefined);
  }

  async reloadSettings(): Promise<void> {
    const client = await this.current;
    if (!client?.isRunning()) return;
    await client.sendNotification(DidChangeConfigurationNotification.type, { settings: null });
  }

  async execute<T>(command: string, ...args: unknown[]): Promise<T | undefined> {
    const client = await this.client();
    const params = { command, arguments: args };
    return (await client?.sendRequest(ExecuteCommandRequest.type, params)) as T | undefined;
  }

  private async start(): Promise<Client | undefined> {
    this.starts.fire(undefined);
    const launch = await findServer(this.home);
    if (!launch) {
      void this.complain(NO_PYTHON + (workspace.isTrusted ? "" : NOT_TRUSTED), {
        "Get Python": () => env.openExternal(Uri.parse("https://www.python.org/downloads/")),
        "Open Setting": () => openSetting("oplens.python"),
      });
      return undefined;
    }
    if (!(await which(launch.command, { nothrow: true }))) {
      void this.complain(`The setting oplens.path names no program: ${launch.command}. Correct or clear it.`, {
        "Open Setting": () => openSetting("oplens.path"),
      });
      return undefined;
    }
    this.log.info(`Starting the server from ${launch.origin}: ${launch.command}`);
    const client = new Client(launch, this.home, this.log);
    client.onNotification(statusNotification, (status) => this.statuses.fire(status));
    try {
      await client.start();
      return client;
    } catch {
      void this.complain(`oplens could not start its server from ${launch.origin}.`, {
        "Show Log": () => this.log.show(true),
        "Open Setting": () => openSetting("oplens.path"),
      });
      return undefined;
    }
  }

  private async complain(message: string, actions: Record<string, () => unknown>): Promise<void> {
    this.log.error(message);
    this.starts.fire(message);
    const choice = await window.showErrorMessage(message, ...Object.keys(actions));
    if (choice) actions[choice]?.();
  }
}

function openSetting(name: string): Thenable<unknown> {
  return commands.executeCommand("workbench.action.openSettings", name);
}
