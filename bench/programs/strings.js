const names = ["Ada & Co", "plain", "<script>", "Grace", "a < b & c", "Edsger"];
function escape(text) { return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); }
function row(i) {
  const name = names[i % 6] + " " + i;
  const cells = [escape(name), name.slice(0, 5).toUpperCase(), "*".repeat(i % 5)];
  return "<tr><td>" + cells.join("</td><td>") + "</td></tr>\n";
}
const page = Array.from({ length: Number(scriptArgs[1]) }, (_, i) => row(i)).join("");
print(page.length);
print(page.split("\n").filter((line) => line.includes("&amp;")).length);
