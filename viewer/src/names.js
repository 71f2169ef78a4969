// Shorter forms of names. The whole name is always a hover away.

const LONGEST_LISTED = 40;

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {import("./forest.js").Functions} functions @param {number} fn */
export function listedName({ name, briefName }, fn) {
  return name[fn].length > LONGEST_LISTED ? briefName[fn] : name[fn];
}

/** "a::b::f(c::d)" gives "a::b::" and "f(c::d)". @param {string} name */
export function splitScope(name) {
  const scope = /^[^<(]*::(?=.)/s.exec(name)?.[0] ?? "";
  return [scope, name.slice(scope.length)];
}
