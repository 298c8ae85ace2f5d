// A search for a description: whether one won on the held-out probes, and all that were tried.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent, points } from "../lib/format.js";
import { verdictCard } from "../parts/answer.js";
import { badge, bullets, link, more, section, stackingTable } from "../parts/basics.js";
import { caseNamer } from "../parts/cases.js";
import { effectCard, scoreCard } from "../parts/figures.js";
import { suggestionList } from "../parts/suggestion-list.js";
import { figureInWords, warnings } from "./pieces.js";

const STATES = { improved: "passed", no_measurable_gain: "dormant", unfinished: "inconclusive" };
const PARTS = { write: "Shown to the writer", choose: "Used to choose among candidates", final: "Held out" };

export async function optimization(job, cases) {
  const { result } = job;
  const suggestions = await suggestionList(job);
  return [
    verdictCard(STATES[result.conclusion], job.headline),
    warnings(result.warnings),
    result.gain && section("On the held-out probes", heldOut(result.gain)),
    suggestions && section("The new description", suggestions),
    result.competitors.length > 0 && section("The competitors' own requests", competitors(result.competitors)),
    section("Descriptions that were tried", candidates(result)),
    more("How the probes were divided", parts(result.parts, caseNamer(cases))),
  ];
}

function heldOut(gain) {
  const byTarget = Object.entries(gain.by_target).map(([target, change]) => `${target}: ${points(change)} points`);
  const cards = [
    scoreCard("Loads rightly, before", gain.before, 1),
    scoreCard("Loads rightly, best candidate", gain.after, 1),
    effectCard("Change", gain),
  ];
  const counted = `Neither the writer nor the choice saw these. For the change, n counts the ${count(gain.n, "probe")}.`;
  return [h("div.cards", null, cards), h("p.muted", null, counted), byTarget.length > 1 && bullets(byTarget)];
}

function competitors(checks) {
  const rows = checks.map(({ skill, requests, model_labelled: isGenerated, before, after }) => [
    [skill, h("small", null, count(requests, isGenerated ? "model-labelled request" : "request"))],
    figureInWords(before),
    figureInWords(after),
  ]);
  return stackingTable("Competitors", ["Competitor", "Taken from it before", "With the best candidate"], rows);
}

function candidates({ candidates: tried, description, conclusion, parts: { choose } }) {
  function row(each) {
    const isProposed = conclusion === "improved" && each.description === description;
    const origin = each.round ? `Round ${each.round}` : "The skill's own";
    const losers = each.takes_more_from.join(", ");
    const greed = losers && `. It takes more from ${losers}, so it cannot win.`;
    return [
      [each.description, h("small", null, origin, greed, " ", isProposed && badge("passed", "proposed"))],
      each.right ? figureInWords(each.right) : percent(each.accuracy),
      link(url`/ui/runs/${each.run_id}`, "See the run"),
    ];
  }
  const caution = `These figures are from the ${count(choose.length, "probe")} to choose by, so they flatter a winner.`;
  const table = stackingTable("Candidates", ["Description", "Loads rightly", "Trials"], tried.map(row));
  return [h("p.muted", null, caution), table];
}

function parts(keysByPart, nameOf) {
  const part = ([name, keys]) => [h("h3.job-question", null, PARTS[name]), bullets(keys.map((key) => nameOf(key)))];
  return Object.entries(keysByPart).map(part);
}
