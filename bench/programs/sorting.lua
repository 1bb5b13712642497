local n, xs, seed = tonumber(arg[1]), {}, 1
for i = 1, n do
  seed = seed * 48271 % 2147483647
  xs[i] = seed
end
local people = {}
for i = 1, math.floor(n / 4) do people[i] = { id = i - 1, name = "n" .. xs[i] } end

table.sort(xs)
local hash = 0
for i = 1, n do hash = (hash * 31 + xs[i] % 1000) % 1000003 end
print(hash)

table.sort(people, function(a, b) return a.name < b.name end)
hash = 0
for i = 1, #people do hash = (hash * 31 + people[i].id % 1000) % 1000003 end
print(hash)
