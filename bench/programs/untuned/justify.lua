local concat, format, byte, floor = table.concat, string.format, string.byte, math.floor
local WIDTH, WORDS, SPACES = 60, {}, {}
local SOURCE = "a of the and rain harbour lantern quietly northbound is every timetable ferry waits under grey extraordinary"
for word in SOURCE:gmatch("%S+") do WORDS[#WORDS + 1] = word end
for i = 1, WIDTH do SPACES[i] = (" "):rep(i) end
local n, lines, total, parts, count, letters, r = tonumber(arg[1]), {}, 0, {}, 0, 0, 23
-- Words are at the odd places of `parts`, and gaps at the even ones.
local function emit(words, spaces)
  local gaps = words - 1
  if gaps > 0 then
    local each, extra = floor(spaces / gaps), spaces % gaps
    for g = 1, gaps do parts[2 * g] = SPACES[g <= extra and each + 1 or each] end
  end
  total = total + 1
  lines[total] = format("%7d %s", total, concat(parts, "", 1, 2 * words - 1))
end
for i = 1, n do
  r = r * 48271 % 2147483647
  local word = WORDS[r % 17 + 1]
  if letters + count + #word > WIDTH then
    emit(count, WIDTH - letters)
    count, letters = 0, 0
  end
  parts[2 * count + 1], count, letters = word, count + 1, letters + #word
  if i % 120 == 0 or i == n then
    emit(count, count - 1)
    count, letters = 0, 0
  end
end
local text, sum = concat(lines, "\n"), 0
for i = 0, floor(#text / 97) - 1 do sum = (sum * 31 + byte(text, i * 97 + 1)) % 1000003 end
print(format("(%d, %d)", #text, sum))
