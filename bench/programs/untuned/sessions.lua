local PAGES, TIMEOUT, floor = { "home", "search", "product", "product", "reviews", "cart", "checkout" }, 1800, math.floor
local by_visitor, r = {}, 67
for i = 0, tonumber(arg[1]) - 1 do
  r = r * 48271 % 2147483647
  if r % 13 ~= 0 then
    local visitor = r % 4999 + 1
    local visits = by_visitor[visitor]
    if not visits then
      visits = {}
      by_visitor[visitor] = visits
    end
    local n = #visits
    visits[n + 1] = floor(i / 4)
    visits[n + 2] = PAGES[r % 7 + 1]
  end
end
local sessions, bounces, sales, seconds = 0, 0, 0, 0
for _, visits in pairs(by_visitor) do
  local first, cart, bought = 1, false, false
  for i = 1, #visits, 2 do
    local time, page, following = visits[i], visits[i + 1], visits[i + 2]
    if page == "cart" then cart = true elseif cart and page == "checkout" then bought = true end
    if not following or following - time > TIMEOUT then
      sessions = sessions + 1
      if i == first then bounces = bounces + 1 end
      if bought then sales, seconds = sales + 1, seconds + time - visits[first] end
      first, cart, bought = i + 2, false, false
    end
  end
end
print(("(%d, %d, %d, %d)"):format(sessions, bounces, sales, seconds))
