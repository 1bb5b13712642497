"""The chart: a bar for each runner's mean speed against Lua 5.4."""

import math
from xml.sax.saxutils import escape

from .plan import Plan
from .race import Result, mean_speedup

GROUPS = {
    "Inside a wasm sandbox": ("auto", "wasm", "wasmoon", "quickjs"),
    "As native code": ("native", "luajit", "luau", "lua"),
}
NAMES = {
    "auto": "Ephapax, default",
    "wasm": "Ephapax, evaluator",
    "native": "Ephapax, native",
    "wasmoon": "wasmoon (Lua)",
    "quickjs": "QuickJS",
    "luajit": "LuaJIT, with its JIT",
}
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 180, 70, 72, 28

# The chart has a ground of its own, so it reads on any page, whichever scheme applies.
STYLE = """
text { font: 13px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.ground { fill: #fff; stroke: #d1d9e0 } .grid { stroke: #e6eaef } .base { stroke: #818b98 }
.title { font-size: 17px } .title, .strong { font-weight: 600 } .note { fill: #59636e }
.ours { fill: #6f42e5 } .peer { fill: #b4bcc8 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .note { fill: #9198a1 }
  .ground { fill: #0d1117; stroke: #3d444d } .grid { stroke: #21262d }
  .ours { fill: #a98bff } .peer { fill: #505966 }
}"""


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def chart(plan: Plan, results: list[Result]) -> str:
    means = {name: mean_speedup(results, name, "lua") for name in plan.runners}
    last_tick = math.ceil(max(means.values()))
    unit = (WIDTH - LEFT - RIGHT) / last_tick

    bars, y = [], TOP
    for heading, names in GROUPS.items():
        bars.append(text(24, y + 20, heading, "note"))
        y += ROW
        for name in sorted(means.keys() & names, key=lambda name: -means[name]):
            runner, length = plan.runners[name], means[name] * unit
            fill, weight = ("ours", "strong") if runner.suffix == ".eph" else ("peer", "")
            box = f'x="{LEFT}" y="{y + 4}" width="{length:.1f}" height="{ROW - 8}"'
            bars += [
                text(LEFT - 12, y + 19, NAMES.get(name, runner.label), weight, "end"),
                f'<rect {box} rx="3" class="{fill}"/>',
                text(LEFT + length + 8, y + 19, f"{means[name]:.1f}×", weight),
            ]
            y += ROW
        y += 6

    grid = []
    for tick in range(0, last_tick + 1, math.ceil(last_tick / 10)):
        x = LEFT + tick * unit
        style = "grid" if tick else "base"
        grid.append(f'<path d="M{x:.1f} {TOP + ROW}V{y}" class="{style}"/>')
        grid.append(text(x, y + 16, f"{tick}×", "note", "middle"))

    height, title = y + 34, "Speed relative to Lua 5.4"
    note = f"Geometric mean of {len(results)} programs that Ephapax was not tuned to, limits on."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1}" rx="8" class="ground"/>',
        text(24, 36, title, "title"),
        text(24, 57, note, "note"),
    ]
    return "\n".join([*parts, *grid, *bars, "</svg>\n"])
