function main(n) {
  let acc = 0;
  for (let row = 0; row < n; row++) {
    for (let col = 0; col < n; col++) {
      const cx = (3 * col) / n - 2, cy = (2 * row) / n - 1;
      let x = 0, y = 0, i = 0;
      for (; i < 100 && x * x + y * y <= 4; i++) {
        const next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
      }
      acc += i;
    }
  }
  print(acc);
}
main(Number(scriptArgs[1]));
