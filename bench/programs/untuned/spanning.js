function run(towns) {
  const n = towns * 4;
  const from = new Int32Array(n),
    to = new Int32Array(n);
  // A key holds a cable's cost and its index, so that the sort needs no comparator.
  const keys = new Float64Array(n);
  for (let i = 0, r = 53; i < n; i++) {
    from[i] = (r = (r * 48271) % 2147483647) % towns;
    to[i] = (r = (r * 48271) % 2147483647) % towns;
    r = (r * 48271) % 2147483647;
    keys[i] = (1 + (r % 100000)) * n + i;
  }
  keys.sort();
  const parent = Int32Array.from({ length: towns }, (_, i) => i);
  const sizes = new Int32Array(towns).fill(1);
  let laid = 0,
    cost = 0;
  for (let k = 0; k < n; k++) {
    const i = keys[k] % n;
    let a = from[i],
      b = to[i];
    while (parent[a] !== a) a = parent[a];
    while (parent[b] !== b) b = parent[b];
    if (a === b) continue;
    const small = sizes[a] < sizes[b] ? a : b,
      large = a + b - small;
    parent[small] = large;
    sizes[large] += sizes[small];
    laid++;
    cost += Math.floor(keys[k] / n);
  }
  return `${laid} ${cost}`;
}
print(run(Number(scriptArgs[1])));
