// What would settle or mend a result, as the server has worked it out.

import { url } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dollars } from "../lib/format.js";
import { action } from "../parts/actions.js";
import { link } from "../parts/basics.js";
import { startAndShow } from "./frame.js";

// The steps that start a run. The others have a page or a button of their own.
const STARTS = { retry: "Retry", until_decided: "Go on until decided", regrade_reference: "Regrade the earlier run" };

export function nextSteps(run, steps = []) {
  if (!steps.length) return null;
  return h("section", null, h("h2", null, "Next steps"), h("ul.cards", null, steps.map((step) => card(run, step))));
}

function card(run, { code, detail, command, request, estimated_cost_usd: cost }) {
  return h(
    "li.card",
    null,
    h("p", null, detail),
    h("p", null, h("code", null, command)),
    h(
      "div.row",
      null,
      STARTS[code] && action(STARTS[code], () => startAndShow(request.path, request.body)),
      ["compare", "confirm"].includes(code) && link(url`/ui/runs/${run.id}/comparison`, "Open the comparison"),
      h("span.muted", null, cost === 0 ? "Free" : `Estimated cost: ${dollars(cost)}`),
    ),
  );
}
