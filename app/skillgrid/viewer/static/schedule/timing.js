// The controls that say when a schedule fires. The usual times are picked, and any other is written as cron.

import { h } from "../lib/dom.js";
import { field, select } from "../parts/basics.js";

const CUSTOM = "custom";
const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
// Each is the last three fields of a cron expression.
const DAYS = [
  ["* * *", "Every day"],
  ["* * 1-5", "Monday to Friday"],
  ...WEEKDAYS.map((name, number) => [`* * ${number}`, `Every ${name}`]),
  ["1 * *", "On the first of the month"],
];

/** Give an `element`, and `value()`, which has `cron` and `timezone`. */
export function timingControls({ cron = "0 3 * * *", timezone = Intl.DateTimeFormat().resolvedOptions().timeZone }) {
  const picked = asPicked(cron);
  const days = select([...DAYS, [CUSTOM, "By a cron expression"]], { value: picked.days, onchange: arrange });
  const time = h("input", { type: "time", required: true, value: picked.time, oninput: arrange });
  const written = h("input.mono", { required: true, value: cron, autocomplete: "off", spellcheck: "false" });
  const zone = h("input", { required: true, value: timezone, list: "time-zones", autocomplete: "off" });
  const timeField = field("At", time);
  const cronField = field("Minute, hour, day, month, weekday", written);

  function arrange() {
    const isCustom = days.value === CUSTOM;
    timeField.hidden = time.disabled = isCustom;
    cronField.hidden = !isCustom;
    if (isCustom || !time.value) return;
    const [hour, minute] = time.value.split(":").map(Number);
    written.value = `${minute} ${hour} ${days.value}`;
  }

  arrange();
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value }));
  const element = [
    h("div.row.ends", null, field("Repeat", days), timeField, cronField, field("Time zone", zone)),
    h("datalist", { id: "time-zones" }, zones),
  ];
  return { element, value: () => ({ cron: written.value.trim(), timezone: zone.value.trim() }) };
}

function asPicked(cron) {
  const [, minute, hour, days] = cron.match(/^(\d+) (\d+) (.+)$/) ?? [];
  if (!DAYS.some(([fields]) => fields === days)) return { days: CUSTOM, time: "03:00" };
  return { days, time: `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
}
