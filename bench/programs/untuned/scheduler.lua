local function earlier(a, b) return a.due < b.due or a.due == b.due and a.id < b.id end
local heap, size, sum = {}, 1000, 0
for i = 1, size do heap[i] = { due = i - 1, id = i - 1 } end
for n = tonumber(arg[1]), 1, -1 do
  local job, at = heap[1], 1
  job.due = job.due + 1 + (job.id * 31 + n) % 997
  sum = (sum * 7 + job.id) % 1000003
  while 2 * at <= size do
    local child = 2 * at
    if child < size and earlier(heap[child + 1], heap[child]) then child = child + 1 end
    if not earlier(heap[child], job) then break end
    heap[at], at = heap[child], child
  end
  heap[at] = job
end
print(sum)
