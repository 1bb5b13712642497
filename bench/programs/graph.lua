local n, graph, total = tonumber(arg[1]), {}, 0
for node = 0, n - 1 do
  graph[node + 1] = { (node + 1) % n + 1, (node * 7 + 3) % n + 1, (node * 31 + 11) % n + 1, math.floor(node / 2) + 1 }
end

local function search(start)
  local distance, queue, head, tail = {}, { start }, 1, 1
  for i = 1, n do distance[i] = -1 end
  distance[start] = 0
  while head <= tail do
    local node = queue[head]
    local edges, steps = graph[node], distance[node] + 1
    for i = 1, #edges do
      local next = edges[i]
      if distance[next] < 0 then
        tail = tail + 1
        queue[tail], distance[next] = next, steps
      end
    end
    head = head + 1
  end
  return distance
end

for round = 0, 29 do
  local distance = search(round * 97 % n + 1)
  for i = 1, n do total = total + distance[i] end
end
print(total)
