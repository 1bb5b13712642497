"""The suite in Chromium against wasmoon, from playground/scripts/race.ts."""

from . import tools
from .measure import measure
from .plan import Plan
from .programs import ROOT


def block(plan: Plan) -> str:
    playground = ROOT / "playground"
    tools.debian("chromium", "chromium")
    tools.npm_build(playground)
    names = [program.name for program in plan.programs if not program.untuned]
    found = measure(["npm", "run", "--silent", "--prefix", playground, "race", "--", *names])
    return found.stdout.decode().strip()
