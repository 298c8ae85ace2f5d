// The library before it has a skill.

import { all } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { empty, heading, link } from "../parts/basics.js";
import { demo } from "../start/demo.js";
import { newRunButton } from "./activity.js";
import { folderButton } from "./folders.js";

const ABOUT = "Find out whether your skills load when they should, are followed, and do better than no skill at all.";

export async function welcome() {
  const top = heading("Welcome to Skillgrid", ABOUT);
  if (!may("run")) return [top, empty("This project has no skills yet, and your token may only read.")];

  const isConnected = (await all("/v1/connections")).length > 0;
  const ways = [
    way(
      "See how it works",
      "Watch a whole run on stand-in models. It needs no key, and costs nothing.",
      action("Try the simulated demo", demo, { class: !isConnected && "primary" }),
    ),
    way(
      "Bring your skills",
      "Pick a folder that holds one skill or many, or drop it or a zip on this page. Its eval files come too.",
      folderButton(),
    ),
    way(
      "Test one skill",
      "Paste a SKILL.md, add a few requests that should load it, and see the cost before you start.",
      newRunButton({ class: isConnected && "primary" }),
    ),
  ];
  return [top, !isConnected && noModel(), h("ul.cards.ways", null, ways)];
}

function way(title, text, control) {
  return h("li.card", null, h("h2", null, title), h("p.muted", null, text), h("div.row", null, control));
}

function noModel() {
  return h(
    "p.notice",
    null,
    h("b", null, "No model is connected. "),
    may("admin") ? link("/ui/settings", "Add a key in Settings") : "Ask an admin to add a key",
    ", or set a variable such as ",
    h("code", null, "ANTHROPIC_API_KEY"),
    " where the server runs.",
  );
}
