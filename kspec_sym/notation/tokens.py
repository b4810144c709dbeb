"""Typed text and pasted LaTeX, cut into the same tokens."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from lark import Token

from . import names
from .functions import function_name
from .source import Source

_SIZE = r"\\(?:left|right|[bB]igg?[lrm]?)(?![A-Za-z])"
_SIZED = rf"(?:{_SIZE}\s*)?"
_BAR = r"(?:\\[lr]?[vV]ert\b|\\mid\b|\\\||[|‖∣∥])"
_ENVIRONMENT = r"(?:equation|align|aligned|split|gather|multline|displaymath|eqnarray)\*?"
_SPACE = (
    r"[\s\u200b\u2061\u2062\ufeff]+|\$|\\[,;:! \n\[\]()]|\\(?:left|right)\."
    r"|\\(?:q?quad|(?:display|text)style|nonumber|notag)\b"
    rf"|\\(?:label|tag|hspace)\*?\{{[^{{}}]*\}}|\\(?:begin|end)\{{{_ENVIRONMENT}\}}"
)
_STAR = r"(?:[*∗]|\\ast\b|\\star\b|\\dagger\b)"


def _words(words: str) -> str:
    return rf"\\(?:text|textrm|mbox|mathrm)\s*\{{\s*(?:{words})[\s,.]*\}}|(?:{words})\b"


def _commands(commands: str) -> str:
    return rf"\\(?:{commands})(?![A-Za-z])"


# Type, value and pattern, tried in this order. A value of None keeps the text.
_SPELLINGS: list[tuple[str, str | None, str]] = [
    ("CASES", None, rf"\\begin\{{d?cases\*?\}}|{_SIZED}\\\{{\s*\\begin\{{array\}}\{{[lcr ]*\}}"),
    ("END", None, r"\\end\{(?:d?cases\*?|array)\}"),
    ("NEXT", None, r"\\\\(?:\[[\d.]+[a-z]{2}\])?"),
    ("SPACE", None, _SPACE),
    ("FUNCTION", "indicator", r"(?:\\math(?:bb|bf|ds|bbm)\s*(?:\{[1I]\}|1)|𝟙)_?|1_(?=\{)"),
    ("FUNCTION", "E", rf"\\mathbb\s*(?:\{{E\}}|E)|𝔼|(?:E|\\\w+\{{E\}})(?=\s*{_SIZED}\[)"),
    ("HYPER", None, r"\{\}_\{?(?P<upper>\d)\}?\s*F_(?:\{(?P<lower>\d)\}|(?P<low>\d))"),
    ("NUMBER", None, r"(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?"),
    ("POSTFIX", "relu", r"_\+|_\{\s*\+\s*\}"),
    ("POSTFIX", "relu", r"(?<=[)\]xy])\^(?:\+(?![0-9.])|\{\s*\+\s*\})"),
    ("NAME", "I", r"\\imath\b"),
    ("NAME", "I", r"(?<=[0-9.])j\b"),  # Python's 2j
    ("SPACE", None, r"S(?=\([0-9]+\))"),  # SymPy's S(1)/2
    ("ELLIPSIS", None, r"\.\.\.|…|" + _commands("l?dots")),
    ("POSTFIX", "conjugate", rf"\^\s*(?:{_STAR}|\{{\s*{_STAR}\s*\}})|[\u0304\u0305]"),
    ("RAISE", "^", r"\^|\*\*|ˆ"),
    ("SUPERSCRIPT", None, r"[⁺⁻]?[⁰¹²³⁴-⁹]+"),
    ("VULGAR", None, r"[¼-¾⅐-⅞]"),
    ("RELATION", "<=", r"<=|[≤⩽]|" + _commands("leq?|leqslant")),
    ("RELATION", ">=", r">=|[≥⩾]|" + _commands("geq?|geqslant")),
    ("RELATION", "!=", r"!=|≠|" + _commands("neq?")),
    ("RELATION", "≈", r"~=|[≈≃]|" + _commands("approx|simeq")),
    ("RELATION", "=", r"==|:?=|[≡≜≔]|" + _commands("equiv|triangleq|coloneqq")),
    ("RELATION", "<", r"<|" + _commands("lt")),
    ("RELATION", ">", r">|" + _commands("gt")),
    ("POSTFIX", "factorial2", r"!!"),
    ("POSTFIX", "factorial", r"!"),
    ("SIGN", "+", r"\+"),
    ("SIGN", "-", r"[-−–‐‑]"),
    ("TIMES", "*", r"[*×·⋅∙∗]|" + _commands("cdot|times|ast")),
    ("TIMES", "/", rf"{_SIZED}/|[÷∕⁄]|" + _commands("div")),
    ("OPEN", "(", rf"{_SIZED}\("),
    ("CLOSE", "(", rf"{_SIZED}\)"),
    ("OPEN", "[", rf"{_SIZED}\["),
    ("CLOSE", "[", rf"{_SIZED}\]"),
    ("OPEN", "\\{", rf"{_SIZED}\\\{{"),
    ("CLOSE", "\\{", rf"{_SIZED}\\\}}"),
    ("OPEN", "{", r"\{(?!\\rm\s+\w+\s*\})"),
    ("CLOSE", "{", r"\}"),
    ("LEFT", "floor", rf"{_SIZED}(?:\\lfloor|⌊)"),
    ("RIGHT", "floor", rf"{_SIZED}(?:\\rfloor|⌋)"),
    ("LEFT", "ceiling", rf"{_SIZED}(?:\\lceil|⌈)"),
    ("RIGHT", "ceiling", rf"{_SIZED}(?:\\rceil|⌉)"),
    ("LEFT", "abs", rf"\\(?:left|[bB]igg?l)\s*{_BAR}|{_SIZED}\\l[vV]ert"),
    ("RIGHT", "abs", rf"\\(?:right|[bB]igg?r)\s*{_BAR}|{_SIZED}\\r[vV]ert"),
    ("BAR", "abs", _SIZED + _BAR),
    ("FRACTION", "/", _commands("[dtc]?frac|nicefrac")),
    ("FRACTION", "binomial", _commands("[dt]?binom")),
    ("ROOT", None, r"\\sqrt(?=\s*\[)"),
    ("PREFIX", "sqrt", r"√|" + _commands("sqrt")),
    ("PREFIX", "conjugate", _commands("bar|overline")),
    ("FUNCTION", "re", "ℜ"),
    ("FUNCTION", "im", "ℑ"),
    ("NAME", "oo", r"∞|" + _commands("infty")),
    ("COMMA", None, r"[,;]"),
    ("STOP", None, r"\."),
    ("AMPERSAND", None, r"&&?"),
    ("TILDE", None, r"~"),
    ("AND", None, r"∧|" + _commands("wedge|land") + "|" + _words("and")),
    ("OR", None, r"∨|" + _commands("vee|lor") + "|" + _words("or")),
    ("NOT", None, r"¬|" + _commands("neg|lnot") + "|" + _words("not")),
    ("IF", None, _words("if|for|when")),
    ("ELSE", None, _words("else|otherwise|elsewhere")),
]
_SPELLING = re.compile("|".join(f"(?P<t{n}>{row[2]})" for n, row in enumerate(_SPELLINGS)))
_LOOKS_LIKE_LATEX = re.compile(r"[\\$]|[_^]\{")
_BRACKET_AHEAD = re.compile(rf"(?:\s|\\[,!])*(?:\^\{{?\d+\}}?)?\{{?{_SIZED}(?:[(\[]|\\\{{)")
# What is left of \frac, \alpha or \tanh when Python or TOML reads the backslash as an escape.
_LOST_BACKSLASH = re.compile(
    r"[\a\b\f\v]|\t(?:anh?|au|heta|ilde|imes|ext|frac)\b|\r(?:ight|ho|vert|floor)\b|\n(?:u|eq)\b"
)
_GLUED = re.compile(
    r"(?P<function>sqrt|exp|ln|log|abs|sign|sgn|erf|(?:sin|cos|tan)h?)(?P<argument>[xyz]|[0-9]+)\b"
    r"|[xyzi]+e(?=\^[^{]|\*\*)"
)
_WORDS = names.LETTER_COMMANDS | {"oo", "inf", "nan", "mean", "True", "False", "EulerGamma"}


def scan(source: Source, functions: Collection[str]) -> list[Token]:
    """The tokens of a formula. `functions` are names that the caller defines, such as moment."""
    if lost := _LOST_BACKSLASH.search(source.text):
        raise source.error(
            lost.start(),
            "a backslash was read as an escape; put LaTeX in r\"...\" in Python, '...' in TOML",
        )
    return list(_Scanner(source, functions).tokens())


def token(kind: str, value: str, start: int, end: int) -> Token:
    return Token(kind, value, start_pos=start, end_pos=end)


class _Scanner:
    def __init__(self, source: Source, functions: Collection[str]) -> None:
        self.source = source
        self.functions = functions
        self.text = names.plain_letters(source.text)
        self.latex = bool(_LOOKS_LIKE_LATEX.search(self.text))
        self.position = 0

    def tokens(self) -> Iterator[Token]:
        while self.position < len(self.text):
            if match := _SPELLING.match(self.text, self.position):
                self.position = match.end()
                yield from self._sign(match)
            elif match := names.STEM.match(self.text, self.position):
                yield from self._name(match)
            else:
                raise self.source.error(self.position, self._stray(self.text[self.position]))

    def _sign(self, match: re.Match[str]) -> Iterator[Token]:
        kind, value, _ = _SPELLINGS[int(str(match.lastgroup)[1:])]
        plain = unicodedata.normalize("NFKC", match[0]).replace("−", "-")
        if kind == "SPACE" or (kind == "TILDE" and self.latex):
            return
        if kind == "SUPERSCRIPT":
            sign = [("SIGN", "-")] if plain[0] == "-" else []
            parts = [
                ("RAISE", "^"),
                ("OPEN", "{"),
                *sign,
                ("NUMBER", plain.lstrip("+-")),
                ("CLOSE", "{"),
            ]
        elif kind == "VULGAR":
            parts = [("FRACTION", "/"), ("NUMBER", plain[0]), ("NUMBER", plain[2:])]
        elif kind == "HYPER":
            parts = [("FUNCTION", f"{match['upper']}F{match['lower'] or match['low']}")]
        else:
            parts = [("NOT" if kind == "TILDE" else kind, value or plain)]
        yield from (token(*part, *match.span()) for part in parts)

    def _name(self, match: re.Match[str]) -> Iterator[Token]:
        start, stem = match.start(), names.stem_name(match)
        suffix, self.position = names.read_suffixes(self.text, match.end(), self.latex)
        name, font = stem + suffix, match["font"] or ""
        if match[0] in ("np.sinc", "numpy.sinc"):
            raise self.source.ambiguity(start, match[0], "sinc(pi*t) as in NumPy", "sinc(t)")
        if function := self._function(name, match):
            yield token("FUNCTION", function, start, self.position)
        elif font.startswith(r"\operatorname") or self._is_unknown_command(match):
            yield token("FUNCTION", name, start, self.position)  # the reader suggests a known one
        elif match["word"] and self._is_product(stem, suffix, start):
            for offset, letter in enumerate(stem[:-1]):
                yield token("NAME", letter, start + offset, start + offset + 1)
            self.position = match.end() - 1
        else:
            yield token("NAME", name, start, self.position)

    def _function(self, name: str, match: re.Match[str]) -> str | None:
        if match["font"] == r"\mathit":
            return None
        bracketed = bool(_BRACKET_AHEAD.match(self.text, self.position))
        if name in self.functions:
            return name if bracketed else None
        if name == "zeta":  # the letter is far more common than the function
            spelt_out = match["font"] or (
                match["word"] and self.text.startswith("(", self.position)
            )
            return name if spelt_out else None
        return function_name(name, bracketed)

    @staticmethod
    def _is_unknown_command(match: re.Match[str]) -> bool:
        letter = next(filter(None, match.group("under", "by", "styled", "short", "letter")), "")
        return letter.startswith("\\") and letter[1:] not in names.LETTER_COMMANDS

    def _is_product(self, word: str, suffix: str, start: int) -> bool:
        """Whether a run of letters is a product, as iy always is and ax is in LaTeX."""
        if glued := _GLUED.match(self.text, start):
            apart = (
                f"{glued['function']}({glued['argument']})" if glued["function"] else " ".join(word)
            )
            raise self.source.ambiguity(start, word, apart, "another name for the parameter")
        if len(word) == 1 or word in _WORDS or not word.isalpha():
            return False
        others = [letter for letter in word if letter not in "xyzi"]
        if not self.latex:
            return not others and not suffix
        if len(word) == 2 or len(others) <= 1:
            return True
        if set(word) & set("xyz") and not _BRACKET_AHEAD.match(self.text, self.position):
            raise self.source.ambiguity(start, word, " ".join(word), rf"\mathit{{{word}}}")
        return False

    @staticmethod
    def _stray(character: str) -> str:
        if character in "'′":
            return "primes aren't read; write the derivative out, or give it a name"
        if character == "_":
            return "a subscript belongs on a name, and holds only letters, digits and commas"
        return (
            f"{character!r} ({unicodedata.name(character, 'no name').lower()}) has no meaning here"
        )
