local rows, old, new, back, out, sum, r = {}, {}, {}, {}, {}, 0, 31
for i = 0, 60 do
  local row = {}
  for j = 1, 121 do row[j] = 0 end
  rows[i] = row
end
for _ = 1, tonumber(arg[1]) do
  local m = 0
  for i = 1, 60 do
    r = r * 48271 % 2147483647
    local line, change = "option_" .. r % 41 .. " = " .. r % 3, r % 11
    old[i] = line
    if change == 1 then new[m + 1], m = line .. " # changed", m + 1
    elseif change == 2 then new[m + 1], new[m + 2], m = line, "extra = " .. r % 100, m + 2
    elseif change ~= 0 then new[m + 1], m = line, m + 1 end
  end
  for i = 1, 60 do
    local line, above, row, best = old[i], rows[i - 1], rows[i], 0
    for j = 1, m do
      if line == new[j] then
        best = above[j] + 1
      else
        local up = above[j + 1]
        if up > best then best = up end
      end
      row[j + 1] = best
    end
  end
  local i, j, k = 60, m, 0
  while i > 0 or j > 0 do
    k = k + 1
    if i > 0 and j > 0 and old[i] == new[j] then back[k], i, j = "  " .. old[i], i - 1, j - 1
    elseif j > 0 and (i == 0 or rows[i][j] >= rows[i - 1][j + 1]) then back[k], j = "+ " .. new[j], j - 1
    else back[k], i = "- " .. old[i], i - 1 end
  end
  for e = 1, k do out[e] = back[k + 1 - e] end
  local text = table.concat(out, "\n", 1, k)
  sum = (sum * 31 + #text + text:byte(math.floor(#text / 2) + 1)) % 1000003
end
print(sum)
