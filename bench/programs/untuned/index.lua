local floor, upper = math.floor, string.upper
local S, TERMS = { "ka", "lo", "mi", "ren", "tu", "sha", "vo", "ne", "pi", "dor", "el", "um" }, {}
for i = 0, 1727 do TERMS[i + 1] = S[i % 12 + 1] .. S[floor(i / 12) % 12 + 1] .. S[floor(i / 144) + 1] end
local function term(r) return TERMS[floor(r % 1723 * (r % 1721) / 1728) + 1] end
local index, terms, words, r = {}, 0, {}, 37
for id = 1, tonumber(arg[1]) do
  for i = 1, 30 do
    r = r * 48271 % 2147483647
    words[i] = r % 10 == 0 and upper(term(r)) or term(r)
  end
  for word in table.concat(words, " "):lower():gmatch("%S+") do
    local ids = index[word]
    if ids then
      local n = #ids
      if ids[n] ~= id then ids[n + 1] = id end
    else
      index[word], terms = { id }, terms + 1
    end
  end
end
local hits, NONE = 0, {}
r = 43
for _ = 1, 2000 do
  local first = r * 48271 % 2147483647
  r = first * 48271 % 2147483647
  local a, b, i, j, found, n = index[term(first)] or NONE, index[term(r)] or NONE, 1, 1, {}, 0
  local x, y = a[1], b[1]
  while x and y do
    if x < y then i = i + 1; x = a[i]
    elseif x > y then j = j + 1; y = b[j]
    else n, i, j = n + 1, i + 1, j + 1; found[n], x, y = x, a[i], b[j] end
  end
  hits = hits + n
end
print(("(%d, %d)"):format(terms, hits))
