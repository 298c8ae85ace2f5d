// The matrix of "meant for" by "taken by". It has only the skills that are in some pair.

import { h } from "../lib/dom.js";
import { action } from "../parts/actions.js";

export const PAIR_VERDICTS = {
  collision: ["failed", "collision"],
  undecided: ["inconclusive", "undecided"],
  stray: ["dormant", "stray"],
};
// With more columns, their names are turned on end.
const MOST_LEVEL_NAMES = 5;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/** Draw pairs, which come worst first. `open` is given those of a cell: one for each model. */
export function collisionMap(pairs, open) {
  const byLoser = Map.groupBy(pairs, (pair) => pair.expected);
  const takers = [...new Set(pairs.map((pair) => pair.taken_by))];
  function row([loser, own]) {
    const byTaker = Map.groupBy(own, (pair) => pair.taken_by);
    const cells = takers.map((taker) => h("td", null, byTaker.has(taker) && cell(byTaker.get(taker), open)));
    return h("tr", null, h("th", { scope: "row" }, loser), cells);
  }
  const corner = h("th", { scope: "col" }, h("div", null, "Taken by →"), h("div", null, "Meant for ↓"));
  const head = h("tr", null, corner, takers.map((name) => h("th", { scope: "col" }, h("span", null, name))));
  const attributes = { class: takers.length > MOST_LEVEL_NAMES && "crowded", onkeydown: moveFocus };
  const table = h("table.collision-map", attributes, h("thead", null, head), h("tbody", null, [...byLoser].map(row)));
  return h("div.scroll.collision-scroll", { role: "region", "aria-label": "Collision map", tabindex: 0 }, table);
}

function cell(pairs, open) {
  const [{ expected, taken_by: taker, trials, share, verdict, target }] = pairs;
  const [state, word] = PAIR_VERDICTS[verdict];
  const others = pairs.length > 1 ? `, and on ${pairs.length - 1} more` : "";
  const said = `${taker} took ${trials} of ${share.n} trials meant for ${expected} on ${target}${others}: ${word}`;
  const label = [
    `${trials}/${share.n}`,
    h("span.taker", null, `taken by ${taker}`),
    pairs.length > 1 && h("small", null, `worst of ${pairs.length} models`),
  ];
  return action(label, () => open(pairs), { class: `cell state ${state}`, "aria-label": said, title: said });
}

/** Move to the next cell that way. Most cells are empty, so it is the nearest one, even if it is not in line. */
function moveFocus(event) {
  const [down, right] = ARROWS[event.key] ?? [];
  if (down === undefined || event.altKey || event.metaKey) return;
  const placeOf = (button) => [button.closest("tr").rowIndex, button.closest("td").cellIndex];
  const [row, column] = placeOf(event.target);
  const ahead = [...event.currentTarget.querySelectorAll("button")].flatMap((button) => {
    const [itsRow, itsColumn] = placeOf(button);
    const along = (itsRow - row) * down + (itsColumn - column) * right;
    const across = Math.abs(down ? itsColumn - column : itsRow - row);
    return along > 0 ? [{ button, along, across }] : [];
  });
  const inLine = ahead.filter(({ across }) => across === 0);
  const [next] = (inLine.length ? inLine : ahead).sort((a, b) => a.along - b.along || a.across - b.across);
  event.preventDefault();
  next?.button.focus();
}
