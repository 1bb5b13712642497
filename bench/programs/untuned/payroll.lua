local floor = math.floor
local DEPARTMENTS = { "sales", "plant", "office", "depot", "lab" }
local FROM, TO, PERCENT = { 24000, 70000, 150000 }, { 70000, 150000, 10000000 }, { 20, 32, 45 }
local totals, r = {}, 41
for _ = 1, tonumber(arg[1]) do
  r = r * 48271 % 2147483647
  local id, department, kind, saves, net = r % 100003, DEPARTMENTS[r % 5 + 1], r % 3, r % 4 ~= 0, 0
  local rate = kind == 0 and 60000 + r % 120011 or kind == 1 and 1200 + r % 2003 or 2 + r % 7
  for week = 0, 51 do
    local hours, gross = 30 + (id + week * 7) % 21, rate
    if kind == 1 then gross = hours > 40 and rate * 40 + floor(rate * (hours - 40) * 3 / 2) or rate * hours
    elseif kind == 2 then gross = 40000 + floor(hours * 25000 * rate / 100) end
    local taxable = saves and gross - floor(gross * 5 / 100) or gross
    net = net + taxable
    for b = 1, #FROM do
      local to = TO[b]
      local part = (taxable < to and taxable or to) - FROM[b]
      if part > 0 then net = net - floor(part * PERCENT[b] / 100) end
    end
  end
  totals[department] = (totals[department] or 0) + net
end
local out = {}
for i = 1, #DEPARTMENTS do out[i] = ("%d"):format(totals[DEPARTMENTS[i]] or 0) end
print(table.concat(out, " "))
