"""The polynomial L(m, z) of a law, in ball arithmetic."""

from flint import acb, acb_poly, acb_series, arb

from ...algebra.rings import Terms
from ...precision import enclose_real, series_length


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
        """The Taylor coefficients of the branch through a simple root, by Newton's method."""
        rows = [row.coeffs() for row in self.around(centre, scale, bits)]
        known, lengths = [root], [terms]
        while lengths[-1] > 2:
            lengths.append((lengths[-1] + 1) // 2)
        with series_length(terms):
            for length in reversed(lengths):
                new = length - len(known)
                branch, short = acb_series(known, prec=length), acb_series(known, prec=new)
                value, slope = acb_series(rows[-1], prec=length), acb_series([], prec=new)
                for row in reversed(rows[:-1]):
                    slope = slope * short + value
                    value = value * branch + acb_series(row, prec=length)
                if not slope.coeffs() or slope.coeffs()[0].contains(0):
                    return acb_poly([acb("nan")])
                # The lower terms of the residual are zero, so leave out their rounding errors.
                steps = (-acb_series(value.coeffs()[len(known) :], prec=new) / slope).coeffs()
                known += steps + [acb(0)] * (new - len(steps))
        return acb_poly(known)

    def bound(self, centre: acb, radius: arb, clear: arb, bits: int) -> arb:
        """Fujiwara's bound on all roots over a disc, if none is infinite within `clear` of it."""
        *rows, lead = self.around(centre, radius, bits)
        least = abs(lead[0]) * (1 - radius / clear) ** lead.degree()
        ratios = (sum(map(abs, row.coeffs()), arb(0)) / least for row in reversed(rows))
        return 2 * max(ratio.upper().root(k).upper() for k, ratio in enumerate(ratios, 1))
