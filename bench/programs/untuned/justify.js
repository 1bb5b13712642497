const WIDTH = 60;
const WORDS =
  "a of the and rain harbour lantern quietly northbound is every timetable ferry waits under grey extraordinary".split(
    " ",
  );
const SPACES = Array.from({ length: WIDTH + 1 }, (_, i) => " ".repeat(i));
function run(n) {
  const lines = [],
    pending = [];
  let letters = 0,
    sum = 0;
  function emit(spaces) {
    const gaps = pending.length - 1;
    const each = (spaces / gaps) | 0,
      extra = spaces % gaps;
    let line = String(lines.length + 1).padStart(7) + " ";
    for (let g = 0; g < gaps; g++) line += pending[g] + SPACES[g < extra ? each + 1 : each];
    lines.push(line + pending[gaps]);
    pending.length = letters = 0;
  }
  for (let i = 1, r = 23; i <= n; i++) {
    r = (r * 48271) % 2147483647;
    const word = WORDS[r % 17];
    if (letters + pending.length + word.length > WIDTH) emit(WIDTH - letters);
    pending.push(word);
    letters += word.length;
    if (i % 120 === 0 || i === n) emit(pending.length - 1);
  }
  const text = lines.join("\n");
  for (let i = 0; i + 97 <= text.length; i += 97) sum = (sum * 31 + text.charCodeAt(i)) % 1000003;
  return `(${text.length}, ${sum})`;
}
print(run(Number(scriptArgs[1])));
