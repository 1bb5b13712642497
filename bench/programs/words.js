function main(n) {
  const parts = [];
  for (let i = 0, seed = 1; i < n; i++) {
    seed = (seed * 75 + 74) % 65537;
    parts.push("w" + (seed % 5000));
  }
  const counts = new Map();
  for (const word of parts.join(" ").split(" ")) counts.set(word, (counts.get(word) ?? 0) + 1);
  print(counts.size);
  print(Math.max(...counts.values()));
}
main(Number(scriptArgs[1]));
