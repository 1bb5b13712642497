local write = io.write -- `print` flushes every line
local function label(i)
  if i % 15 == 0 then return "FizzBuzz" elseif i % 3 == 0 then return "Fizz"
  elseif i % 5 == 0 then return "Buzz" end
  return i % 1000
end
for i = 1, tonumber(arg[1]) do write(i .. ": " .. label(i) .. "\n") end
