// What the server adds to LSP; docs/server.md describes it.
import { NotificationType } from "vscode-languageclient";

export type BuildState =
  | "idle"
  | "building"
  | "succeeded"
  | "failed"
  | "skipped"
  | "cancelled"
  | "unavailable";

export interface Status {
  uri: string;
  framework: string | null;
  version: string | null;
  source: string | null;
  fit?: "fits" | "older" | null;
  canBuild: boolean;
  onSave: boolean;
  state: BuildState;
  message: string;
  upToDate?: boolean;
  written: object | null;
}

export interface GeneratedFiles {
  files: string[];
  current: boolean;
}

export const statusNotification = new NotificationType<Status>("oplens/status");
