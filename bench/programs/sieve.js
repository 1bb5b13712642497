function main(n) {
  const flags = new Uint8Array(n + 1).fill(1);
  let primes = 0;
  for (let i = 2; i <= n; i++) {
    if (flags[i]) {
      primes++;
      for (let j = i + i; j <= n; j += i) flags[j] = 0;
    }
  }
  print(primes);
}
main(Number(scriptArgs[1]));
