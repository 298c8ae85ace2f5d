// A list of trials of several cases, each of which opens.

import { get } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { action, openDialog } from "../parts/actions.js";
import { badge, empty, simulatedNotice, stackingTable } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { ARMS } from "../run/grid.js";
import { openTrial } from "./trial.js";
import { outcomeOf } from "./verdict.js";

/** Open the trials that `path` lists, a page at a time. `path` has a query, and `cases` gives them their names. */
export async function openTrialList(title, path, cases) {
  const byKey = new Map(cases.map((each) => [each.key, each]));
  const list = h("div");
  const trials = [];
  let cursor = "";

  async function loadMore() {
    const page = await get(`${path}&cursor=${encodeURIComponent(cursor)}`);
    trials.push(...page.items);
    cursor = page.next_cursor;
    more.hidden = !cursor;
    const rows = trials.map((trial) => row(trial, byKey.get(trial.case_key) ?? { key: trial.case_key }));
    const table = stackingTable(title, ["Case", "Outcome", "Why", "Trial"], rows);
    show(list, simulatedNotice(trials.some((trial) => trial.simulated)), rows.length ? table : empty("There are none."));
  }
  const more = action("Show more trials", loadMore);
  await loadMore();
  openDialog(title, [list, more], { class: "wide" });
}

function row(trial, itsCase) {
  const mark = h("small", { hidden: !trial.review }, " reviewed");
  function onReview(reviewed) {
    trial.review = reviewed.review;
    mark.hidden = false;
  }
  return [
    caseName(itsCase, ARMS[trial.arm]),
    [badge(outcomeOf(trial)), mark],
    h("span.clamp", null, trial.reason),
    action("Read", () => openTrial(trial.id, { itsCase, onReview }), { class: "unbroken" }),
  ];
}
