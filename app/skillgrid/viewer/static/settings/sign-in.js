// The page that any other gives way to when the server wants a token.

import { token } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/navigation.js";
import { form } from "../parts/actions.js";
import { failure, field, heading } from "../parts/basics.js";

export function signIn(problem) {
  const controls = [
    field("Token", h("input", { name: "given", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" })),
    h("label", null, h("input", { name: "remember", type: "checkbox" }), "Stay signed in"),
  ];
  const refused = token.get() && failure(problem);
  token.forget();
  const how = h("p.muted", null, "The operator makes one with ", h("code", null, "skillgrid token create"), ".");
  function enter({ given, remember }) {
    token.set(given.trim(), remember);
    refresh();
  }
  return [heading("Sign in"), h("div.card", null, refused, form("Sign in", controls, enter), how)];
}
