// Small pieces that every view uses.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";

export const badge = (state, label = words(state)) => h("span.badge.state", { class: state }, label);
export const link = (href, ...children) => h("a", { href }, children);
export const empty = (...children) => h("p.card.empty", null, children);
export const loading = () => h("p.empty", { role: "status" }, "Loading…");
export const failure = (error) => h("p.error", { role: "alert" }, error.message);
export const field = (label, control) => h("label.field", null, h("span", null, label), control);
export const bullets = (items) => items.length > 0 && h("ul", null, items.map((item) => h("li", null, item)));
export const section = (title, ...content) => h("section", null, h("h2", null, title), content);
export const more = (title, ...content) => h("details.more", null, h("summary", null, title), content);
/** Put dots between the parts that are there. */
export const dotted = (parts) => parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);

export function simulatedNotice(simulated) {
  const text = "Simulated: these figures come from a stand-in, not from real models.";
  return simulated && h("p.notice", null, text);
}

export function heading(title, about, ...actions) {
  const titles = h("div", null, h("h1", { tabindex: -1 }, title), about && h("p.muted", null, about));
  return h("div.heading", null, titles, h("div.row", null, actions));
}

/** Make a select, from options that are [value, label] pairs. */
export function select(options, attributes) {
  return h("select", attributes, options.map(([value, label]) => h("option", { value }, label)));
}

export function tabs(pages) {
  const tab = ([href, label]) => h("a", { href, "aria-current": href === location.pathname && "page" }, label);
  return h("nav.tabs", { "aria-label": "Views" }, pages.filter(Boolean).map(tab));
}

export function tableRow([first, ...rest]) {
  return h("tr", null, h("th", { scope: "row" }, first), rest.map((cell) => h("td", null, cell)));
}

/** Make a table whose rows become cards on a phone, so that no button is off the screen. */
export function stackingTable(name, headings, rows) {
  const labelled = ([first, ...rest]) => [first, ...rest.map((cell, at) => cell && [h("small.label", null, headings[at + 1]), cell])];
  return table(name, headings, rows.map(labelled), { class: "stacking" });
}

export function table(name, headings, rows, attributes) {
  const head = h("tr", null, headings.map((text) => h("th", { scope: "col" }, text)));
  const whole = h("table", attributes, h("thead", null, head), h("tbody", null, rows.map(tableRow)));
  return h("div.scroll", { role: "region", "aria-label": name, tabindex: 0 }, whole);
}

export function facts(pairs) {
  const fact = ([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value));
  return h("dl.facts", null, pairs.filter(([, value]) => value != null).map(fact));
}

export function diff(text) {
  const kinds = { "+": "added", "-": "removed", "@": "muted" };
  const line = (each) => h("span", { class: /^(---|\+\+\+) /.test(each) ? "muted" : kinds[each[0]] }, each);
  return h("pre.diff", null, text.trimEnd().split("\n").map(line));
}
