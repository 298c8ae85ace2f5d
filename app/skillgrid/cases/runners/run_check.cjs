// Run a JavaScript check, and print its verdict. Any other end leaves the check ungraded.

const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { code, ...given } = require("./given.json");

const AsyncFunction = (async () => {}).constructor;

// What is not given has no default, as the check would pass on nothing.
const context = new Proxy(given.context, {
  get(known, key) {
    if (typeof key === "symbol" || key in known || key === "toJSON") return known[key];
    throw new ReferenceError(`context has no ${key} here`);
  },
});

async function result() {
  if (code.startsWith("file://")) {
    const [file, name] = code.slice("file://".length).split(":");
    const exported = await import(pathToFileURL(path.join(__dirname, "files", file)));
    const check = name ? (exported[name] ?? exported.default[name]) : exported.default;
    return check(given.output, context);
  }
  const names = { ...given, context, require };
  let check;
  try {
    check = new AsyncFunction(...Object.keys(names), `return (${code.trim().replace(/;$/, "")}\n)`);
  } catch {
    // If it does not return, it is run again for the value of its last statement.
    const body = `{${code}\n}; return eval(${JSON.stringify(code)});`;
    check = new AsyncFunction(...Object.keys(names), body);
  }
  return check(...Object.values(names));
}

function failure(error) {
  const isBadJson = error instanceof SyntaxError && /JSON/.test(error.message);
  if (isBadJson || error?.name === "AssertionError") return { raised: String(error) };
  console.log(String(error));
  process.exit(1);
}

result()
  .catch(failure)
  .then((verdict) => console.log(`\nskillgrid-verdict ${JSON.stringify(verdict)}`));
