// Figures, in words.

export const words = (name) => name.replaceAll("_", " ");
export const percent = (share) => `${Math.round(share * 100)}%`;
export function points(change) {
  const size = Math.round(Math.abs(change) * 100);
  if (change === 0) return `${size}`;
  return change < 0 ? `−${size}` : `+${size}`;
}
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const outOf = ({ passed, graded }) => `${passed}/${graded}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Write an amount to the cent, or to four places where cents would read as free. */
export function dollars(amount) {
  return amount == null ? "unknown" : `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

/** Say what was shown of a description, if any of it was lost. */
export const listing = (listedAs) => ({ cut: "description cut", name_only: "name only", absent: "not listed" })[listedAs];
