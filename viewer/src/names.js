// Shorter forms of names. The whole name is always a hover away.

const LONGEST_LISTED = 40;
const NAME_PARTS =
  /\(anonymous namespace\)|\[abi:\w+\]|operator(?:\(\)|<=>|<<?=?|>>?=?|->)|->|[<>()]|./gsu;

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** A C++ name without its return type, template arguments and parameters. @param {string} name */
export function briefName(name) {
  let [brief, depth] = ["", 0];
  for (const [part] of name.matchAll(NAME_PARTS)) {
    const opens = part === "<" || part === "(";
    // Rust's "<T as Trait>::f" and Go's "p.(*T).f" have what matters most inside brackets.
    if (opens && !depth && (!brief || brief.endsWith("."))) return name;
    if (opens) depth++;
    else if (depth && (part === ">" || part === ")")) depth--;
    else if (!depth && !part.startsWith("[abi:"))
      brief += part === "(anonymous namespace)" ? "{anon}" : part;
  }
  if (depth) return name;
  brief = brief.replace(/ const\b/g, "");
  // Only an instance of a template has its return type in its name.
  return /> ?\(/.test(name) && !brief.includes("operator ")
    ? brief.replace(/^.* (?=\S)/s, "")
    : brief;
}

/** @param {string} name */
export function listedName(name) {
  return name.length > LONGEST_LISTED ? briefName(name) : name;
}

/** "a::b::f(c::d)" gives "a::b::" and "f(c::d)". @param {string} name */
export function splitScope(name) {
  const scope = /^[^<(]*::(?=.)/s.exec(name)?.[0] ?? "";
  return [scope, name.slice(scope.length)];
}
