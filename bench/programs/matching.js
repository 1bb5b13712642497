function build(d) {
  if (d === 0) return { tag: 2 };
  if (d === 1) return { tag: 1, n: 7 };
  if (d % 3 === 0) return { tag: 5, c: build(d - 2), a: build(d - 1), b: build(d - 2) };
  return { tag: d % 3 === 1 ? 4 : 3, a: build(d - 1), b: build(d - 2) };
}
function evaluate(e, x) {
  switch (e.tag) {
    case 1: return e.n;
    case 2: return x;
    case 3: return (evaluate(e.a, x) + evaluate(e.b, x)) % 10007;
    case 4: return (evaluate(e.a, x) * evaluate(e.b, x)) % 10007;
    default: return evaluate(evaluate(e.c, x) % 2 === 0 ? e.a : e.b, x);
  }
}
function main(n) {
  const e = build(17);
  let sum = 0;
  for (let x = 0; x < n; x++) sum += evaluate(e, x);
  print(sum);
}
main(Number(scriptArgs[1]));
