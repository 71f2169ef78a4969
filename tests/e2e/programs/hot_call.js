// outer calls middle, which calls tiny in a loop. Run it without inlining.
function tiny(x) {
  return (x * 31 + 7) | 0; // LINE OF TINY
}

function middle(x) {
  for (let i = 0; i < 100000; i++) x = tiny(x);
  return x;
}

function outer() {
  let x = 0;
  while (process.cpuUsage().user < 700000) x = middle(x);
  return x;
}

outer();
