"""The text of a formula, and errors that point into it."""

from dataclasses import dataclass

from ..errors import ParseError

_SHOWN = 36


@dataclass(frozen=True)
class Source:
    text: str

    def error(self, position: int, cause: str) -> ParseError:
        """An error that names the column, and shows the text round it over a caret."""
        start = max(0, position - _SHOWN)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start:][: 2 * _SHOWN])
        line = self.text.count("\n", 0, position) + 1
        column = position - self.text.rfind("\n", 0, position)
        place = f"line {line}, column {column}" if line > 1 else f"column {column}"
        return ParseError(f"{place}: {cause}\n    {excerpt}\n    {' ' * (position - start)}^")

    def ambiguity(self, position: int, typed: str, *readings: str) -> ParseError:
        return self.error(position, f"{typed} has two readings; write {' or '.join(readings)}")
