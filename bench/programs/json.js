function order(id) {
  const items = [];
  for (let k = 0; k <= id % 4; k++) {
    items.push({ sku: "item-" + ((id * 7 + k) % 100), count: 1 + ((id + k) % 5), price: ((id + k) % 40) + 0.25 });
  }
  return { id, note: 'leave at "door" ' + (id % 9), paid: id % 3 !== 0, items };
}
function main(n) {
  const text = JSON.stringify(Array.from({ length: n }, (_, id) => order(id)));
  let total = 0;
  for (const { paid, items } of JSON.parse(text)) {
    if (paid) for (const item of items) total += item.count * item.price;
  }
  print(text.length);
  print(total.toFixed(2));
}
main(Number(scriptArgs[1]));
