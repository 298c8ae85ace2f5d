// A schedule's name and state, in words and badges.

import { h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { badge } from "../parts/basics.js";

// By a status of drift: the badge that it looks like, and its words.
const DRIFT = {
  drifted: ["failed", "drifted"],
  suspected: ["inconclusive", "drift suspected"],
  edited: ["inconclusive", "edit has not passed"],
  untested: ["ungraded", "could not tell"],
  steady: ["passed", "no drift found"],
  baseline: ["baseline", "baseline set"],
};

export const driftBadge = (status) => status && badge(...DRIFT[status]);
export const driftWords = (status) => DRIFT[status][1];

export const nameOf = (schedule) => schedule.name ?? schedule.cron_in_words;

/** Say when it fires. A schedule with no name is called by its times, so only the zone is left to say. */
export function timesOf({ name, cron_in_words: times, timezone }) {
  return name ? `${times}, ${timezone}` : `Time zone: ${timezone}`;
}

/** Give the time with the reader's zone, which need not be the schedule's. */
export function nextFiring({ paused, next_at: time }) {
  if (paused) return badge("paused");
  const parts = new Intl.DateTimeFormat([], { timeZoneName: "short" }).formatToParts(new Date(time));
  const zone = parts.find((part) => part.type === "timeZoneName").value;
  return h("span.moment", null, `${when(time)} ${zone}`);
}
