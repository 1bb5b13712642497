function label(i) { return i % 15 === 0 ? "FizzBuzz" : i % 3 === 0 ? "Fizz" : i % 5 === 0 ? "Buzz" : i % 1000; }
function main(n) {
  for (let i = 1; i <= n; i++) print(i + ": " + label(i));
}
main(Number(scriptArgs[1]));
