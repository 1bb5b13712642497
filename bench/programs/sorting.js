function mix(hash, x) { return (hash * 31 + (x % 1000)) % 1000003; }
function main(n) {
  const xs = new Int32Array(n);
  for (let i = 0, seed = 1; i < n; i++) xs[i] = seed = (seed * 48271) % 2147483647;
  const people = Array.from({ length: n >> 2 }, (_, id) => ({ id, name: "n" + xs[id] }));
  print(xs.sort().reduce(mix, 0));
  people.sort((a, b) => (a.name < b.name ? -1 : 1));
  print(people.reduce((hash, p) => mix(hash, p.id), 0));
}
main(Number(scriptArgs[1]));
