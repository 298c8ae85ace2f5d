// Numbers in words. A figure from the server has its own, in `shown`. These round a bare number as the server does.

const decimals = (value, places, style = "decimal") =>
  value.toLocaleString("en-US", { style, minimumFractionDigits: places, maximumFractionDigits: places });

export const words = (name) => name.replaceAll("_", " ");
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const outOf = ({ passed, graded }) => `${passed}/${graded}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Write a share. Only none is 0%, and only all is 100%. */
export function percent(share) {
  const whole = decimals(share, 0, "percent");
  if (whole === "0%" && share > 0) return "<1%";
  return whole === "100%" && share < 1 ? ">99%" : whole;
}

/** Write a change in a rate as percentage points. */
export function points(change) {
  const size = decimals(Math.abs(change), 0, "percent").replace("%", "");
  return change < 0 && size !== "0" ? `-${size}` : `+${size}`;
}

/** Write an amount to the cent, or to four places where cents would read as free. */
export function dollars(amount) {
  return amount == null ? "unknown" : `$${decimals(amount, amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

/** Say what a run, a job or a batch has cost, and what its provider may yet bill. */
export const costOf = (work) => work.spend?.shown ?? dollars(work.cost_usd);

/** Say what was shown of a description, if any of it was lost. */
export const listing = (listedAs) => ({ cut: "description cut", name_only: "name only", absent: "not listed" })[listedAs];
