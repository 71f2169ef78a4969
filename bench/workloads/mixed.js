// Optimised and interpreted code, built-ins, regular expressions and garbage collection.
const until = Date.now() + 1000 * Number(process.argv[2]);

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function makeRecords(count) {
  return Array.from({ length: count }, (_, i) => ({ id: (i * 7919) % count, name: `item-${i}` }));
}

function round() {
  const records = JSON.parse(JSON.stringify(makeRecords(20000)));
  records.sort((a, b) => a.id - b.id);
  const byName = new Map(records.map((record) => [record.name.replace(/\d+/, "<$&>"), record]));
  fibonacci(28 + (byName.size % 2));
  if (Date.now() < until) setImmediate(round);
}

round();
