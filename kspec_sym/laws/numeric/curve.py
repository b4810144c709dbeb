"""The polynomial L(m, z) of a law, in ball arithmetic."""

from functools import reduce

from flint import acb, acb_poly, acb_series, arb

from ...algebra.rings import Terms
from ...precision import enclose_real, isolate, polish, series_length


class Curve:
    """Each method needs the working precision to be its `bits`."""

    def __init__(self, polynomial: Terms) -> None:
        self.polynomial = polynomial
        self.degrees = [max(powers) for powers in zip(*polynomial, strict=True)]
        self._rows: dict[int, list[acb_poly]] = {}

    def rows(self, bits: int) -> list[acb_poly]:
        """The coefficient of each power of m, as a polynomial in z."""
        if bits not in self._rows:
            table = [[arb(0)] * (self.degrees[1] + 1) for _ in range(self.degrees[0] + 1)]
            for (i, j), c in self.polynomial.items():
                table[i][j] = enclose_real(c, bits)
            self._rows[bits] = [acb_poly(row) for row in table]
        return self._rows[bits]

    def at(self, z: acb, bits: int) -> acb_poly:
        return acb_poly([row(z) for row in self.rows(bits)])

    def around(self, centre: acb, scale: arb, bits: int) -> list[acb_poly]:
        """`rows` in the variable (z - centre)/scale."""
        line = acb_poly([centre, scale])
        return [row(line) for row in self.rows(bits)]

    def series(self, root: acb, centre: acb, scale: arb, terms: int, bits: int) -> acb_poly:
        """The Taylor coefficients of the branch through a simple root."""
        return _extend(self.around(centre, scale, bits), [root], terms)

    def fold_series(self, edge: arb, reach: arb, terms: int, bits: int) -> acb_poly | None:
        """m at z = edge + reach s^2 in powers of s, if just two branches meet at that edge.

        Of the two, this is the one with Im m > 0 for small s > 0.
        """
        fibre = self.at(acb(edge), bits)
        slope = fibre.derivative()
        if fibre[self.degrees[0]].contains(0):
            return None
        turning = (polish(slope, root.mid(), bits) for root in isolate(slope, bits) or ())
        double = [root for root in turning if root is None or fibre(root).contains(0)]
        if len(double) != 1 or double[0] is None:
            return None
        rows = [row(acb_poly([edge, 0, reach])) for row in self.rows(bits)]
        root = acb(double[0].real)
        square = (2 * acb_poly([row[2] for row in rows])(root) / slope.derivative()(root)).real
        return _extend(rows, [root, acb(0, square.sqrt())], terms) if square > 0 else None

    def bound(self, centre: acb, radius: arb, clear: arb, bits: int) -> arb:
        """Fujiwara's bound on all roots over a disc, if none is infinite within `clear` of it."""
        *rows, lead = self.around(centre, radius, bits)
        least = abs(lead[0]) * (1 - radius / clear) ** lead.degree()
        ratios = (sum(map(abs, row.coeffs()), arb(0)) / least for row in reversed(rows))
        roots = (ratio.upper().root(k) for k, ratio in enumerate(ratios, 1))
        return (2 * reduce(arb.max, roots)).upper()


def _extend(rows: list[acb_poly], known: list[acb], terms: int) -> acb_poly:
    """Newton's method on series. Two terms are given where the slope's own first term is zero."""
    coefficients, flat = [row.coeffs() for row in reversed(rows)], len(known) - 1
    lengths = [terms]
    while lengths[-1] > 2 + flat:
        lengths.append((lengths[-1] + flat + 1) // 2)
    with series_length(terms + flat):
        for length in reversed(lengths):
            new = length - len(known)
            long, short = length + flat, new + flat
            branch, start = acb_series(known, prec=long), acb_series(known, prec=short)
            value, slope = acb_series(coefficients[0], prec=long), acb_series([], prec=short)
            for row in coefficients[1:]:
                slope = slope * start + value
                value = value * branch + acb_series(row, prec=long)
            # The lower terms are zero, so leave out their rounding errors.
            residual, divisor = value.coeffs()[len(known) + flat :], slope.coeffs()[flat:]
            if not divisor or divisor[0].contains(0):
                return acb_poly([acb("nan")])
            steps = (-acb_series(residual, prec=new) / acb_series(divisor, prec=new)).coeffs()
            known = known + steps + [acb(0)] * (new - len(steps))
    return acb_poly(known)
