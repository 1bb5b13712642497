function transfer(bank, from, to, amount) {
  const fee = amount % 3, a = bank.accounts[from];
  if (a.balance < amount + fee) {
    bank.refused++;
    return;
  }
  a.balance -= amount + fee;
  a.sent++;
  const b = bank.accounts[to];
  b.balance += amount;
  b.received++;
  bank.fees += fee;
}
function main(count) {
  const accounts = Array.from({ length: 1000 }, () => ({ balance: 10000, sent: 0, received: 0 }));
  const bank = { accounts, refused: 0, fees: 0 };
  for (let n = count, seed = 1; n > 0; n--) {
    seed = (seed * 75 + 74) % 65537;
    transfer(bank, seed % 1000, (seed + n) % 1000, seed % 499);
  }
  print(bank.refused);
  print(bank.fees);
  print(accounts.reduce((most, a) => Math.max(most, a.balance + a.sent - a.received), 0));
}
main(Number(scriptArgs[1]));
