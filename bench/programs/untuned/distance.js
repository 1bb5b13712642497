function text(n, seed) {
  let out = "";
  for (let i = 0; i < n; i++) {
    seed = (seed * 75 + 74) % 65537;
    out += "acgt"[seed % 4];
  }
  return out;
}
function distance(a, b) {
  let above = Int32Array.from({ length: b.length + 1 }, (_, j) => j), row = new Int32Array(b.length + 1);
  for (let i = 0; i < a.length; i++) {
    const c = a.charCodeAt(i);
    row[0] = i + 1;
    for (let j = 0; j < b.length; j++) {
      row[j + 1] = Math.min(above[j] + (b.charCodeAt(j) === c ? 0 : 1), above[j + 1] + 1, row[j] + 1);
    }
    [above, row] = [row, above];
  }
  return above[b.length];
}
const n = Number(scriptArgs[1]);
print(distance(text(n, 1), text(n, 2)));
