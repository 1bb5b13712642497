function run(n) {
  const byName = new Map();
  for (let i = 0, r = 47; i < n; i++) {
    r = (r * 48271) % 2147483647;
    const a = i - 1 - (r % 499),
      b = i - 1 - (r % 1009),
      c = i - 1 - (r % 4001),
      needs = [];
    if (a >= 0) needs.push("lib" + a);
    if (b >= 0 && b !== a) needs.push("lib" + b);
    if (c >= 0 && c !== a && c !== b) needs.push("lib" + c);
    byName.set("lib" + i, { seconds: 1 + (r % 60), needs, waiting: needs.length, start: 0, users: [] });
  }
  let ready = [],
    waves = 0,
    last = 0;
  for (const target of byName.values()) {
    if (target.waiting === 0) ready.push(target);
    for (const need of target.needs) byName.get(need).users.push(target);
  }
  for (; ready.length > 0; waves++) {
    const next = [];
    for (const target of ready) {
      const finish = target.start + target.seconds;
      if (finish > last) last = finish;
      for (const user of target.users) {
        if (finish > user.start) user.start = finish;
        if (--user.waiting === 0) next.push(user);
      }
    }
    ready = next;
  }
  return `(${waves}, ${last})`;
}
print(run(Number(scriptArgs[1])));
