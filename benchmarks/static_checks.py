"""Compare the static checks with `aslref --no-exec`, on whole programs or on seeded slips in valid ones."""

import argparse
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from concrete.errors import InputError
from symbolic.asl.checking.checker import Checker
from symbolic.asl.folders import read_source
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, WORD, code_only

_LONGEST = 10_000  # characters of a function. Longer ones are mostly generated.
_NAME = rf"\b(?!(?:{'|'.join(sorted(KEYWORDS))})\b)[A-Za-z_]\w*"
_OPERATORS = ["+", "-", "*", "DIV", "DIVRM", "MOD", "<<", ">>", "^", "==", "<", "&&", "AND", "::"]
# What each kind of slip replaces, and what may take its place. NEAR and FAR stand for names from the same
# definition and from the whole program.
_SLIPS = {
    "misspelt name": (_NAME, [r"\g<0>x"]),
    "other name": (_NAME, ["NEAR", "NEAR", "FAR"]),
    "other field": (r"(?<=\w\.)\w+", ["NEAR", "FAR"]),
    "other number": (r"\b\d+\b", ["0", "1", "3", "8", "64", "65536", r"\g<0>0", r"(\g<0> + 1)", "NEAR"]),
    "other operator": (rf"(?<= )(?:{'|'.join(map(re.escape, _OPERATORS))})(?= )", _OPERATORS),
    "no conversion": (r"\s+as\s+(?:integer\s*)?(?:\{[^{}]*\}|bits\([^()]*\)|\w+)", [""]),
    "no constraint": (r"\binteger\s*\{[^{}]*\}", ["integer"]),
    "no declared type": (r"(?<=\w)\s*:[^=;:\n]+(?== )", [" "]),
    "let for var": (r"\b(?:let|var)\b", ["let", "var"]),
    "qualifier": (r"(?:\b(?:pure|readonly)\s+)?\bfunc\b", ["func", "pure func", "readonly func"]),
    "argument count": (r",[^(),;]+(?=[,)])", ["", r"\g<0>\g<0>"]),
    "swapped arguments": (r"(?<=[(,])([^(),;]+),([^(),;]+)(?=[,)])", [r"\2,\1"]),
    "lost or repeated statement": (r"(?m)^ +(?!end\b)[^;\n]+;", ["pass;", r"\g<0>\g<0>"]),
    "lost return": (r"\breturn\b[^;]*;", ["pass;", "return;"]),
}


def programs(path: Path, rng: random.Random) -> Iterator[list[str]]:
    """A function of a spec, then what it needs of the rest, again and again. Longer ones come more often."""
    spec = Spec.load(path)
    functions = [each for found in spec.declarations.values() for each in found if each.kind == "func"]
    functions = [each for each in functions if len(each.text) <= _LONGEST]
    while True:
        (chosen,) = rng.choices(functions, [len(each.text) for each in functions])
        texts, seen = [chosen.text], {chosen}
        for text in texts:
            for word in sorted(set(WORD.findall(code_only(text)))):
                for each in [spec.labels[word]] if word in spec.labels else spec.declarations.get(word, ()):
                    if each not in seen:
                        seen.add(each)
                        stub = each.kind == "func" and "pure" not in each.qualifiers
                        texts.append(f"{each.header_text}begin unreachable; end;" if stub else each.text)
        yield list(dict.fromkeys(texts))


def slipped(texts: list[str], kind: str, rng: random.Random) -> str:
    pattern, replacements = _SLIPS[kind]
    at = rng.choice([0, 0, rng.randrange(len(texts))])  # A slip in a signature leaves its caller behind.
    text, new = texts[at], rng.choice(replacements)
    if found := list(re.finditer(pattern, code_only(text))):
        match = rng.choice(found)
        if new in ("NEAR", "FAR"):
            words = WORD.findall(code_only(text if new == "NEAR" else rng.choice(texts)))
            new = rng.choice(sorted(set(words) - KEYWORDS) or ["x"])
        text = text[: match.start()] + match.expand(new) + text[match.end() :]
    return "\n".join([*texts[:at], text, *texts[at + 1 :]])


def mutants(path: Path, count: int, seed: int) -> Iterator[tuple[str, str]]:
    rng = random.Random(seed)
    for texts in programs(path, rng):
        kind = rng.choice(list(_SLIPS))
        if (text := slipped(texts, kind, rng)) != "\n".join(texts):
            yield kind, text
            if not (count := count - 1):
                return


def refusal(text: str) -> str:
    try:
        spec = Spec.from_sources({"program.asl": text})
        Checker(spec).check(spec.declarations)
    except InputError as error:
        return str(error)
    return ""


def compare(aslref: str, cases: Iterator[tuple[str, str]], keep: Path) -> int:
    """Prints a table and keeps each program on which the two disagree. Returns the valid ones refused."""
    counts = Counter[tuple[str, bool, bool]]()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "program.asl")
        for number, (kind, text) in enumerate(cases):
            file.write_text(text)
            done = subprocess.run([aslref, "--no-exec", "--type-check-no-warn", file], capture_output=True)
            valid, ours = done.returncode == 0, refusal(text)
            counts.update([(kind, valid, bool(ours)), ("total", valid, bool(ours))])
            if valid == bool(ours):
                keep.mkdir(parents=True, exist_ok=True)
                kept = keep / f"{'refused' if valid else 'missed'}-{number}.asl"
                kept.write_text(text)
                print(kept, ours or " ".join(done.stderr.decode(errors="replace").split())[-300:])
    print(f"{'':32}{'invalid':>8}{'missed':>8}{'valid':>8}{'refused':>8}")
    for kind in sorted({kind for kind, _, _ in counts}, key=lambda kind: (kind == "total", kind)):
        caught, missed, refused, passed = (counts[kind, v, r] for v in (False, True) for r in (True, False))
        print(f"{kind:32}{caught + missed:8}{missed:8}{refused + passed:8}{refused:8}")
    return counts["total", True, True]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aslref", help="ASLRef's binary")
    parser.add_argument("path", type=Path, help="a folder of programs, or with --mutants a valid spec")
    parser.add_argument("--mutants", type=int, metavar="COUNT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("build/static-checks"), help="for disagreements")
    args = parser.parse_args()
    whole = ((file.parent.name, read_source(file)) for file in sorted(args.path.rglob("*.asl")))
    cases = mutants(args.path, args.mutants, args.seed) if args.mutants else whole
    raise SystemExit(1 if compare(args.aslref, cases, args.keep) else 0)


if __name__ == "__main__":
    main()
