// Every check of a run, and how often it passed on each target and arm.

import { all, get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { badge, empty, link } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { openCell } from "../trial/trial.js";
import { frame } from "./frame.js";
import { ARMS, targetHeading } from "./grid.js";

const LEGEND = { passed: "always passed", mixed: "sometimes", failed: "never", ungraded: "ungraded" };

export async function checks({ id }) {
  const path = url`/v1/runs/${id}`;
  const [run, cases, found] = await Promise.all([get(path), all(`${path}/cases`), all(`${path}/checks`)]);
  if (!found.length) return [frame(run), empty("No case of this run has a check, so it measures only whether the skill fires.")];
  const byCase = Map.groupBy(found, (check) => check.case_key);
  const groups = cases.filter((each) => byCase.has(each.key)).map((each) => caseRows(run, each, byCase.get(each.key)));
  const legend = Object.entries(LEGEND).map(([state, label]) => badge(state, label));
  const byVersion = run.suite_id && link(url`/ui/suites/${run.suite_id}/checks`, "See them by version");
  return [
    frame(run),
    h(
      "section",
      null,
      h("div.heading", null, h("h2", null, "Checks"), h("div.row", { "aria-hidden": "true" }, legend)),
      h("p.muted", null, "In how many graded trials each check passed. Open a cell to read the evidence. ", byVersion),
      h("div.scroll", { role: "region", "aria-label": "Checks", tabindex: 0 }, h("table.grid.run-checks", null, head(run), groups)),
    ),
  ];
}

function head({ targets, arms }) {
  const column = (target, arm) => h("th", { scope: "col" }, targetHeading(target), h("small", null, ARMS[arm]));
  const columns = targets.map((target) => arms.map((arm) => column(target, arm)));
  return h("thead", null, h("tr", null, h("th", { scope: "col" }, "Check"), columns));
}

function caseRows(run, itsCase, itsChecks) {
  const name = h("div", null, caseName(itsCase, itsChecks[0].advisory && "advisory"));
  const title = h("th", { scope: "rowgroup", colspan: itsChecks[0].cells.length + 1 }, name);
  const row = ({ wording, cells }) =>
    h("tr", null, h("th", { scope: "row" }, wording), cells.map((cell) => h("td", null, tally(run, itsCase, cell))));
  return h("tbody", null, h("tr", null, title), itsChecks.map(row));
}

function tally(run, itsCase, { target, arm, state, shown }) {
  const open = () => openCell(run, itsCase, { case_key: itsCase.key, target, arm });
  return h("button.cell.state", { class: state, type: "button", onclick: open }, h("span.cell-words", null, shown));
}
