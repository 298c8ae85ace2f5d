// The router, which picks an address's view. A view gets the address's parts, and a signal that it has been left.

import { show } from "./lib/dom.js";
import { go, retitle } from "./lib/navigation.js";
import { empty, failure, heading, link, loading } from "./parts/basics.js";
import { action } from "./parts/actions.js";
import { comparison } from "./run/comparison.js";
import { fireRates } from "./run/fire-rates.js";
import { lift } from "./run/lift.js";
import { overview } from "./run/overview.js";
import { suggestions } from "./run/suggestions.js";
import { start } from "./start/start.js";
import { graduation } from "./views/graduation.js";
import { suiteHistory } from "./views/history.js";
import { home, runs, skills } from "./views/lists.js";
import { settings, signIn } from "./views/settings.js";

const VIEWS = {
  "": home,
  new: start,
  runs,
  "runs/*": overview,
  "runs/*/fire-rates": fireRates,
  "runs/*/lift": lift,
  "runs/*/comparison": comparison,
  "runs/*/suggestions": suggestions,
  skills,
  "suites/*": suiteHistory,
  "suites/*/graduation": graduation,
  settings,
};

const main = document.querySelector("main");
const notFound = () => [heading("Not found"), empty("There is no such page. ", link("/ui", "Go to the start."))];
let leaving = new AbortController();

async function render() {
  const focused = document.activeElement.id;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [section = "", id, part] = location.pathname.split("/").filter(Boolean).slice(1);
  const key = [section, id && "*", part].filter(Boolean).join("/");
  const view = Object.hasOwn(VIEWS, key) ? VIEWS[key] : notFound;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const a of document.querySelectorAll(".top nav a")) a.ariaCurrent = a.pathname === `/ui/${section}` ? "page" : null;
  // A quick page replaces the last one without a flash.
  function showLoading() {
    if (!signal.aborted) show(main, loading());
  }
  const slow = setTimeout(showLoading, main.children.length > 1 ? 200 : 0);
  let content;
  try {
    content = await view({ id, query: new URLSearchParams(location.search), signal });
  } catch (error) {
    content = error.status === 401 ? signIn(error) : [heading("This page cannot be shown"), failure(error), action("Try again", render)];
  }
  clearTimeout(slow);
  if (signal.aborted) return;
  show(main, content);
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
render();
