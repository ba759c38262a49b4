import js from "@eslint/js";

// The type checker knows the browser's globals, so it is the one that finds undefined names.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" } }];
