"""The state beside the tiles that the hand-written models have, and the globals in which a spec keeps it.

A case holds all such state by path. Its file spells these parts with keys of their own.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from concrete.pto import profile
from concrete.pto.vocabulary import Pad

PAD_VALUE = f"{profile.ATTRIBUTES}.pad_value"
_PLACES = {
    "ring": profile.RING,
    "capture": profile.CAPTURE,
    "agent": profile.AGENT,
    "acquire": f"{profile.ORDERING}.acquire",
    "release": f"{profile.ORDERING}.release",
}
_BYTES = re.compile(rf"{profile.MEMORY}\[(\d+)(?:\.\.(\d+))?\]")
MEMORY_BYTES, RINGS, AGENTS = 4096, 16, 4


class Ambient(NamedTuple):
    memory: Mapping[int, int] = {}  # by address; the other bytes are zero
    pad: Pad = Pad.Null
    ring: int = 0
    capture: bool = False
    agent: int = 0
    acquire: bool = False
    release: bool = False
    reservation: int | None = None  # the reserved address, if there is one

    def by_path(self) -> dict[str, Any]:
        """The parts that do not have their default."""
        data: dict[str, Any] = {byte_at(at): hex(byte) for at, byte in self.memory.items() if byte}
        data |= {path: value for name, path in _PLACES.items() if (value := getattr(self, name))}
        if self.pad != Pad.Null:
            data |= {profile.HAS_ATTRIBUTES: True, PAD_VALUE: hex(self.pad)}
        if self.reservation is not None:
            data |= {profile.RESERVED: True, profile.RESERVATION: hex(self.reservation)}
        return data


def byte_at(address: int) -> str:
    return f"{profile.MEMORY}[{address}]"


def number(datum: Any) -> int:
    """A number, a truth value or hex text, as an integer."""
    return int(datum, 16) if isinstance(datum, str) else int(datum)


def ambient_of(data: Mapping[str, Any]) -> Ambient:
    def given(path: str, default: int = 0) -> int:
        """A spec may have labels there, which the models cannot read."""
        return (
            default
            if str(datum := data.get(path, default))[0].isalpha() and type(datum) is str
            else number(datum)
        )

    memory: dict[int, int] = {}
    for found in filter(None, map(_BYTES.fullmatch, data)):
        addresses = range(int(found[1]), min(int(found[2] or found[1]) + 1, MEMORY_BYTES))
        memory |= dict.fromkeys(addresses, given(found[0]) & 0xFF)
    return Ambient(
        memory,
        Pad(given(PAD_VALUE, Pad.Null) & 3) if given(profile.HAS_ATTRIBUTES) else Pad.Null,
        reservation=given(profile.RESERVATION) if given(profile.RESERVED) else None,
        **{name: type(Ambient._field_defaults[name])(given(path)) for name, path in _PLACES.items()},
    )


def split(data: Mapping[str, Any]) -> tuple[Ambient, dict[str, Any]]:
    """The ambient state, and the entries that it does not stand for. Set after it, they give `data` again."""
    ambient = ambient_of(data)
    if any(path.startswith(profile.MEMORY + "[") and ".." in path for path in data):  # then order matters
        ambient = ambient._replace(memory={})
    if ambient.ring not in range(RINGS) or ambient.agent not in range(AGENTS):
        ambient = ambient._replace(ring=0, agent=0)
    spelt = ambient.by_path()
    return ambient, {path: datum for path, datum in data.items() if path not in spelt}
