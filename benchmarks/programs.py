"""Export a program for each of some instructions, and replay the files on ASLRef as a test bench would."""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

from concrete.pto import profile
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import Area
from tileproof.generating.hardware import Wishes
from tileproof.generating.programs import ProgramGenerator
from tileproof.programs import readmemh
from tileproof.specs.building import load_spec
from tileproof.workers import collect_seldom

_PARTS = ("program", "memory", "expect-registers", "expect-memory")


def bench(spec: Spec, folder: Path) -> str:
    """An ASL `main` that runs each program in the folder, from its `.hex` files alone, and prints its name.

    ASLRef takes long over the reset, so the state after it is kept and put back.
    """
    names = [each.name for each in spec.all_declarations() if each.kind == "var"]
    lines = [f"{profile.RESET}();", *(f"let kept{name} = {name};" for name in names)]
    functions = []
    for number, file in enumerate(sorted(folder.glob("*.program.hex"))):
        name = file.name.removesuffix(".program.hex")
        functions += [f"func Program{number}() begin", *_replay(folder, name), "end;"]
        lines += [*(f"{each} = kept{each};" for each in names), f'Program{number}(); println "{name}";']
    return "\n".join([*functions, "func main() => integer begin", *lines, "return 0; end;", ""])


def _replay(folder: Path, name: str) -> Iterator[str]:
    texts = [(folder / f"{name}.{part}.hex").read_text(encoding="utf-8") for part in _PARTS]
    words, before, _, after = (re.sub("//.*|_", "", text).split() for text in texts)
    yield from (
        f"{profile.MEMORY}[[{at}]] = 0x{byte}[7:0];" for at, byte in enumerate(before) if int(byte, 16)
    )
    yield f"var expected = {profile.MEMORY};"
    yield from (f"expected[[{at}]] = 0x{byte}[7:0];" for at, byte in enumerate(after) if byte != before[at])
    yield from (f"- = {profile.STEP}(0x{each[2:]}[63:0], 0x{each[:2]});" for each in words)
    for value, register in re.findall(r"(?m)^([0-9a-f]{16}) // (\w+)", texts[2]):
        if register == "faulted":
            yield f"assert ({profile.LAST_FAULT} != {profile.NO_FAULT}) == (0x{value} == 1);"
        else:
            place = profile.VISIBLE[register].replace("[", "[[").replace("]", "]]")
            yield f"assert UInt({place}) == 0x{value};"
    yield f"for at = 0 to {len(after) - 1} do assert {profile.MEMORY}[[at]] == expected[[at]]; end;"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=Path, help="a pto-spec checkout, whose scripts build the decoders")
    parser.add_argument("ops", nargs="*", help="by default every instruction")
    parser.add_argument("--sample", type=int, help="so many of them, a tenth of which are tile ops")
    parser.add_argument("--aslref", metavar="BINARY", nargs="?", const="aslref")
    parser.add_argument("--out", type=Path, default=Path("build/programs"), help="where the files go")
    args = parser.parse_args()
    generator = ProgramGenerator(spec := load_spec(args.spec, True), Wishes(raw=True))
    collect_seldom()  # as the command line does
    forms, started = generator.stepper.runner.operations.by_name, time.monotonic()
    ops, found = list(args.ops or forms), list[str]()
    Random(0).shuffle(ops)
    args.out.mkdir(parents=True, exist_ok=True)
    left = {True: (args.sample or 0) // 10, False: (args.sample or 0) - (args.sample or 0) // 10}
    for op in ops:
        is_tile_op = forms[op][0].area is Area.TILE
        for case in generator.generate(op, 1) if left[is_tile_op] or not args.sample else ():
            found, left[is_tile_op] = [*found, op], left[is_tile_op] - 1
            for name, text in readmemh.files(generator.stepper, case).items():
                (args.out / name).write_text(text, encoding="utf-8")
    print(f"{len(found)} instructions have a program, in {time.monotonic() - started:.0f} s", flush=True)
    if not args.sample:
        print("none for:", *sorted({*ops} - {*found}))
    if args.aslref:
        test, started = args.out / "bench.asl", time.monotonic()
        test.write_text("\n".join([*spec.sources.values(), bench(spec, args.out)]), encoding="utf-8")
        status = subprocess.run([args.aslref, test]).returncode
        print(f"ASLRef {'fails' if status else 'passes them all'}, in {time.monotonic() - started:.0f} s")
        sys.exit(status)


if __name__ == "__main__":
    main()
