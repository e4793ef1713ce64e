import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// The runner awaits these itself.
const testing = { from: "package", package: "node:test", name: ["describe", "it", "suite", "test"] };

export default defineConfig(
  { ignores: ["dist", "bundled"] },
  { files: ["**/*.mjs"], extends: [typescript.configs.recommended] },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-floating-promises": ["error", { allowForKnownSafeCalls: [testing] }],
    },
  },
);
