([.items[] | .cents * .count] | add) as $s | {id, total: (if .country == "PT" then ($s * 123 / 100 | floor) else $s end)}
