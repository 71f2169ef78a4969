// Lists such as "0-3,7", which keep an address short.

/** Leaves out whatever is not a number below `limit`. @param {string} text @param {number} limit */
export function parseNumbers(text, limit) {
  const numbers = new Set();
  for (const part of text.split(",")) {
    const [first, last = first] = part.split("-").map((each) => parseInt(each, 10));
    for (let number = first; number <= last && number < limit; number++) numbers.add(number);
  }
  return /** @type {number[]} */ ([...numbers]);
}

/** @param {number[]} numbers */
export function joinNumbers(numbers) {
  /** @type {number[][]} */
  const ranges = [];
  for (const number of numbers.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.at(-1) === number - 1) last[1] = number;
    else ranges.push([number]);
  }
  return ranges.map((range) => range.join("-")).join();
}
