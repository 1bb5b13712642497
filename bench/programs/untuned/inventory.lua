local SKUS, stock, cost, refused, r = {}, {}, 0, 0, 19
for i = 1, 499 do SKUS[i] = "SKU-" .. i - 1 end
for _ = 1, tonumber(arg[1]) do
  r = r * 48271 % 2147483647
  local sku = SKUS[r % 499 + 1]
  local held = stock[sku]
  if r % 5 < 2 then
    if not held then
      held = { units = {}, costs = {}, first = 1, last = 0, on_hand = 0 }
      stock[sku] = held
    end
    local last, units = held.last + 1, 1 + r % 37
    held.units[last], held.costs[last], held.last, held.on_hand = units, 100 + r % 401, last, held.on_hand + units
  else
    local wanted = 1 + r % 29
    if not held or held.on_hand < wanted then
      refused = refused + 1
    else
      local units, costs, first = held.units, held.costs, held.first
      held.on_hand = held.on_hand - wanted
      while wanted > 0 do
        local have = units[first]
        if have > wanted then
          units[first], cost = have - wanted, cost + wanted * costs[first]
          break
        end
        wanted, cost, first = wanted - have, cost + have * costs[first], first + 1
      end
      if first > held.last then held.first, held.last = 1, 0 else held.first = first end
    end
  end
end
local left = 0
for _, held in pairs(stock) do left = left + held.on_hand end
print(("%d %d %d"):format(cost, refused, left))
