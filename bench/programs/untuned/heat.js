function run(steps) {
  const side = 64,
    rate = 0.2;
  let cells = new Float64Array(side * side);
  for (let i = 0, r = 59; i < cells.length; i++) {
    r = (r * 48271) % 2147483647;
    cells[i] = (r % 1000) / 10;
  }
  for (let spare = cells.slice(); steps > 0; steps--) {
    for (let y = 1; y < side - 1; y++) {
      for (let i = y * side + 1, stop = i + side - 2; i < stop; i++) {
        const here = cells[i];
        spare[i] = here + rate * (cells[i - side] + cells[i + side] + cells[i - 1] + cells[i + 1] - 4 * here);
      }
    }
    [cells, spare] = [spare, cells];
  }
  return cells.reduce((total, cell) => total + cell, 0).toFixed(4);
}
print(run(Number(scriptArgs[1])));
