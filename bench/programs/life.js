// A cell's key is one number.
const W = 40009;
const around = [-W - 1, -W, -W + 1, -1, 1, W - 1, W, W + 1];
function step(alive) {
  const counts = new Map(), born = new Set();
  for (const cell of alive) {
    for (const d of around) counts.set(cell + d, (counts.get(cell + d) ?? 0) + 1);
  }
  for (const [cell, n] of counts) if (n === 3 || (n === 2 && alive.has(cell))) born.add(cell);
  return born;
}
let alive = new Set([1, 2, W, W + 1, 2 * W + 1]);
for (let i = Number(scriptArgs[1]); i > 0; i--) alive = step(alive);
print(alive.size);
