// Figures, for people.

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

/** @param {number} count */
export function formatCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rounding never hides that something is there, or missing. @param {number} share */
export function formatShare(share, decimals = 1) {
  const [percent, least] = [share * 100, 10 ** -decimals];
  if (!(percent > 0)) return "0%";
  if (percent < least / 2) return `<${least.toFixed(decimals)}%`;
  return share > 1 - 1e-12 ? "100%" : `${Math.min(percent, 100 - least).toFixed(decimals)}%`;
}

/** @type {Record<Details["unit"], string[]>} */
const UNIT_STEPS = {
  seconds: [" ns", " µs", " ms", " s"],
  events: ["", " k", " M", " G", " T"],
  bytes: [" B", " kB", " MB", " GB", " TB"],
};

/** @param {number} size */
function threeFigures(size) {
  return size >= 99.95 ? formatCount(size) : size.toPrecision(3);
}

/** @param {number} weight @param {Details["unit"]} unit */
export function formatAmount(weight, unit) {
  const steps = UNIT_STEPS[unit];
  let [size, step] = [Math.abs(weight), 0];
  if (!size) return "0";
  if (unit === "seconds" && size >= 1e13)
    return `${weight < 0 ? "−" : ""}${threeFigures(size / 3.6e12)} h`;
  for (; size >= 999.5 && step < steps.length - 1; step++) size /= 1000;
  const digits = step ? threeFigures(size) : formatCount(size);
  return `${weight < 0 ? "−" : ""}${digits}${steps[step]}`;
}

/** @param {number} difference @param {Details["unit"]} unit */
export function formatDifference(difference, unit) {
  return (difference > 0 ? "+" : "") + formatAmount(difference, unit);
}

/** @param {{ before: number, weight: number }} cost */
export function formatGrowth({ before, weight }) {
  if (!before || !weight) return before ? "gone" : weight ? "new" : "0%";
  const percent = (weight / before - 1) * 100;
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent).toFixed(Math.abs(percent) < 99.95 ? 1 : 0)}%`;
}

/** A moment, with the digits that tell it from one `step` later. @param {number} time @param {number} step */
export function formatMoment(time, step) {
  return `${(time / 1e9).toFixed(clamp(Math.ceil(9 - Math.log10(step) - 1e-9), 0, 9))} s`;
}

/** In the reader's time zone: "2025-03-01 14:02:59". @param {number} seconds Since 1970. */
export function formatDate(seconds) {
  const offset = new Date(seconds * 1000).getTimezoneOffset() * 60;
  return new Date((seconds - offset) * 1000).toISOString().slice(0, 19).replace("T", " ");
}

/** The least of 1, 2, 5, 10, 20 and so on that is at least this. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}
