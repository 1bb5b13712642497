local LOAD, STORE, PUSH, ADD, REM, JUMP, JUMP_IF_ZERO, HALT = 1, 2, 3, 4, 5, 6, 7, 8
local OPS = { LOAD, JUMP_IF_ZERO, LOAD, LOAD, REM, LOAD, STORE, STORE, LOAD, PUSH, ADD, STORE, JUMP, LOAD, LOAD, ADD, HALT }
local ARGS = { 2, 14, 1, 2, 0, 2, 1, 2, 3, 1, 0, 3, 1, 1, 3, 0, 0 }
local function run(ops, args, stack, slots)
  local at, top = 1, 0
  while true do
    local op, x = ops[at], args[at]
    at = at + 1
    if op == 1 then top = top + 1; stack[top] = slots[x]
    elseif op == 2 then
      if top < 1 then break end
      slots[x] = stack[top]; top = top - 1
    elseif op == 3 then top = top + 1; stack[top] = x
    elseif op <= 5 then
      if top < 2 then break end
      local b = stack[top]
      top = top - 1
      stack[top] = op == 4 and stack[top] + b or stack[top] % b
    elseif op == 6 then at = x
    elseif top < 1 then break
    elseif op == 7 then
      if stack[top] == 0 then at = x end
      top = top - 1
    else return stack[top] end
  end
  error("the stack is empty")
end
local stack, slots, sum, r = {}, {}, 0, 61
for _ = 1, tonumber(arg[1]) do
  r = r * 48271 % 2147483647
  slots[1], slots[2], slots[3] = r % 999983, r % 65521, 0
  sum = (sum * 31 + run(OPS, ARGS, stack, slots)) % 1000003
end
print(sum)
