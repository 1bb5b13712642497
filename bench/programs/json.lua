-- Lua has no JSON library, so this is a small codec in the style of the usual pure-Lua ones.
local byte, find, format, gsub, match, sub =
  string.byte, string.find, string.format, string.gsub, string.match, string.sub
local escapes = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r" }
local unescapes = { n = "\n", t = "\t", r = "\r", ['"'] = '"', ["\\"] = "\\", ["/"] = "/" }

local function quote(s) return '"' .. gsub(s, '[%c"\\]', escapes) .. '"' end

local function encode(v)
  local kind = type(v)
  if kind == "string" then return quote(v) elseif kind ~= "table" then return tostring(v) end
  local parts, n = {}, 0
  if v[1] ~= nil then
    for i = 1, #v do parts[i] = encode(v[i]) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, item in pairs(v) do n = n + 1 parts[n] = quote(key) .. ":" .. encode(item) end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function skip(s, i)
  local c = byte(s, i)
  if c > 32 then return i, c end
  i = find(s, "%S", i)
  return i, byte(s, i)
end

local function decode_string(s, i)
  local j = find(s, '["\\]', i + 1)
  if byte(s, j) == 34 then return sub(s, i + 1, j - 1), j + 1 end
  repeat j = find(s, '["\\]', j + 2) until byte(s, j) == 34
  return gsub(sub(s, i + 1, j - 1), "\\(.)", unescapes), j + 1
end

local function decode(s, at)
  local i, c = skip(s, at)
  if c == 34 then return decode_string(s, i)
  elseif c == 123 or c == 91 then
    local close, out, n = c + 2, {}, 0
    local j, first = skip(s, i + 1)
    if first == close then return out, j + 1 end
    repeat
      local key
      if close == 125 then
        key, i = decode_string(s, (skip(s, i + 1)))
        i = skip(s, i)
      else
        n = n + 1
        key = n
      end
      out[key], i = decode(s, i + 1)
      i, c = skip(s, i)
    until c == close
    return out, i + 1
  elseif c == 116 then return true, i + 4
  elseif c == 102 then return false, i + 5
  elseif c == 110 then return nil, i + 4 end
  local digits = match(s, "^[-+.%deE]+", i)
  return tonumber(digits), i + #digits
end

local function order(id)
  local items = {}
  for k = 0, id % 4 do
    items[k + 1] = { sku = "item-" .. (id * 7 + k) % 100, count = 1 + (id + k) % 5, price = (id + k) % 40 + 0.25 }
  end
  return { id = id, note = 'leave at "door" ' .. id % 9, paid = id % 3 ~= 0, items = items }
end

local function write(n)
  local orders = {}
  for id = 0, n - 1 do orders[id + 1] = order(id) end
  return encode(orders)
end

local text, total = write(tonumber(arg[1])), 0
for _, o in ipairs((decode(text, 1))) do
  if o.paid then
    for _, item in ipairs(o.items) do total = total + item.count * item.price end
  end
end
print(#text)
print(format("%.2f", total))
