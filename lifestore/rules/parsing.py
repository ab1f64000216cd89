"""From any spelling of a rule to its table."""

import re
from binascii import a2b_base64

from ..errors import RuleError
from ..quantities import excerpt
from .tables import (
    BIRTH,
    CENTRE,
    HEXAGONAL,
    MOORE,
    SURVIVAL,
    VON_NEUMANN,
    by_count,
    by_letter,
    map_order,
    widen,
)

# Keys are lower case, without spaces or punctuation.
COMMON_NAMES = {
    "life": "B3/S23",
    "conway": "B3/S23",
    "conwaylife": "B3/S23",
    "conwayslife": "B3/S23",
    "gameoflife": "B3/S23",
    "conwaysgameoflife": "B3/S23",
    "2x2": "B36/S125",
    "34life": "B34/S34",
    "anneal": "B4678/S35678",
    "coral": "B3/S45678",
    "daynight": "B3678/S34678",
    "dayandnight": "B3678/S34678",
    "diamoeba": "B35678/S5678",
    "drylife": "B37/S23",
    "eightlife": "B3/S238",
    "highlife": "B36/S23",
    "honeylife": "B38/S238",
    "justfriends": "B2-a/S12",
    "lifewithoutdeath": "B3/S012345678",
    "longlife": "B345/S5",
    "maze": "B3/S12345",
    "mazectric": "B3/S1234",
    "morley": "B368/S245",
    "move": "B368/S245",
    "pedestrianlife": "B38/S23",
    "persianrug": "B234/S",
    "replicator": "B1357/S1357",
    "seeds": "B2/S",
    "serviettes": "B234/S",
}

_SPELLING_HINT = "write it like B3/S23, B3/S2-i34q, B2/S34H, B1/S1V, MAP…, or a name such as HighLife"
_SCOPE_HINT = "lifestore runs two-state rules on the 3×3 neighbourhood, without B0, on an unbounded plane"
_MANY_STATES = r".*(?:history|super|investigator)|wireworld|briansbrain|starwars|jvn29|nobili32|hutton32"
_HALF = r"(?:[0-9]-?[acei-kmnopqrtwyz]*)*"
_FORMS = (
    rf"b(?P<birth>{_HALF})(?:(?:[/_]s?|s)(?P<survival>{_HALF}))?",
    rf"s(?P<survival>{_HALF})(?:(?:[/_]b?|b)(?P<birth>{_HALF}))?",
    rf"(?P<survival>{_HALF})[/_]b?(?P<birth>{_HALF})",
    rf"(?P<birth>{_HALF})[/_]s(?P<survival>{_HALF})",
)


def unsupported(name: str, family: str) -> RuleError:
    return RuleError(f"cannot run the rule {excerpt(name, 100)}: {family} are not supported", _SCOPE_HINT)


def _misspelt(name: str, cause: str = "") -> RuleError:
    return RuleError(f"unknown rule {excerpt(name, 100)}" + (cause and f": {cause}"), _SPELLING_HINT)


def table_of(name: str) -> int:
    name = name.strip()
    if len(name) > 500:
        raise _misspelt(name)
    if re.search(r":\s*[TPKCS]\s*[0-9]", name, re.IGNORECASE):
        raise unsupported(name, "bounded grids")
    table = _map(name) if name[:3].upper() == "MAP" else _spelt_out(name)
    if table & 1:
        raise unsupported(name, "B0 rules")
    return table


def _map(name: str) -> int:
    match = re.fullmatch(
        r"([A-Za-z0-9+/]{86}|[A-Za-z0-9+/]{22}|[A-Za-z0-9+/]{6})(?:==)?(?:/([0-9]+))?", name[3:]
    )
    if not match:
        raise _misspelt(name, "MAP takes 86, 22 or 6 base64 characters")
    if match[2] not in (None, "2"):
        raise unsupported(name, "rules of more than two states")
    neighbours = {86: MOORE, 22: HEXAGONAL, 6: VON_NEUMANN}[len(match[1])]
    bits = "".join(f"{byte:08b}" for byte in a2b_base64(match[1] + "=="))
    return widen(
        {cells for cells, bit in zip(map_order(neighbours), bits, strict=True) if bit == "1"}, neighbours
    )


def _spelt_out(name: str) -> int:
    word = re.sub(r"[ _&'’-]", "", name.lower())
    text = re.sub(r" */ *", "/", COMMON_NAMES.get(word, name).lower())
    if re.fullmatch(r"w[0-9]{1,3}", text) and int(text[1:]) < 256:
        return _wolfram(int(text[1:]))
    if re.match(r"r[0-9]+[,bt]", text):
        raise unsupported(name, "Larger than Life rules")
    neighbours = {"h": HEXAGONAL, "v": VON_NEUMANN}.get(text[-1:], MOORE)
    counts = text if neighbours == MOORE else text[:-1]
    generations = re.fullmatch(r"([^/]*/[^/]*)/[cg]?([0-9]+)", counts)
    if generations and generations[2] == "2":
        counts = generations[1]
    elif generations or re.fullmatch(_MANY_STATES, word) or re.match(r"g[0-9]+b", text):
        raise unsupported(name, "rules of more than two states")
    for form in _FORMS:
        if match := re.fullmatch(form, counts):
            birth, survival = (_half(match[half] or "", neighbours, name) for half in ("birth", "survival"))
            return birth << BIRTH | survival << SURVIVAL
    raise _misspelt(name)


def _half(text: str, neighbours: int, name: str) -> int:
    """The neighbourhoods that the counts and letters after a B or an S stand for."""
    sets, half = by_count(neighbours), 0
    for digit, minus, letters in re.findall(r"([0-9])(-?)([a-z]*)", text):
        count = int(digit)
        if count >= len(sets):
            raise _misspelt(name, f"a cell has only {len(sets) - 1} neighbours")
        if letters and neighbours != MOORE:
            raise _misspelt(name, "letters do not go with H or V, so write it as a MAP string")
        chosen = 0
        for letter in letters:
            if letter not in by_letter(count):
                raise _misspelt(name, f"Hensel's notation has no {count}{letter}")
            chosen |= by_letter(count)[letter]
        half |= chosen if letters and not minus else sets[count] & ~chosen
    return half


def _wolfram(number: int) -> int:
    """An elementary rule as Golly runs it: each row is born of the row above, and nothing dies."""
    return sum(1 << cells for cells in range(512) if cells & CENTRE or number >> (cells >> 6) & 1)
