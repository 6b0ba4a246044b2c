// .ci/install puts this beside the packages that it imports.
import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      // A page joins the files into one scope. ESLint sees one at a time, so it leaves their shared names to tsc.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "no-var": "error",
      "no-shadow": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "max-lines": ["error", 500],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
          property,
          message: "Text from a recording must stay text.",
        })),
      ],
    },
  },
];
