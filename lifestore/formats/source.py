"""A text that is being read: its lines, its errors, and what it says besides its cells."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from ..errors import FormatError, LifestoreError, LimitError, RuleError, excerpt
from ..model.quantities import parse_number
from ..model.states import check_state
from ..rules import LIFE, Rule
from ..tree.planes import Planes, root_of
from ..tree.regions import check_extent
from .comments import check_comments, harmless
from .document import MAX_COMMENT_LINES, Document
from .scanning import skip_spaces

MAX_RULE_LINES = 1000

_HISTORY = re.compile(r"(?i)^history(?=life$)|(?<=.)history(?=$|:)")
_BOUNDARY_STATE = 6
_RULE_SECTION = re.compile(rb"@RULE[ \t]{1,100}(\S{1,500})")
_RULE_LINE = re.compile(r"(?:#[rR](?:\s|$|(?=[0-9/]|[BS][0-9]))|#?(?i:rules?)\s*[=:])(.*)")


class Source:
    def __init__(self, text: bytes, rule: Rule | None) -> None:
        self.text = text
        self.generation = 0
        self.doubts: list[str] = []
        self.is_history = False
        self._chosen_rule = rule
        self._stated_rule: Rule | None = None
        self._comments: list[str] = []
        self._size_besides_cells = self._lines_besides_cells = self._rule_lines = 0

    def line_end(self, offset: int) -> int:
        end = self.text.find(b"\n", offset)
        return len(self.text) if end < 0 else end

    def skip_blanks(self, offset: int) -> int:
        return skip_spaces(self.text, offset)

    def starts_line(self, offset: int) -> bool:
        return self.skip_blanks(self.text.rfind(b"\n", 0, offset) + 1) >= offset

    def take_line(self, offset: int) -> str:
        """The rest of a line that holds no cells."""
        end = self.line_end(offset)
        self.count_line(end - offset + 1)
        return self.text[offset:end].decode(errors="replace").rstrip()

    def count_line(self, size: int) -> None:
        """Counts a line that holds no cells against the limits."""
        self._size_besides_cells += size
        self._lines_besides_cells += 1
        check_comments(self._size_besides_cells, self._lines_besides_cells)

    def lines(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """The offset and text of each line that is not blank, in a part that holds no cells."""
        while (start := self.skip_blanks(start)) < end:
            yield start, self.take_line(start)
            start = self.line_end(start)

    def line_number(self, offset: int) -> int:
        return self.text.count(b"\n", 0, offset) + 1

    def error(self, offset: int, cause: str, hint: str) -> FormatError:
        return FormatError(f"line {self.line_number(offset)}: {cause}", hint)

    def quote(self, offset: int) -> str:
        return excerpt(
            self.text[offset : min(self.line_end(offset), offset + 100)].decode(errors="replace"), 20
        )

    @contextmanager
    def naming_line(
        self, offset: Callable[[], int], lines_after: Callable[[], int] = lambda: 0
    ) -> Iterator[None]:
        """Puts a line number before errors that are raised by code which knows nothing of lines."""
        try:
            yield
        except LifestoreError as error:
            kind = type(error) if isinstance(error, LimitError | RuleError) else FormatError
            line = self.line_number(offset()) + lines_after()
            raise kind(f"line {line}: {error.message}", error.hint) from None

    def add_comment(self, line: str) -> None:
        """Keeps a line as a comment, without the `#C`, `#N`, `#` or `!` that marks it as one."""
        self._comments.append(harmless(re.sub(r"^(?:#[CcDNO](?=\s|$)|#|!) ?", "", line)))

    def add_rule_or_comment(self, offset: int, line: str) -> None:
        """Any format may name its rule on a line of its own: `#R 23/36`, `#r 23/36` or `Rule: 23/36`."""
        if rule := _RULE_LINE.match(line):
            self.set_rule(offset, rule[1])
        else:
            self.add_comment(line)

    def number(self, offset: int, text: str) -> int:
        with self.naming_line(lambda: offset):
            return parse_number(text)

    def set_generation(self, offset: int, text: str) -> None:
        self.generation = self.number(offset, text)
        if self.generation < 0:
            raise self.error(offset, "the generation is negative", "generations count up from 0")

    def set_rule(self, offset: int, name: str) -> None:
        self._rule_lines += 1
        if self._rule_lines > MAX_RULE_LINES:
            raise LimitError(
                f"it names a rule more than the limit of {MAX_RULE_LINES:,} times", "name it once"
            )
        name = name.strip(" \t\"'")
        plain_name = _HISTORY.sub("", name)
        self.is_history |= plain_name != name
        if self._chosen_rule or not name:
            return
        if (section := self._own_rules.get(name.lower())) is not None:
            raise RuleError(
                f"line {self.line_number(section)}: the file defines {excerpt(name, 100)} "
                "in a @RULE section, and rule tables are not supported",
                "--rule reads the cells under another rule",
            )
        with self.naming_line(lambda: offset):
            try:
                rule = Rule.parse(plain_name)
            except RuleError as error:
                message = error.message.replace(excerpt(plain_name, 100), excerpt(name, 100))
                raise RuleError(message, f"{error.hint}; --rule reads the cells under another rule") from None
        if self._stated_rule not in (None, rule):
            raise self.error(
                offset, f"it names two rules, {self._stated_rule} and {rule}", "choose with --rule"
            )
        self._stated_rule = rule

    @cached_property
    def _own_rules(self) -> dict[str, int]:
        """Where the file defines each rule of its own, by the rule's name in lower case."""
        sections: dict[str, int] = {}
        offset = self.text.find(b"@")
        for _ in range(MAX_COMMENT_LINES):
            if offset < 0:
                break
            if (section := _RULE_SECTION.match(self.text, offset)) and self.starts_line(offset):
                sections.setdefault(section[1].decode(errors="replace").lower(), offset)
            offset = self.text.find(b"@", self.line_end(offset))
        return sections

    @property
    def rule(self) -> Rule:
        return self._chosen_rule or self._stated_rule or LIFE

    def meet_state(self, offset: int, state: int) -> None:
        """Accepts a state that the rule lacks only as one of LifeHistory's marks."""
        if self.rule.states > 2:
            with self.naming_line(lambda: offset):
                check_state(state, self.rule)
            return
        if self.is_history and state == _BOUNDARY_STATE:
            raise self.error(
                offset,
                "LifeHistory's state 6 changes the evolution, so it cannot be dropped",
                "remove the boundary cells",
            )
        if not self.is_history or state > _BOUNDARY_STATE:
            raise self.error(
                offset, f"a cell has state {state}", "patterns of more than two states are not supported"
            )
        self.doubt("its LifeHistory marks were dropped, and only the live cells were kept")

    def doubt(self, warning: str) -> None:
        if warning not in self.doubts:
            self.doubts.append(warning)

    def document(self, planes: Planes) -> Document:
        rule = self.rule
        check_extent(planes[0])
        if not self._chosen_rule and self._own_rules:
            self.doubt(f"its @RULE section is not the rule that it names, so it runs under {rule}")
        return Document(
            root_of(planes, rule.states), rule, self.generation, "\n".join(self._comments).strip("\n")
        )
