// What the lists of runs, batches and jobs share.

import { go } from "../lib/navigation.js";
import { may } from "../lib/session.js";
import { action } from "../parts/actions.js";
import { heading, tabs } from "../parts/basics.js";

const LISTS = [
  ["/ui/runs", "Runs"],
  ["/ui/batches", "Batches"],
  ["/ui/jobs", "Jobs"],
];

export const newRunButton = (attributes) => may("run") && action("New run", () => go("/ui/new"), attributes);

export const activityFrame = () => [heading("Activity", null, newRunButton({ class: "primary" })), tabs(LISTS)];
