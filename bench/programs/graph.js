function search(graph, start) {
  const distance = new Int32Array(graph.length).fill(-1), queue = [start];
  distance[start] = 0;
  for (let head = 0; head < queue.length; head++) {
    const node = queue[head], edges = graph[node], steps = distance[node] + 1;
    for (let i = 0; i < edges.length; i++) {
      const next = edges[i];
      if (distance[next] < 0) {
        queue.push(next);
        distance[next] = steps;
      }
    }
  }
  return distance;
}
function main(n) {
  const graph = Array.from({ length: n }, (_, v) => [(v + 1) % n, (v * 7 + 3) % n, (v * 31 + 11) % n, v >> 1]);
  let total = 0;
  for (let round = 0; round < 30; round++) {
    const distance = search(graph, (round * 97) % n);
    for (let i = 0; i < n; i++) total += distance[i];
  }
  print(total);
}
main(Number(scriptArgs[1]));
