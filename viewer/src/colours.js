// A function's colour is that of its module, shaded by its name so that neighbours differ.

import { Kind } from "./forest.js";

/** @import { Profile } from "./profile.js" */

// For the modules, busiest first. Blue is kept for blocked time.
const MODULE_HUES = [62, 165, 310, 115, 8, 200, 92, 340, 142, 285];
const [WORSE_HUE, BETTER_HUE] = [27, 252];

/** From 0 to 1. @param {string} text */
function scatter(text) {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 29) / 7;
}

export class Palette {
  isDark = false;
  style = getComputedStyle(document.documentElement);
  /** @type {Map<number, string>} */
  fills = new Map();

  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    const { functions, forest, entries, details } = profile;
    const weights = new Float64Array(details.modules.length);
    forest.leafNode.forEach((node, leaf) => {
      const fn = forest.fn[node];
      for (let entry = entries.first[leaf]; entry < entries.first[leaf + 1]; entry++)
        weights[functions.module[fn]] += entries.weight[entry];
    });
    /** The busiest first. */
    this.modules = [...weights.keys()].slice(1).sort((a, b) => weights[b] - weights[a]);
    this.hues = new Float64Array(weights.length);
    this.modules.forEach((module, i) => (this.hues[module] = MODULE_HUES[i % MODULE_HUES.length]));
  }

  /** @param {boolean} isDark */
  setTheme(isDark) {
    this.isDark = isDark;
    this.fills.clear();
  }

  /** A value of theme.css. @param {string} name */
  named(name) {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** @param {number} module @param {number} shade From -1 to 1. */
  ofModule(module, shade = 0, isPale = false) {
    const hue = this.hues[module] + 10 * shade;
    if (this.isDark)
      return `oklch(${(isPale ? 0.79 : 0.735) + 0.02 * shade} ${isPale ? 0.055 : 0.11} ${hue})`;
    return `oklch(${(isPale ? 0.915 : 0.835) + 0.025 * shade} ${isPale ? 0.055 : 0.105} ${hue})`;
  }

  /** @param {number} fn */
  ofFunction(fn, isPale = false) {
    const key = 2 * fn + Number(isPale);
    let fill = this.fills.get(key);
    if (fill) return fill;
    const { kind, module, name } = this.profile.functions;
    if (kind[fn] === Kind.REAL) fill = this.ofModule(module[fn], 2 * scatter(name[fn]) - 1, isPale);
    else fill = this.named(kind[fn] === Kind.BLOCKED ? "blocked-frame" : "muted");
    this.fills.set(key, fill);
    return fill;
  }

  /** Blue for less, grey for the same, red for more. @param {number} change From -1 to 1. */
  ofChange(change) {
    const strength = Math.round(Math.abs(change) ** 0.7 * 24) / 24;
    const lightness = this.isDark ? 0.31 + 0.22 * strength : 0.93 - 0.23 * strength;
    return `oklch(${lightness} ${0.16 * strength} ${change > 0 ? WORSE_HUE : BETTER_HUE})`;
  }
}
