// The framework version in use and the state of the build. A click shows the log.
import { Disposable, StatusBarAlignment, ThemeColor, window, workspace } from "vscode";
import { GENERATED_SCHEME } from "./generated";
import type { BuildState, Status } from "./protocol";
import { mayBeOurs } from "./recognition";
import type { Server } from "./server";

const LOOKS: Record<BuildState, [icon: string, label: string]> = {
  idle: ["symbol-operator", ""],
  building: ["sync~spin", "building"],
  succeeded: ["check", "built"],
  failed: ["error", "build failed"],
  skipped: ["debug-step-over", "not built"],
  cancelled: ["circle-slash", "cancelled"],
  unavailable: ["symbol-operator", "cannot build"],
};

const PROFILES = {
  fits: "a built-in profile, chosen to fit the file",
  older: "the rules that hold in any release: the file is older than every built-in profile",
};

export function showStatusBar(server: Server): Disposable {
  const item = window.createStatusBarItem("oplens.status", StatusBarAlignment.Right, 101);
  item.name = "oplens";
  item.command = "oplens.showLog";
  const byFile = new Map<string, Status>();
  let latest: Status | undefined;
  let failure: string | undefined;

  function draw(): void {
    const document = window.activeTextEditor?.document;
    const isGenerated = document?.uri.scheme === GENERATED_SCHEME;
    const file = isGenerated ? document.uri.query : document?.uri.toString();
    const status = byFile.get(file ?? "") ?? latest;
    const state = status?.upToDate ? "succeeded" : (status?.state ?? "idle");
    const [icon, label] = failure ? ["error", "no server"] : LOOKS[state];
    const before = status?.fit === "older" && "before";
    const name = [status?.framework ?? "oplens", before, status?.version].filter(Boolean).join(" ");
    item.text = `$(${icon}) ${name}${label && `: ${label}`}`;
    item.tooltip = `${failure ?? (status ? describe(status) : "oplens")}\nClick to show the log.`;
    item.backgroundColor =
      icon === "error" ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    const isOurs = isGenerated || (document && mayBeOurs(document));
    if (isOurs || status?.state === "building") item.show();
    else item.hide();
  }

  return Disposable.from(
    item,
    window.onDidChangeActiveTextEditor(draw),
    server.onStart((reason) => {
      [failure, latest] = [reason, undefined];
      byFile.clear();
      draw();
    }),
    server.onStatus((status) => {
      byFile.set(status.uri, (latest = status));
      draw();
    }),
  );
}

function describe({ source, fit, canBuild, onSave, message }: Status): string {
  const profile = fit ? PROFILES[fit] : "a built-in profile";
  const checked = `Checked against ${source ? `the generator in ${source}` : profile}.`;
  return [checked, message || howItBuilds(canBuild, onSave)].join("\n");
}

function howItBuilds(canBuild: boolean, onSave: boolean): string {
  if (!workspace.isTrusted) return "Nothing is generated until you trust this workspace.";
  if (!canBuild) return "To generate code, set oplens.torchgen or select a Python that has torch.";
  return onSave ? "Saving generates the C++." : "Run “oplens: Build” to generate the C++.";
}
