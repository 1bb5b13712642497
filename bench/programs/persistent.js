function rotated(a, x, b, y, c, z, d) {
  const left = { red: false, left: a, key: x, right: b };
  return { red: true, left, key: y, right: { red: false, left: c, key: z, right: d } };
}
function balance(red, left, key, right) {
  if (!red) {
    if (left?.red) {
      const l = left.left, r = left.right;
      if (l?.red) return rotated(l.left, l.key, l.right, left.key, r, key, right);
      if (r?.red) return rotated(l, left.key, r.left, r.key, r.right, key, right);
    }
    if (right?.red) {
      const l = right.left, r = right.right;
      if (l?.red) return rotated(left, key, l.left, l.key, l.right, right.key, r);
      if (r?.red) return rotated(left, key, l, right.key, r.left, r.key, r.right);
    }
  }
  return { red, left, key, right };
}
function add(t, key) {
  if (t === null) return { red: true, left: null, key, right: null };
  if (key < t.key) return balance(t.red, add(t.left, key), t.key, t.right);
  if (key > t.key) return balance(t.red, t.left, t.key, add(t.right, key));
  return t;
}
function insert(tree, key) {
  const t = add(tree, key);
  return t.red ? { red: false, left: t.left, key: t.key, right: t.right } : t;
}
function count(t) { return t === null ? 0 : count(t.left) + 1 + count(t.right); }
function main(size) {
  const versions = [];
  let tree = null;
  for (let n = size, seed = 1; n > 0; n--) {
    seed = (seed * 48271) % 2147483647;
    if (n % 1000 === 0) versions.push(tree);
    tree = insert(tree, seed % 1000000);
  }
  versions.push(tree);
  print(versions.reduce((sum, version) => sum + count(version), 0));
}
main(Number(scriptArgs[1]));
