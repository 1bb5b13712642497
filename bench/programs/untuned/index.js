const S = "ka lo mi ren tu sha vo ne pi dor el um".split(" ");
const TERMS = Array.from({ length: 1728 }, (_, i) => S[i % 12] + S[((i / 12) | 0) % 12] + S[(i / 144) | 0]);
const term = (r) => TERMS[(((r % 1723) * (r % 1721)) / 1728) | 0];
function both(a, b) {
  const found = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const x = a[i],
      y = b[j];
    if (x === y) found.push(x);
    if (x <= y) i++;
    if (x >= y) j++;
  }
  return found;
}
function run(n) {
  const index = new Map(),
    words = [];
  for (let id = 0, r = 37; id < n; id++) {
    for (let i = 0; i < 30; i++) {
      r = (r * 48271) % 2147483647;
      words[i] = r % 10 === 0 ? term(r).toUpperCase() : term(r);
    }
    for (const word of words.join(" ").toLowerCase().split(" ")) {
      const ids = index.get(word);
      if (!ids) index.set(word, [id]);
      else if (ids[ids.length - 1] !== id) ids.push(id);
    }
  }
  let hits = 0;
  for (let q = 0, r = 43; q < 2000; q++) {
    const first = (r * 48271) % 2147483647;
    r = (first * 48271) % 2147483647;
    hits += both(index.get(term(first)) ?? [], index.get(term(r)) ?? []).length;
  }
  return `(${index.size}, ${hits})`;
}
print(run(Number(scriptArgs[1])));
