"""Users' words in a report stay words."""

import re
import unicodedata

from .names import GREEK_LETTERS

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in GREEK_LETTERS.items()},
    **{
        sign: rf"\ensuremath{{{command}}}"
        for sign, command in {
            "\\": r"\backslash", "<": "<", ">": ">", "|": "|", "~": r"\sim", "−": "-",
            "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "×": r"\times", "·": r"\cdot",
            "√": r"\surd", "∞": r"\infty", "±": r"\pm", "→": r"\to", "⊞": r"\boxplus",
            "′": "'", "″": "''", "‖": r"\|", "ℝ": r"\mathbb{R}", "ℂ": r"\mathbb{C}",
            "½": r"\frac12", "⁺": "^+", "⁻": "^-", "𝓛": r"\mathcal{L}",
            **{raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
            **{lowered: f"_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        }.items()
    },
    **{"$": r"\ensuremath{\$}", "^": r"\^{}", "[": "{[}", "]": "{]}", "`": r"\`{}", '"': "''"},
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "æ": r"\ae{}"},
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escape_latex(text: str) -> str:
    r"""One line of text for plain pdflatex. A character that it lacks shows as its code point.

    >>> print(escape_latex(r"50% of a_1 \input"))
    50\% of a\_1 \ensuremath{\backslash}input
    """
    pieces: list[str] = []
    for character in unicodedata.normalize("NFD", re.sub(r"\s+", " ", text)):
        if character in _ACCENTS and pieces:
            pieces[-1] = f"\\{_ACCENTS[character]}{{{pieces[-1]}}}"
        elif character in _LATEX:
            pieces.append(_LATEX[character])
        else:
            plain = character.isascii() and character.isprintable()
            pieces.append(character if plain else f"(U+{ord(character):04X})")
    return "".join(pieces)


def escape_markdown(text: str) -> str:
    r"""One line of text that is safe in a Markdown paragraph, heading or table cell.

    >>> print(escape_markdown("a_1 | <b>"))
    a\_1 \| \<b\>
    """
    return re.sub(r"[\\`*_\[\]<>|$&~#]", r"\\\g<0>", re.sub(r"\s+", " ", text))
