function run(n) {
  const skus = Array.from({ length: 499 }, (_, i) => "SKU-" + i);
  const stock = new Map();
  let cost = 0,
    refused = 0,
    left = 0;
  for (let r = 19; n > 0; n--) {
    r = (r * 48271) % 2147483647;
    const sku = skus[r % 499];
    let held = stock.get(sku);
    if (r % 5 < 2) {
      if (!held) stock.set(sku, (held = { lots: [], onHand: 0 }));
      const units = 1 + (r % 37);
      held.lots.push({ units, cost: 100 + (r % 401) });
      held.onHand += units;
      continue;
    }
    let wanted = 1 + (r % 29);
    if (!held || held.onHand < wanted) {
      refused++;
      continue;
    }
    held.onHand -= wanted;
    while (wanted > 0) {
      const lot = held.lots[0];
      const taken = lot.units < wanted ? lot.units : wanted;
      cost += taken * lot.cost;
      wanted -= taken;
      if ((lot.units -= taken) === 0) held.lots.shift();
    }
  }
  for (const held of stock.values()) left += held.onHand;
  return `${cost} ${refused} ${left}`;
}
print(run(Number(scriptArgs[1])));
