-- A cell's key is one number.
local W = 40009
local around = { -W - 1, -W, -W + 1, -1, 1, W - 1, W, W + 1 }
local alive = { [1] = true, [2] = true, [W] = true, [W + 1] = true, [2 * W + 1] = true }
for _ = 1, tonumber(arg[1]) do
  local counts, born = {}, {}
  for cell in pairs(alive) do
    for i = 1, 8 do
      local near = cell + around[i]
      counts[near] = (counts[near] or 0) + 1
    end
  end
  for cell, n in pairs(counts) do
    if n == 3 or n == 2 and alive[cell] then born[cell] = true end
  end
  alive = born
end
local total = 0
for _ in pairs(alive) do total = total + 1 end
print(total)
