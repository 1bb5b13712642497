local SIDE, rate, cells, spare, r = 64, 0.2, {}, {}, 59
for y = 1, SIDE do
  local a, b = {}, {}
  for x = 1, SIDE do
    r = r * 48271 % 2147483647
    a[x] = r % 1000 / 10
    b[x] = a[x]
  end
  cells[y], spare[y] = a, b
end
for _ = 1, tonumber(arg[1]) do
  for y = 2, SIDE - 1 do
    local up, row, down, out = cells[y - 1], cells[y], cells[y + 1], spare[y]
    for x = 2, SIDE - 1 do
      local here = row[x]
      out[x] = here + rate * (up[x] + down[x] + row[x - 1] + row[x + 1] - 4.0 * here)
    end
  end
  cells, spare = spare, cells
end
local total = 0.0
for y = 1, SIDE do for x = 1, SIDE do total = total + cells[y][x] end end
print(("%.4f"):format(total))
