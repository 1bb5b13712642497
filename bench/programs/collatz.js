function main(limit) {
  let total = 0;
  for (let start = 1; start <= limit; start++) {
    for (let n = start; n !== 1; total++) n = (n & 1) === 0 ? n / 2 : 3 * n + 1;
  }
  print(total);
}
main(Number(scriptArgs[1]));
