function parse(text) {
  let at = 0;
  function atom() {
    let c = text.charCodeAt(at), n = 0;
    if (c === 40) {
      at++;
      const inner = sum();
      if (text.charCodeAt(at++) !== 41) throw new Error("expected )");
      return inner;
    }
    if (!(c >= 48 && c <= 57)) throw new Error("expected a number");
    for (; c >= 48 && c <= 57; c = text.charCodeAt(++at)) n = n * 10 + c - 48;
    return { tag: 1, n };
  }
  function product() {
    const left = atom();
    if (text.charCodeAt(at) !== 42) return left;
    at++;
    return { tag: 3, left, right: product() };
  }
  function sum() {
    const left = product();
    if (text.charCodeAt(at) !== 43) return left;
    at++;
    return { tag: 2, left, right: sum() };
  }
  return sum();
}
function evaluate(e) {
  switch (e.tag) {
    case 1: return e.n;
    case 2: return (evaluate(e.left) + evaluate(e.right)) % 10007;
    default: return (evaluate(e.left) * evaluate(e.right)) % 10007;
  }
}
function main(n) {
  let text = "17*3+250", total = 0;
  for (let depth = 1; depth <= 8; depth++) text = `(${text})*${depth * 37}+(${text}+9)`;
  for (let i = 0; i < n; i++) total += evaluate(parse(i + "*" + text));
  print(total);
}
main(Number(scriptArgs[1]));
