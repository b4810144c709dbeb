"""The errors that kspec_sym raises."""


class KspecError(Exception):
    """Base of every error that kspec_sym raises on purpose."""


class InputError(KspecError, ValueError):
    """The input is malformed, or asks for something that isn't defined."""


class ParseError(InputError):
    """A formula can't be read, or has two common readings."""


class LimitError(InputError):
    """The input is past one of the stated limits."""


class PrecisionError(KspecError, ArithmeticError):
    """The digits asked for can't be reached."""


class UndecidedError(KspecError):
    """The answer turns on an equality or a sign that can be neither proved nor refuted."""
