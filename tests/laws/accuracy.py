"""Comparisons at more digits than the values under test."""

import mpmath

MP = mpmath.MPContext()
MP.dps = 130


def assert_digits(value, expected, digits):
    """Each part is right to `digits`, and zero only if it should be."""
    value, expected = MP.mpmathify(value), MP.mpmathify(expected)
    for got, wanted in ((value.real, expected.real), (value.imag, expected.imag)):
        assert abs(got - wanted) <= abs(wanted) * MP.mpf(10) ** -digits, (value, expected)
