local function text(n, seed)
  local letters, out = { "a", "c", "g", "t" }, {}
  for i = 1, n do
    seed = (seed * 75 + 74) % 65537
    out[i] = letters[seed % 4 + 1]
  end
  return table.concat(out)
end
local n, byte = tonumber(arg[1]), string.byte
local a, b, above, row = text(n, 1), text(n, 2), {}, {}
for j = 0, n do above[j + 1] = j end
for i = 1, n do
  local c = byte(a, i)
  row[1] = i
  for j = 1, n do
    local best, up, left = above[j], above[j + 1] + 1, row[j] + 1
    if byte(b, j) ~= c then best = best + 1 end
    if up < best then best = up end
    if left < best then best = left end
    row[j + 1] = best
  end
  above, row = row, above
end
print(above[n + 1])
