// Figures, in words.

export const words = (name) => name.replaceAll("_", " ");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const points = (change) => `${change < 0 ? "−" : change > 0 ? "+" : ""}${Math.round(Math.abs(change) * 100)}`;
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const outOf = ({ passed, graded }) => `${passed}/${graded}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Cents, or four places where cents would read as free. */
export function dollars(amount) {
  return amount == null ? "unknown" : `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}
