// A list that starts with the newest, shows older items on request, and keeps up with those that have not ended.

import { get, url } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { action } from "./actions.js";
import { stackingTable } from "./basics.js";
import { isActive } from "./work.js";

const PAGE_SIZE = 30;
const POLL_MS = 2000;

/**
 * Resolve with the list at an API's `path`, or with null if it is empty. `row` gives an item's cells, and `name`
 * is the plural of what is listed.
 */
export async function listing({ path, name, headings, row, signal, size = PAGE_SIZE }) {
  const start = path + (path.includes("?") ? "&" : "?");
  const fetchPage = (limit, cursor = "") => get(start + url`limit=${limit}&cursor=${cursor}`);
  let page = await fetchPage(size);
  if (!page.items.length) return null;

  const items = [...page.items];
  const draw = (some) => stackingTable(name, headings, some.map(row));
  const list = draw(items);
  const body = list.querySelector("tbody");

  async function showOlder() {
    page = await fetchPage(PAGE_SIZE, page.next_cursor);
    items.push(...page.items);
    body.append(...draw(page.items).querySelector("tbody").rows);
    older.hidden = !page.next_cursor;
  }
  function update(at, item) {
    items[at] = item;
    const [, ...cells] = draw([item]).querySelector("tbody tr").cells;
    // The first cell has the link, which may have the focus.
    for (const cell of cells) show(body.rows[at].cells[cell.cellIndex], [...cell.childNodes]);
  }
  // A stream for each item would use up the browser's connections.
  async function poll() {
    const latest = await fetchPage(items.length + PAGE_SIZE);
    for (const item of latest.items) {
      const at = items.findIndex((shown) => shown.id === item.id && isActive(shown));
      if (at >= 0) update(at, item);
    }
  }

  repeatWhile(() => items.some(isActive), poll, signal);
  const older = action(`Show older ${name.toLowerCase()}`, showOlder, { hidden: !page.next_cursor });
  return [list, h("div.row", null, older)];
}

/** Do some work every few seconds while it is wanted and in sight, until the page is left. */
export async function repeatWhile(isWanted, work, signal) {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // If the server is away, the next turn tries again.
    if (isWanted() && !signal.aborted && !document.hidden) await work().catch(() => {});
  }
}
