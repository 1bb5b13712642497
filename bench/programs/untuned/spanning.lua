local towns, from, to, keys, parent, sizes, r = tonumber(arg[1]), {}, {}, {}, {}, {}, 53
local n = towns * 4
-- A key holds a cable's cost and its index, so that the sort needs no comparator.
for i = 1, n do
  local a = r * 48271 % 2147483647
  local b = a * 48271 % 2147483647
  r = b * 48271 % 2147483647
  from[i], to[i], keys[i] = a % towns + 1, b % towns + 1, (1 + r % 100000) * n + i - 1
end
table.sort(keys)
for i = 1, towns do parent[i], sizes[i] = i, 1 end
local laid, cost, floor = 0, 0, math.floor
for k = 1, n do
  local i = keys[k] % n + 1
  local a, b = from[i], to[i]
  while parent[a] ~= a do a = parent[a] end
  while parent[b] ~= b do b = parent[b] end
  if a ~= b then
    if sizes[a] >= sizes[b] then a, b = b, a end
    parent[a], sizes[b], laid, cost = b, sizes[a] + sizes[b], laid + 1, cost + floor(keys[k] / n)
  end
end
print(("%d %d"):format(laid, cost))
