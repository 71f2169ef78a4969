// Tints a line of source. It knows no language, only what the compiled ones share.

import { element } from "./dom.js";

const KEYWORDS = `auto bool break call case char class const constexpr continue contains default
  defer do double else end enum extern float fn for func function go goto if impl in inline int
  integer let long loop match module mut namespace pub range real return short signed sizeof static
  struct subroutine switch template then typedef typename union unsigned use using var void volatile
  while`.split(/\s+/);

const TOKEN_CLASSES = ["comment", "literal", "keyword"];
const TOKENS = new RegExp(
  [
    String.raw`(//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[ /].*|$)|^\s*! .*)`,
    String.raw`("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)`,
    String.raw`\b(${KEYWORDS.join("|")})\b`,
  ].join("|"),
  "g",
);

/** @param {string} line */
export function tinted(line) {
  const code = element("code", "");
  let end = 0;
  for (const match of line.matchAll(TOKENS)) {
    const kind = TOKEN_CLASSES[match.slice(1).findIndex(Boolean)];
    code.append(line.slice(end, match.index), element("span", kind, match[0]));
    end = match.index + match[0].length;
  }
  code.append(line.slice(end));
  return code;
}
