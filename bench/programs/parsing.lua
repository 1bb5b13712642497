local byte, sum = string.byte, nil

local function atom(text, at)
  local c = byte(text, at) or 0
  if c == 40 then
    local inner, next = sum(text, at + 1)
    if byte(text, next) ~= 41 then error("expected )") end
    return inner, next + 1
  end
  if c < 48 or c > 57 then error("expected a number") end
  local n = 0
  repeat
    n, at = n * 10 + c - 48, at + 1
    c = byte(text, at) or 0
  until c < 48 or c > 57
  return { 1, n }, at
end

local function product(text, at)
  local left, next = atom(text, at)
  if byte(text, next) ~= 42 then return left, next end
  local right, last = product(text, next + 1)
  return { 3, left, right }, last
end

function sum(text, at)
  local left, next = product(text, at)
  if byte(text, next) ~= 43 then return left, next end
  local right, last = sum(text, next + 1)
  return { 2, left, right }, last
end

local function eval(e)
  local tag = e[1]
  if tag == 1 then return e[2] elseif tag == 2 then return (eval(e[2]) + eval(e[3])) % 10007 end
  return eval(e[2]) * eval(e[3]) % 10007
end

local text, total = "17*3+250", 0
for depth = 1, 8 do text = "(" .. text .. ")*" .. depth * 37 .. "+(" .. text .. "+9)" end
for i = 0, tonumber(arg[1]) - 1 do total = total + eval((sum(i .. "*" .. text, 1))) end
print(total)
