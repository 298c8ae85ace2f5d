// How often each of a suite's checks passed, by version.

import { get, url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { outOf } from "../lib/format.js";
import { empty, simulatedNotice, tableRow } from "../parts/basics.js";
import { caseName } from "../parts/cases.js";
import { failedOn, notRun, ofTarget, suiteFrame, targetPicker } from "./frame.js";

const TITLE = "Checks by version";

export async function suiteChecks({ id, query }) {
  const [{ top }, history] = await Promise.all([suiteFrame(id), get(url`/v1/suites/${id}/checks` + ofTarget(query))]);
  if (!history.cases.length) return [top, empty("No case of this suite has a check.")];
  const picker = targetPicker(history.targets, query);
  if (!history.versions.length) return [top, picker, empty("No run has come to these checks yet.")];
  const namesTargets = history.targets.length > 1 && !query.get("target");
  const versions = history.versions.toReversed();
  const headings = ["Check", ...versions.map((version) => `v${version}`)];
  const table = h(
    "table.grid.versions",
    null,
    h("thead", null, h("tr", null, headings.map((text) => h("th", { scope: "col" }, text)))),
    history.cases.map((each) => caseGroup(each, versions, namesTargets)),
  );
  return [
    top,
    simulatedNotice(history.simulated),
    picker,
    h("h2", null, TITLE),
    h("p.muted", null, "The trials with the skill in which a check passed, of those in which it was graded."),
    h("div.scroll", { role: "region", "aria-label": TITLE, tabindex: 0 }, table),
  ];
}

function caseGroup({ case_key, prompt, checks }, versions, namesTargets) {
  const name = h("th", { scope: "rowgroup", colspan: versions.length + 1 }, caseName({ key: case_key, prompt }));
  const row = ({ wording, results }) => [
    h("span.clamp", { title: wording }, wording),
    ...versions.map((version) => result(results.find((found) => found.version === version), namesTargets)),
  ];
  return h("tbody", null, h("tr.case-heading", null, name), checks.map(row).map(tableRow));
}

function result(found, namesTargets) {
  if (!found) return notRun();
  const { state, graded, ungraded, edited, failed_on, run_id } = found;
  const attributes = { class: state, href: url`/ui/runs/${run_id}/checks` };
  return [
    h("a.cell.state", attributes, graded ? `${outOf(found)} passed` : "ungraded"),
    namesTargets && failedOn(failed_on),
    graded > 0 && ungraded > 0 && h("small.line", null, `${ungraded} ungraded`),
    edited && h("small.line", null, "case since edited"),
  ];
}
