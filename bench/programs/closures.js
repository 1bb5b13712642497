function main(rounds) {
  const xs = Array.from({ length: 1000 }, (_, i) => i);
  let total = 0;
  for (let k = 0; k < rounds; k++) {
    const kept = xs.map((x) => x * k + 1).filter((x) => x % 3 !== 0);
    total = (total + kept.reduce((acc, x) => (acc + x) % 1000003, 0)) % 1000003;
  }
  print(total);
}
main(Number(scriptArgs[1]));
