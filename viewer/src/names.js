// Shorter forms of names, which can still be told apart. The whole name is always a hover away.

import { groupBy } from "./sums.js";

/** @import { Functions } from "./forest.js" */
/** @typedef {{ fn: number, words: string[], variant: string[] }} Namesake */

const LONGEST_LISTED = 40;

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * The part of a name that gives way first, and the rest: "a::b::" and "f(c::d)", or "[libz.so" and
 * "+0x40]".
 *
 * @param {string} name
 */
export function splitScope(name) {
  const scope = /^\[.*(?=\+0x\w+\]$)|^[^<(]*::(?=.)/s.exec(name)?.[0] ?? "";
  return [scope, name.slice(scope.length)];
}

/** Gives each the words at which it parts from the others. @param {Namesake[]} namesakes */
function tellApart(namesakes, at = 0) {
  if (namesakes.length < 2) return;
  while (namesakes.every(({ words }) => words[at] === namesakes[0].words[at])) at++;
  for (const [word, alike] of groupBy(namesakes, ({ words }) => words[at])) {
    if (word) for (const { variant } of alike) variant.push(word.replace(/^std::(__\w+::)?/, ""));
    tellApart(alike, at + 1);
  }
}

export class Names {
  /** @type {Map<number, string>} */
  variants = new Map();

  /** @param {Functions} functions @param {Details} details */
  constructor(functions, details) {
    this.functions = functions;
    this.details = details;
    /** By function. None begins with a return type, so that they sort as they read. */
    this.listed = functions.name.map((name, fn) => {
      const brief = functions.briefName[fn];
      return name.length <= LONGEST_LISTED && name.startsWith(brief.split(":")[0]) ? name : brief;
    });
    this.namesakes = groupBy(this.listed.keys(), (fn) => this.listed[fn]);
  }

  /** "solve.c:70", or less. @param {number} fn */
  declarationOf(fn) {
    const [file, line] = [this.details.files[this.functions.file[fn]], this.functions.line[fn]];
    return baseName(file) + (file && line ? `:${line}` : "");
  }

  /** What tells a function from others that are listed alike, such as "‹int›". @param {number} fn */
  variantOf(fn) {
    const alike = this.namesakes.get(this.listed[fn]) ?? [];
    if (alike.length > 1 && !this.variants.has(fn)) {
      const namesakes = alike.map((each, i) => ({
        fn: each,
        words: [
          ...(this.functions.name[each].match(/[\p{L}\w:.#-]+[*&]*/gu) ?? []),
          "",
          this.declarationOf(each),
          this.details.modules[this.functions.module[each]],
          `#${i + 1}`,
        ],
        variant: /** @type {string[]} */ ([]),
      }));
      tellApart(namesakes);
      for (const { fn: each, variant } of namesakes)
        this.variants.set(each, variant.length ? `‹${variant.join(", ")}›` : "");
    }
    return this.variants.get(fn) ?? "";
  }

  /** The listed name with its variant. @param {number} fn */
  distinct(fn) {
    return `${this.listed[fn]} ${this.variantOf(fn)}`.trimEnd();
  }
}
