const earlier = (a, b) => a.due < b.due || (a.due === b.due && a.id < b.id);
function run(heap, n) {
  let sum = 0;
  for (; n > 0; n--) {
    const job = heap[0];
    job.due += 1 + ((job.id * 31 + n) % 997);
    sum = (sum * 7 + job.id) % 1000003;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
      if (!earlier(heap[child], job)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = job;
  }
  return sum;
}
print(run(Array.from({ length: 1000 }, (_, i) => ({ due: i, id: i })), Number(scriptArgs[1])));
