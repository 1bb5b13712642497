const DEPARTMENTS = ["sales", "plant", "office", "depot", "lab"];
const BANDS = [
  { from: 24000, to: 70000, percent: 20 },
  { from: 70000, to: 150000, percent: 32 },
  { from: 150000, to: 10000000, percent: 45 },
];
function run(n) {
  const totals = new Map();
  for (let r = 41; n > 0; n--) {
    r = (r * 48271) % 2147483647;
    const id = r % 100003,
      department = DEPARTMENTS[r % 5],
      kind = r % 3,
      saves = r % 4 !== 0;
    const rate = kind === 0 ? 60000 + (r % 120011) : kind === 1 ? 1200 + (r % 2003) : 2 + (r % 7);
    let net = 0;
    for (let week = 0; week < 52; week++) {
      const hours = 30 + ((id + week * 7) % 21);
      let gross = rate;
      if (kind === 1) gross = hours > 40 ? rate * 40 + (((rate * (hours - 40) * 3) / 2) | 0) : rate * hours;
      else if (kind === 2) gross = 40000 + (((hours * 25000 * rate) / 100) | 0);
      const taxable = saves ? gross - (((gross * 5) / 100) | 0) : gross;
      net += taxable;
      for (let b = 0; b < BANDS.length; b++) {
        const { from, to, percent } = BANDS[b];
        const part = (taxable < to ? taxable : to) - from;
        if (part > 0) net -= ((part * percent) / 100) | 0;
      }
    }
    totals.set(department, (totals.get(department) ?? 0) + net);
  }
  return DEPARTMENTS.map((name) => totals.get(name) ?? 0).join(" ");
}
print(run(Number(scriptArgs[1])));
