import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { files: ["web/**", "benches/**"], languageOptions: { globals: globals.browser } },
  { files: ["loader/**"], languageOptions: { globals: globals.worker } },
];
