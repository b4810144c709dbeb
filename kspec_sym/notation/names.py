"""One spelling for each name: λ, \\lambda and lambda are the same parameter."""

import re
import unicodedata

_LETTERS = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
}
GREEK_LETTERS = {
    letter: name.lower() if letter.islower() else name.title() for letter, name in _LETTERS.items()
}
# The names that LaTeX writes as a backslash and the name.
LETTER_COMMANDS = frozenset(GREEK_LETTERS.values()) | {
    "varepsilon", "vartheta", "varphi", "varrho", "varsigma", "ell",
}  # fmt: skip
ACCENTS = {"\u0303": "tilde", "\u0302": "hat"}

_LETTER = rf"(?:\\[A-Za-z]+|[A-Za-z{''.join(GREEK_LETTERS)}])"
_FONT = (
    r"\\(?:math(?:rm|it|sf|bf|frak)|text(?:rm|it)?|operatorname\*?|boldsymbol|bm|rm)(?![A-Za-z])"
)
_WORD = r"[A-Za-z](?:[A-Za-z0-9]|\\?_(?=[A-Za-z0-9]))*"
STEM = re.compile(
    rf"\\(?:wide)?(?P<accent>tilde|hat)\s*(?:\{{\s*(?P<under>{_LETTER})\s*\}}|(?P<by>{_LETTER}))"
    rf"|(?P<font>{_FONT})\s*(?:\{{\s*(?P<styled>{_WORD}|{_LETTER})\s*\}}|(?P<short>{_LETTER}))"
    rf"|\{{\\rm\s+(?P<roman>{_WORD})\s*\}}"
    rf"|(?:(?:np|numpy|sp|sympy|math)\.)?(?P<word>[A-Za-z][A-Za-z0-9]*)"
    rf"|(?P<letter>{_LETTER})"
)
_BRACED = r"\s*_\s*\{(?P<braced>(?:[^{}]|\{[^{}]*\})*)\}|(?P<low>[₀-₉]+)"
_TEXT_SUBSCRIPT = re.compile(rf"{_BRACED}|_(?P<plain>[A-Za-z0-9]+|{_LETTER})")
# TeX lowers one character, so c_0x is a product. Nobody means that by a_10 or \lambda_max.
_LATEX_SUBSCRIPT = re.compile(
    rf"{_BRACED}|\s*_\s*(?P<plain>[0-9]+|[A-Za-z]{{3,}}|{_FONT}\s*\{{\w+\}}|{_LETTER})"
)
_INDEX = re.compile(r"[A-Za-z0-9]+(?:[,_][A-Za-z0-9]+)*")


def stem_name(match: re.Match[str]) -> str:
    """The name that a match of `STEM` spells, such as alpha_tilde."""
    stem = next(
        filter(None, match.group("under", "by", "styled", "short", "roman", "word", "letter"))
    )
    stem = GREEK_LETTERS.get(stem, stem).replace("\\", "")
    stem = "lambda" if stem == "lamda" else stem  # SymPy's way round the Python keyword
    return f"{stem}_{match['accent']}" if match["accent"] else stem


def read_suffixes(text: str, position: int, latex: bool) -> tuple[str, int]:
    """The accents and subscripts from `position` on, as a name's ending, and where they stop."""
    suffix = ""
    while True:
        if text[position : position + 1] in ACCENTS:
            suffix, position = f"{suffix}_{ACCENTS[text[position]]}", position + 1
            continue
        match = (_LATEX_SUBSCRIPT if latex else _TEXT_SUBSCRIPT).match(text, position)
        if not match:
            return suffix, position
        index = unicodedata.normalize(
            "NFKC", match["braced"] or match["low"] or match["plain"] or ""
        )
        index = re.sub(rf"{_FONT}|\\[,;!]|[\\{{}}\s]", "", index)
        index = "".join(GREEK_LETTERS.get(letter, letter) for letter in index)
        if not _INDEX.fullmatch(index):
            return suffix, position
        suffix += f"_{{{index}}}" if "," in index else f"_{index}"
        position = match.end()


def plain_letters(text: str) -> str:
    """Turn the styled letters of a PDF, such as 𝑥 and µ, into plain ones, keeping the columns."""
    return text if text.isascii() else "".join(map(_plain_letter, text))


def _plain_letter(character: str) -> str:
    styled = unicodedata.decomposition(character).startswith(("<font>", "<wide>", "<compat>"))
    plain = unicodedata.normalize("NFKC", character)
    keep = character in "ℜℑ𝔼𝟙" or len(plain) != 1 or not (styled or character == "\u2126")
    return character if keep else plain


def canonical_name(spelling: object) -> str:
    """The name that a symbol or a key such as "λ" stands for. Any other text is kept as it is."""
    typed = str(getattr(spelling, "name", spelling))
    text = plain_letters(typed).strip().strip("$")
    match = STEM.match(text)
    if not match:
        return typed
    suffix, end = read_suffixes(text, match.end(), latex=False)
    return stem_name(match) + suffix if end == len(text) else typed
