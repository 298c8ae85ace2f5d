// How a skill last did on each model.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, when } from "../lib/format.js";
import { badge, link, stackingTable } from "../parts/basics.js";
import { bar } from "../parts/figures.js";
import { simulatedBadge } from "../parts/work.js";

const MOST_IN_BRIEF = 3;

/** Show the latest few results, for a row of the library. */
export function briefResults({ results, skill_id }) {
  if (!results.length) return null;
  const line = (result) =>
    h(
      "li",
      null,
      h("div", null, badge(result.result), " ", runLink(result), " ", simulatedBadge(result)),
      h("small", null, cellsInWords(result)),
      changedSince(result) && h("small.outdated", null, changedSince(result)),
    );
  const others = results.length - MOST_IN_BRIEF;
  const more = others > 0 && h("li", null, link(url`/ui/skills/${skill_id}`, `And ${count(others, "more model")}`));
  return h("ul.plain.last-results", null, results.slice(0, MOST_IN_BRIEF).map(line), more);
}

export function resultsTable({ results }) {
  const rows = results.map((result) => [
    runLink(result),
    [badge(result.result), " ", simulatedBadge(result)],
    [result.cell_pass_rate.n > 0 && bar(result.cell_pass_rate, 0, 1), h("small", null, cellsInWords(result))],
    [`v${result.version}, ${when(result.tested_at)}`, h("small.outdated", null, changedSince(result))],
  ]);
  return stackingTable("Last results", ["Model", "Result", "Cells with the skill", "Tested"], rows);
}

const runLink = (result) => link(url`/ui/runs/${result.run_ids[0]}`, result.title);

function cellsInWords({ cells, cell_pass_rate: { n, shown } }) {
  if (!n) return cells.ungraded ? `${count(cells.ungraded, "cell")} ungraded, and none graded` : "No case binds";
  const ungraded = cells.ungraded ? `, ${cells.ungraded} ungraded` : "";
  return `${cells.passed} of ${count(n, "cell")} passed (95% interval ${shown.interval})${ungraded}`;
}

function changedSince({ skill_changed, cases_changed }) {
  const changed = [skill_changed && "the skill", cases_changed && "its cases"].filter(Boolean).join(" and ");
  return changed && `From before ${changed} changed`;
}
