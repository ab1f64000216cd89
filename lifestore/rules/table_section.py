"""Reads the @TABLE section of a .rule file."""

import re

from ..errors import excerpt
from .sections import LineError, Section, number_in
from .symmetries import NEIGHBOURHOODS, Neighbourhood
from .transition_lists import MAX_TRANSITIONS, Field, Transition, TransitionError, TransitionList

_SETTINGS = ("n_states", "neighborhood", "symmetries")
_SETTING = re.compile(rf"(?ai)({'|'.join(_SETTINGS)})[ \t]*:[ \t]*(.*)")
_VARIABLE = re.compile(r"(?ai)var[ \t]")
_WORD = re.compile(r"[^, \t]+")


def read_table(section: Section) -> TransitionList:
    settings: dict[str, tuple[int, str]] = {}
    reader = None
    for line, text in section.all_lines(MAX_TRANSITIONS):
        if setting := _SETTING.match(text):
            key, value = setting[1].lower(), setting[2]
            # As in Golly, the last symmetries are those of the whole table.
            if reader and key != "symmetries" and value != settings[key][1]:
                raise LineError(line, f"{key} changes after the first variable or transition")
            settings[key] = line, value
            continue
        reader = reader or _Reader(settings, line)
        if _VARIABLE.match(text):
            reader.add_variable(line, text[4:])
        else:
            reader.add_transition(line, text)
    reader = reader or _Reader(settings, section.line)
    symmetry = _symmetry(reader.neighbourhood, *settings["symmetries"])
    try:
        return TransitionList(reader.states, reader.neighbourhood, symmetry, reader.transitions)
    except TransitionError as error:
        raise LineError(reader.lines[error.index], str(error), "lifestore cannot run this table") from None


def _neighbourhood(line: int, name: str) -> Neighbourhood:
    known = {neighbourhood.name: neighbourhood for neighbourhood in NEIGHBOURHOODS}
    if name not in known:
        raise LineError(line, f"unknown neighborhood {excerpt(name)}", f"use one of {', '.join(known)}")
    return known[name]


def _symmetry(neighbourhood: Neighbourhood, line: int, name: str) -> str:
    if name not in neighbourhood.symmetries:
        raise LineError(
            line,
            f"the {neighbourhood.name} neighborhood has no symmetries {excerpt(name)}",
            f"use one of {', '.join(neighbourhood.symmetries)}",
        )
    return name


class _Reader:
    def __init__(self, settings: dict[str, tuple[int, str]], line: int) -> None:
        if missing := [key for key in _SETTINGS if key not in settings]:
            raise LineError(
                line,
                f"the table has not given its {' or '.join(missing)}",
                "start it with lines like n_states:4, neighborhood:Moore and symmetries:none",
            )
        self.states = number_in(settings["n_states"][1], range(2, 257), "n_states", settings["n_states"][0])
        self.neighbourhood = _neighbourhood(*settings["neighborhood"])
        _symmetry(self.neighbourhood, *settings["symmetries"])
        self.transitions: list[Transition] = []
        self.lines: list[int] = []
        self._variables: set[str] = set()
        self._fields: dict[str, Field] = {str(state): (bytes([state]), 0) for state in range(self.states)}

    def _field(self, line: int, word: str) -> Field:
        if word not in self._fields and not re.match(r"[-+]?[0-9]", word):
            raise LineError(line, f"{excerpt(word)} is neither a state nor a variable defined above")
        return self._fields.get(word) or (bytes([number_in(word, range(self.states), "a state", line)]), 0)

    def add_variable(self, line: int, text: str) -> None:
        words = re.findall(r"[^={}, \t]+", text)
        if len(words) < 2 or not text.lstrip().startswith(words[0]):
            raise LineError(line, f"the variable {excerpt(text)} is malformed", "write it like var a={0,1,2}")
        states = b""
        for word in dict.fromkeys(words[1:]):
            states += self._field(line, word)[0].translate(None, states)
        self._fields[words[0]] = states, 0
        self._variables.add(words[0])

    def add_transition(self, line: int, text: str) -> None:
        width = len(self.neighbourhood.cells) + 1
        is_digits = self.states <= 10 and not self._variables and "," not in text and text[:2].isdigit()
        # Golly passes over whatever follows the output.
        words = list(text[:width]) if is_digits else _WORD.findall(text)[:width]
        if len(words) < width:
            raise LineError(
                line,
                f"a transition of the {self.neighbourhood.name} neighborhood has {width} entries,"
                f" and {excerpt(text)} has {len(words)}",
                "give the centre, each neighbour and the new state, with commas between them",
            )
        fields = [self._fields.get(word) or self._field(line, word) for word in words]
        # Golly binds a name that comes twice, and changes the last in the alphabet most slowly.
        bound = sorted(name for name in self._variables.intersection(words) if words.count(name) > 1)[::-1]
        if len(fields[-1][0]) > 1 and words[-1] not in bound:
            raise LineError(line, f"the output {excerpt(words[-1])} is a variable that no input binds")
        if bound:
            fields = [
                (states, bound.index(word) + 1 if word in bound else 0)
                for word, (states, _) in zip(words, fields, strict=True)
            ]
        self.transitions.append(tuple(fields))
        self.lines.append(line)
