"""Mestre, Pereira and Gregoratti: kernel matrices of complex observations."""

from pathlib import Path

from ..page import Paper

PAPER = Paper(
    name="audit-complex-kernels",
    title="Audit: kernel matrices of complex observations",
    introduction=(
        "This page checks the formulas of X. Mestre, R. Pereira and D. Gregoratti, “Asymptotic "
        "spectral behavior of kernel matrices in complex valued observations”. The paper's main "
        "result, equation (7), passes every check here, and kspec_sym is built on it. A few "
        "formulas and remarks around it need a correction, and none of those touches the theorem's "
        "equation.\n\n"
        "We worked from text extracted from the PDF, so each formula is given as we read it. Where "
        "the extraction may be at fault, we say so. We check formulas, and not the proof of "
        "convergence.\n\n"
        "A verdict of proved or refuted is exact. Computed marks an exact calculation, simulated a "
        "seeded random matrix, and remark a reading that no computation settles. Throughout, "
        r"$\gamma = n/p$. The scripts in derivations/complex_kernels write this page, with the "
        "command “python -m derivations”."
    ),
    scripts=(
        "hermite_basis",
        "quartic",
        "coefficients",
        "real_cubic",
        "rbf",
        "sign",
        "quadratic",
        "outlier",
        "figure_1",
    ),
    claims=Path(__file__).with_name("claims.toml"),
)
