-- A node is { red, left, key, right }, and a leaf is false.
local function rotated(a, x, b, y, c, z, d) return { true, { false, a, x, b }, y, { false, c, z, d } } end

local function balance(red, l, key, r)
  if not red then
    if l and l[1] then
      local ll, lr = l[2], l[4]
      if ll and ll[1] then return rotated(ll[2], ll[3], ll[4], l[3], lr, key, r) end
      if lr and lr[1] then return rotated(ll, l[3], lr[2], lr[3], lr[4], key, r) end
    end
    if r and r[1] then
      local rl, rr = r[2], r[4]
      if rl and rl[1] then return rotated(l, key, rl[2], rl[3], rl[4], r[3], rr) end
      if rr and rr[1] then return rotated(l, key, rl, r[3], rr[2], rr[3], rr[4]) end
    end
  end
  return { red, l, key, r }
end

local function add(t, key)
  if not t then return { true, false, key, false } end
  local k = t[3]
  if key < k then return balance(t[1], add(t[2], key), k, t[4])
  elseif key > k then return balance(t[1], t[2], k, add(t[4], key)) end
  return t
end

local function insert(tree, key)
  local t = add(tree, key)
  return t[1] and { false, t[2], t[3], t[4] } or t
end

local function count(t) if not t then return 0 end return count(t[2]) + 1 + count(t[4]) end

local tree, versions, seed, sum = false, {}, 1, 0
for n = tonumber(arg[1]), 1, -1 do
  seed = seed * 48271 % 2147483647
  if n % 1000 == 0 then versions[#versions + 1] = tree end
  tree = insert(tree, seed % 1000000)
end
versions[#versions + 1] = tree
for i = 1, #versions do sum = sum + count(versions[i]) end
print(sum)
