const rows = Array.from({ length: 61 }, () => new Int32Array(121));
function patch(old, now) {
  const m = now.length,
    edits = [];
  for (let i = 0; i < old.length; i++) {
    const line = old[i],
      above = rows[i],
      row = rows[i + 1];
    for (let j = 0, best = 0; j < m; j++) {
      if (line === now[j]) best = above[j] + 1;
      else if (above[j + 1] > best) best = above[j + 1];
      row[j + 1] = best;
    }
  }
  for (let i = old.length, j = m; i > 0 || j > 0;) {
    if (i > 0 && j > 0 && old[i - 1] === now[j - 1]) {
      edits.push("  " + old[--i]);
      j--;
    } else if (j > 0 && (i === 0 || rows[i][j - 1] >= rows[i - 1][j])) {
      edits.push("+ " + now[--j]);
    } else {
      edits.push("- " + old[--i]);
    }
  }
  return edits.reverse().join("\n");
}
function run(n) {
  let sum = 0;
  for (let r = 31; n > 0; n--) {
    const old = [],
      now = [];
    for (let i = 0; i < 60; i++) {
      r = (r * 48271) % 2147483647;
      const line = `option_${r % 41} = ${r % 3}`,
        change = r % 11;
      old.push(line);
      if (change === 1) now.push(line + " # changed");
      else if (change === 2) now.push(line, "extra = " + (r % 100));
      else if (change !== 0) now.push(line);
    }
    const text = patch(old, now);
    sum = (sum * 31 + text.length + text.charCodeAt(text.length >> 1)) % 1000003;
  }
  return sum;
}
print(run(Number(scriptArgs[1])));
