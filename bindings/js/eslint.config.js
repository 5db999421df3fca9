import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["dist", "wasm"]),
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: ["lib/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
