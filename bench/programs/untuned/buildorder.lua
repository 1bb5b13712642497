local n, targets, by_name, ready, r = tonumber(arg[1]), {}, {}, {}, 47
for i = 0, n - 1 do
  r = r * 48271 % 2147483647
  local a, b, c, needs = i - 1 - r % 499, i - 1 - r % 1009, i - 1 - r % 4001, {}
  if a >= 0 then needs[1] = "lib" .. a end
  if b >= 0 and b ~= a then needs[#needs + 1] = "lib" .. b end
  if c >= 0 and c ~= a and c ~= b then needs[#needs + 1] = "lib" .. c end
  local target = { seconds = 1 + r % 60, needs = needs, start = 0, users = {} }
  targets[i + 1], by_name["lib" .. i] = target, target
end
local waiting = {}
for i = 1, n do
  local target = targets[i]
  local needs = target.needs
  waiting[i] = #needs
  if #needs == 0 then ready[#ready + 1] = target end
  for k = 1, #needs do
    local users = by_name[needs[k]].users
    users[#users + 1] = i
  end
end
local waves, last, done, count = 0, 0, 0, #ready
while done < count do
  local stop = count
  for i = done + 1, stop do
    local target = ready[i]
    local finish, users = target.start + target.seconds, target.users
    if finish > last then last = finish end
    for k = 1, #users do
      local id = users[k]
      local user, left = targets[id], waiting[id] - 1
      if finish > user.start then user.start = finish end
      waiting[id] = left
      if left == 0 then ready[count + 1], count = user, count + 1 end
    end
  end
  done, waves = stop, waves + 1
end
print(("(%d, %d)"):format(waves, last))
