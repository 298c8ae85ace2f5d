// A button that deletes a setting, once the user has agreed.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/navigation.js";
import { action, choose } from "../parts/actions.js";

export function removal(path, name) {
  async function remove() {
    if (!(await choose("Remove it?", h("p", null, name), ["Remove"]))) return;
    await call("DELETE", path);
    refresh();
  }
  return action("Remove", remove, { "aria-label": `Remove ${name}` });
}
