const text = "<p>Dear {{ customer }},</p><p>Order {{ number }} of {{ product }} ships to {{ city }} for {{ price }} euros.</p>";
const parts = text.split(/\{\{\s*(\w+)\s*\}\}/); // Every other part is the name of a hole.
function escape(s) { return s.replaceAll("&", "&amp;").replaceAll("<", "&lt;"); }
function render(values) {
  let out = "";
  for (let i = 0; i < parts.length; i++) out += i % 2 ? escape(values[parts[i]] ?? "") : parts[i];
  return out;
}
const cities = ["Porto", "Frankfurt am Main", "Lyon & Rhone", "San Sebastian"];
let total = 0;
for (let i = 0, n = Number(scriptArgs[1]); i < n; i++) {
  const values = { customer: "customer-" + i % 977, number: String(i), product: "tea <" + i % 13 + " kg>", city: cities[i % 4], price: String(i % 500) };
  total = (total + render(values).length) % 1000003;
}
print(total);
