function grow(d) { return d === 0 ? null : { left: grow(d - 1), right: grow(d - 1) }; }
function count(t) { return t === null ? 0 : 1 + count(t.left) + count(t.right); }
function main(depth) {
  const kept = grow(depth);
  let sum = 0;
  for (let i = 0; i < 40; i++) sum += count(grow(depth));
  print(sum + count(kept));
}
main(Number(scriptArgs[1]));
