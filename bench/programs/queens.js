function safe(col, rest) {
  for (let gap = 1; rest !== null; gap++, rest = rest.more) {
    const c = rest.col;
    if (c === col || c - col === gap || col - c === gap) return false;
  }
  return true;
}
function place(n, row, placed) {
  if (row === n) return 1;
  let found = 0;
  for (let col = 0; col < n; col++) {
    if (safe(col, placed)) found += place(n, row + 1, { col, more: placed });
  }
  return found;
}
print(place(Number(scriptArgs[1]), 0, null));
