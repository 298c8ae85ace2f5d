// The page at /docs: Swagger UI, with what it lacks for a keyboard and a screen reader.

const LABELS = {
  ".examples-select-element": "Example",
  ".copy-to-clipboard button": "Copy",
  ".close-modal": "Close",
};

const main = document.querySelector("main");

function makeAccessible() {
  // The button around such a link does the same.
  for (const link of main.querySelectorAll("button a[href]")) link.removeAttribute("href");
  for (const [selector, label] of Object.entries(LABELS)) {
    for (const control of main.querySelectorAll(selector)) control.ariaLabel = label;
  }
  for (const code of main.querySelectorAll("pre.microlight")) code.tabIndex = 0;
}

new MutationObserver(makeAccessible).observe(main, { childList: true, subtree: true });

SwaggerUIBundle({
  domNode: main,
  url: "/openapi.json",
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  showCommonExtensions: true,
  syntaxHighlight: { theme: "tomorrow-night" },
});
