// The router, which picks an address's view. A view gets the address's parts, and a signal that it has been left.

import { token } from "./lib/api.js";
import { show } from "./lib/dom.js";
import { go, retitle } from "./lib/navigation.js";
import { identify, may } from "./lib/session.js";
import { action } from "./parts/actions.js";
import { empty, failure, heading, link, loading } from "./parts/basics.js";
import { signIn } from "./settings/sign-in.js";

// Each view's module, which is loaded when it is first needed, and its name there.
const VIEWS = {
  "": ["./library/library.js", "library"],
  skills: ["./library/library.js", "library"],
  "skills/*": ["./library/skill.js", "skill"],
  new: ["./start/start.js", "start"],
  folder: ["./folder/folder.js", "folder"],
  runs: ["./library/runs.js", "runs"],
  "runs/*": ["./run/overview.js", "overview"],
  "runs/*/checks": ["./run/checks.js", "checks"],
  "runs/*/fire-rates": ["./run/fire-rates.js", "fireRates"],
  "runs/*/lift": ["./run/lift.js", "lift"],
  "runs/*/comparison": ["./run/comparison.js", "comparison"],
  "runs/*/suggestions": ["./run/suggestions.js", "suggestions"],
  batches: ["./batch/list.js", "batches"],
  "batches/*": ["./batch/batch.js", "batch"],
  jobs: ["./job/list.js", "jobs"],
  "jobs/*": ["./job/job.js", "job"],
  schedules: ["./schedule/list.js", "schedules"],
  "schedules/*": ["./schedule/schedule.js", "schedule"],
  "suites/*": ["./suite/history.js", "suiteHistory"],
  "suites/*/checks": ["./suite/checks.js", "suiteChecks"],
  "suites/*/graduation": ["./suite/graduation.js", "graduation"],
  settings: ["./settings/settings.js", "settings"],
};

const main = document.querySelector("main");
const notFound = () => [heading("Not found"), empty("There is no such page. ", link("/ui", "Go to the start."))];
const cannotShow = (error) => [heading("This page cannot be shown"), failure(error), action("Try again", render)];
let leaving = new AbortController();

async function viewAt(key) {
  if (!Object.hasOwn(VIEWS, key)) return notFound;
  const [path, name] = VIEWS[key];
  return (await import(path))[name];
}

function present(content) {
  show(main, content);
  main.inert = false;
}

async function render() {
  const focused = document.activeElement.id;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [section = "", id, part] = location.pathname.split("/").filter(Boolean).slice(1);
  const key = [section, id && "*", part].filter(Boolean).join("/");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const a of document.querySelectorAll(".top nav a")) a.ariaCurrent = a.dataset.sections.split(",").includes(section) ? "page" : null;
  // A quick page replaces the last one without a flash. What was done to the last one meanwhile would be lost.
  main.inert = true;
  function showLoading() {
    if (!signal.aborted) present(loading());
  }
  const slow = setTimeout(showLoading, main.children.length > 1 ? 200 : 0);
  let content;
  try {
    const [view] = await Promise.all([viewAt(key), identify()]);
    content = await view({ id, query: new URLSearchParams(location.search), signal });
  } catch (error) {
    // Signing in forgets the token, which may have been replaced since this page asked.
    if (!signal.aborted) content = error.status === 401 ? signIn(error) : cannotShow(error);
  }
  clearTimeout(slow);
  document.querySelector(".top a[href='/ui/new']").hidden = !may("run");
  if (signal.aborted) return;
  present(content);
  retitle();
  // A control that redraws its own page keeps the focus.
  (document.getElementById(focused) ?? main.querySelector("h1")).focus();
}

document.addEventListener("click", (event) => {
  const a = event.target.closest("a[href^='/ui']");
  if (!a || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  go(a.href);
});
addEventListener("popstate", render);
token.onChange(render);
render();
