local sqrt, dt = math.sqrt, 0.001
local bodies = { { x = 0.0, y = 0.0, z = 0.0, vx = 0.0, vy = 0.0, vz = 0.0, mass = 40.0 } }
for r = 1, 4 do
  bodies[r + 1] = { x = r * 2.0, y = 0.0, z = r * 0.1, vx = 0.0, vy = sqrt(20.0 / r), vz = 0.0, mass = r * 0.01 }
end

local n, sum = #bodies, 0.0
for _ = 1, tonumber(arg[1]) do
  for i = 1, n do
    local b = bodies[i]
    local x, y, z, vx, vy, vz = b.x, b.y, b.z, b.vx, b.vy, b.vz
    for j = 1, n do
      local other = bodies[j]
      local dx, dy, dz = other.x - x, other.y - y, other.z - z
      local square = dx * dx + dy * dy + dz * dz + 0.01
      local pull = other.mass * dt / (square * sqrt(square))
      vx, vy, vz = vx + dx * pull, vy + dy * pull, vz + dz * pull
    end
    b.vx, b.vy, b.vz = vx, vy, vz
  end
  for i = 1, n do
    local b = bodies[i]
    b.x, b.y, b.z = b.x + b.vx * dt, b.y + b.vy * dt, b.z + b.vz * dt
  end
end
for _, b in ipairs(bodies) do sum = sum + b.x + b.y + b.z end
print(string.format("%.6f", sum))
