local function transfer(bank, from, to, amount)
  local fee, accounts = amount % 3, bank.accounts
  local a = accounts[from]
  if a.balance < amount + fee then
    bank.refused = bank.refused + 1
    return
  end
  a.balance, a.sent = a.balance - amount - fee, a.sent + 1
  local b = accounts[to]
  b.balance, b.received = b.balance + amount, b.received + 1
  bank.fees = bank.fees + fee
end

local bank, seed, most = { accounts = {}, refused = 0, fees = 0 }, 1, 0
for i = 1, 1000 do bank.accounts[i] = { balance = 10000, sent = 0, received = 0 } end
for n = tonumber(arg[1]), 1, -1 do
  seed = (seed * 75 + 74) % 65537
  transfer(bank, seed % 1000 + 1, (seed + n) % 1000 + 1, seed % 499)
end
for _, a in ipairs(bank.accounts) do most = math.max(most, a.balance + a.sent - a.received) end
print(bank.refused)
print(bank.fees)
print(most)
