local names = { "Ada & Co", "plain", "<script>", "Grace", "a < b & c", "Edsger" }
local entities, concat = { ["&"] = "&amp;", ["<"] = "&lt;" }, table.concat

local function row(i)
  local name = names[i % 6 + 1] .. " " .. i
  local cells = { (name:gsub("[&<]", entities)), name:sub(1, 5):upper(), ("*"):rep(i % 5) }
  return "<tr><td>" .. concat(cells, "</td><td>") .. "</td></tr>\n"
end

local rows, escaped = {}, 0
for i = 1, tonumber(arg[1]) do rows[i] = row(i - 1) end
local page = concat(rows)
for line in page:gmatch("[^\n]+") do
  if line:find("&amp;", 1, true) then escaped = escaped + 1 end
end
print(#page)
print(escaped)
