import { setTimeout as sleep } from "node:timers/promises";

export const PATIENCE = Number(process.env.OPLENS_PATIENCE_MS ?? 60_000);

/** Runs `attempt` until it no longer throws; past the limit, its last error is the result. */
export async function eventually<T>(attempt: () => T | Promise<T>, limit = PATIENCE): Promise<T> {
  const deadline = Date.now() + limit;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
