// 0 load, 1 store, 2 push, 3 add, 4 remainder, 5 jump, 6 jump if zero, 7 halt
const OPS = [0, 6, 0, 0, 4, 0, 1, 1, 0, 2, 3, 1, 5, 0, 0, 3, 7];
const ARGS = [1, 13, 0, 1, 0, 1, 0, 1, 2, 1, 0, 2, 0, 0, 2, 0, 0];
function empty() {
  throw new Error("the stack is empty");
}
function execute(ops, args, stack, slots) {
  for (let at = 0, top = 0; ;) {
    const op = ops[at],
      x = args[at++];
    switch (op) {
      case 0:
        stack[top++] = slots[x];
        break;
      case 1:
        if (top < 1) empty();
        slots[x] = stack[--top];
        break;
      case 2:
        stack[top++] = x;
        break;
      case 3:
        if (top-- < 2) empty();
        stack[top - 1] += stack[top];
        break;
      case 4:
        if (top-- < 2) empty();
        stack[top - 1] %= stack[top];
        break;
      case 5:
        at = x;
        break;
      case 6:
        if (top < 1) empty();
        if (stack[--top] === 0) at = x;
        break;
      default:
        return top < 1 ? empty() : stack[top - 1];
    }
  }
}
function run(n) {
  const stack = [];
  let sum = 0;
  for (let r = 61; n > 0; n--) {
    r = (r * 48271) % 2147483647;
    sum = (sum * 31 + execute(OPS, ARGS, stack, [(r % 999983) | 0, (r % 65521) | 0, 0])) % 1000003;
  }
  return sum;
}
print(run(Number(scriptArgs[1])));
