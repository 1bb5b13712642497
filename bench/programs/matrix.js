function main(n) {
  const square = (item) => Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => item(i, j)));
  const m = square((i, j) => ((i * 7 + j * 3) % 11) / 8);
  const columns = square((j, i) => m[i][j]);
  let total = 0;
  for (const row of m) {
    const out = columns.map((column) => {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += row[k] * column[k];
      return sum;
    });
    total += out.reduce((sum, x) => sum + x, 0);
  }
  print(total.toFixed(1));
}
main(Number(scriptArgs[1]));
