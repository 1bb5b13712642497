const PAGES = ["home", "search", "product", "product", "reviews", "cart", "checkout"];
const TIMEOUT = 1800;
function run(n) {
  const byVisitor = new Map();
  for (let i = 0, r = 67; i < n; i++) {
    r = (r * 48271) % 2147483647;
    if (r % 13 === 0) continue;
    const visitor = (r % 4999) | 0;
    let visits = byVisitor.get(visitor);
    if (!visits) byVisitor.set(visitor, (visits = { times: [], pages: [] }));
    visits.times.push(i >> 2);
    visits.pages.push(PAGES[r % 7]);
  }
  let sessions = 0,
    bounces = 0,
    sales = 0,
    seconds = 0;
  for (const { times, pages } of byVisitor.values()) {
    for (let i = 0, first = 0, cart = false, bought = false; i < times.length; i++) {
      if (pages[i] === "cart") cart = true;
      else if (cart && pages[i] === "checkout") bought = true;
      if (i + 1 < times.length && times[i + 1] - times[i] <= TIMEOUT) continue;
      sessions++;
      if (i === first) bounces++;
      if (bought) {
        sales++;
        seconds += times[i] - times[first];
      }
      first = i + 1;
      cart = bought = false;
    }
  }
  return `(${sessions}, ${bounces}, ${sales}, ${seconds})`;
}
print(run(Number(scriptArgs[1])));
