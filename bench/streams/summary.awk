# The totals of examples/log_summary.eph, for every path and in no order.
NF == 5 {
  path = $3
  query = index(path, "?")
  if (query) path = substr(path, 1, query - 1)
  count[path]++
  if ($4 >= 500) failed[path]++
  total[path] += $5
  if ($5 + 0 > slowest[path]) slowest[path] = $5 + 0
}
END {
  for (path in count) printf "%s %d %d %.1f %d\n", path, count[path], failed[path], total[path] / count[path], slowest[path]
}
