"""What a test bench can see of the machine: registers by their names, and memory by its addresses."""

from collections.abc import Collection, Mapping

from concrete.pto import profile
from symbolic.asl.machine import Globals
from symbolic.asl.typed_values import number_of
from tileproof.programs.running import Stepper

FAULTED = "faulted"  # among the registers: 1 if the last word raised a fault


def register_paths(stepper: Stepper) -> dict[str, str]:
    """An index into a word picks one bit, which is no register."""
    variables = stepper.runner.globals
    held = {name: path for name, path in profile.VISIBLE.items() if variables.has(path)}
    return {name: path for name, path in held.items() if getattr(variables.place(path).type, "width", 0) > 1}


def registers(stepper: Stepper, state: Globals, left_out: Collection[str] = ()) -> dict[str, int]:
    paths, variables = register_paths(stepper), stepper.runner.globals
    found = {
        name: number_of(variables.read(state, path)) for name, path in paths.items() if name not in left_out
    }
    return found | {FAULTED: int(bool(stepper.fault(state)))}


def memory(stepper: Stepper, state: Globals) -> list[int]:
    if not stepper.runner.globals.type_of(profile.MEMORY):
        return []
    return [state[profile.MEMORY].get(at).value for at in range(state[profile.MEMORY].length)]


def by_path(image: Mapping[int, int]) -> dict[str, str]:
    return {f"{profile.MEMORY}[{at}]": hex(byte) for at, byte in image.items()}
