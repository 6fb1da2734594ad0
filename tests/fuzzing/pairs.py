"""A seed's pair of revisions, drawn from grammar.txt, which explains its own notation."""

import re
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

_SITE = re.compile(r"«#(\S+) ([^«»]*)»")
_DEEPEST = 3
WORD = re.compile(r"[A-Za-z_]\w*")


class Pair(NamedTuple):
    """The texts still say which overload each call means, and the new one still has the old names."""

    old: str
    new: str
    renames: tuple[tuple[str, str], ...] = ()
    invalid: bool = False  # whether the new revision was meant to be refused

    def source(self, side, text=None):
        """A revision as ASL, or else the oracle's program for it."""
        names = dict(self.renames if side else ())
        text = text or re.sub("⟨.*?⟩", "", self[side])
        text = re.sub(r"·\d+", "", text).replace("␍", "\r")
        return WORD.sub(lambda word: names.get(word[0], word[0]), text) if names else text


def _grammar():
    kinds, parts = {}, {}
    text = Path(__file__).with_name("grammar.txt").read_text(encoding="utf-8")
    for head, body in re.findall(r"(?ms)^\[(.*?)\]\n(.*?)(?=^\[|\Z)", re.sub(r"(?m)^(#.*)?\n", "", text)):
        forms = kinds.setdefault(head, [])
        for weight, form in re.findall(r"(?m)^(?:(\d+)\* )?(.*(?:\n .*)*)\n", body):
            forms += [form.replace("\n  ", "\n")] * int(weight or 1)
        if head.startswith("= "):
            parts |= dict.fromkeys(head.split()[1:], head)
    return kinds, parts


KINDS, PARTS = _grammar()


def _parts_in(text):
    return [PARTS[word] for word in WORD.findall(text) if word in PARTS]


class _Writer:
    """Writes both revisions as one text, in which each place that can be edited has all its readings."""

    def __init__(self, random):
        self.random, self.numbers = random, count(1)
        self.parts, self.unfinished, self.weights = {}, [], {}

    def write(self, kind, depth, pure):
        def fits(form):
            recurs = any(part in self.unfinished[:-1] or part != kind for part in looping(form))
            return not (recurs or (pure and form.startswith("! ")))

        def looping(form):
            return (part for part in _parts_in(form) if part in self.unfinished)

        forms = (
            KINDS.get(f"{kind} at last", KINDS[kind]) if depth >= self.random.randint(1, _DEEPEST) else None
        )
        while not fits(form := self.random.choice(forms or KINDS[kind])):
            pass
        return self.fill(form.removeprefix("! "), kind, depth, pure)

    def fill(self, form, kind, depth, pure):
        number, filled = next(self.numbers), {}
        form = re.sub(r"«(?!#)", lambda _: f"«#{next(self.numbers)} ", form).replace("«# ", f"«#{number} ")
        for tag in re.findall(r"«#(\S+)", form):
            self.weights[tag] = (
                1 if f"{kind} at last" in KINDS or kind == "top" else 4 if kind in PARTS.values() else 12
            )
        for part in _parts_in(form):
            if part not in self.parts and part not in self.unfinished:
                self.unfinished.append(part)
                self.parts[part] = self.write(part, 0, False)
                self.unfinished.pop()

        def hole(found):
            name, is_shared = found.groups()
            if not is_shared or found[0] not in filled:
                deeper = depth + (f"{name.lower()} at last" in KINDS)
                filled[found[0]] = (
                    f"v{next(self.numbers)}"
                    if name == "v"
                    else self.write(name.lower(), deeper, pure or name.istitle())
                )
            return filled[found[0]]

        return re.sub(r"\$([A-Za-z]+)(\d?)", hole, form)

    def revision(self, root, edits, also=""):
        """With the parts that it or `also` mentions. Each place that can be edited leaves a `⟦tag⟧`."""

        def reading(site):
            readings = site[2].split("¦")
            return (
                f"⟦{site[1]}⟧" + readings[1 + edits[site[1]] % (len(readings) - 1) if site[1] in edits else 0]
            )

        texts, pending = {}, [root]
        for text in pending:
            while "«" in text:
                text = _SITE.sub(reading, text)
            for part in _parts_in(re.sub("⟦.*?⟧", "", f"{text} {also}")):
                if self.parts[part] not in pending:
                    pending.append(self.parts[part])
            texts[text] = None
        return "\n".join(reversed(texts)) + "\n"


def generate(seed):
    random = Random(seed)
    writer = _Writer(random)
    root = writer.write("spec", 0, False)
    tags = list(dict.fromkeys(re.findall("⟦(.*?)⟧", writer.revision(root, {}))))
    chosen = random.choices(tags, [writer.weights[tag] for tag in tags], k=random.choice((1, 1, 1, 2)))
    edits = {tag: random.randrange(840) for tag in chosen}
    # A function that only one revision calls is in both, or else is added or retired.
    also = writer.revision(root, {}) + writer.revision(root, edits) if seed % 2 else ""
    old, new = (re.sub("⟦.*?⟧", "", writer.revision(root, each, also)) for each in ({}, edits))
    if "☠" in new:
        return Pair(old, new.replace("☠", ""), invalid=True)
    if random.random() < 0.5:
        old, new = new, old
    names = [name for name in KINDS["renamed"] if re.search(rf"\b{name}\b", new)]
    renamed = random.sample(names, min(len(names), random.choice((0,) * 8 + (1, 3))))
    return Pair(old, new, tuple((name, random.choice("AZ") + name) for name in renamed))
