"""Tiomoko Ali, Kammoun and Couillet: inner product kernel spectral clustering."""

from ..page import Paper

PAPER = Paper(
    name="audit-clustering",
    title="Audit: inner product kernel spectral clustering",
    introduction=(
        "This page checks the formulas of H. Tiomoko Ali, A. Kammoun and R. Couillet, “Random "
        "matrix asymptotics of inner product kernel spectral clustering” (ICASSP 2018). Its three "
        "theorems pass every check here. Three statements around them need a correction, and two "
        "figures are described in two ways.\n\n"
        "We worked from text extracted from the PDF, so each formula is given as we read it, and "
        "we have not seen the figures. Where the extraction may be at fault, we say so. We check "
        "formulas, and not the proofs of convergence.\n\n"
        "A verdict of proved or refuted is exact. Computed marks an exact calculation, simulated a "
        "seeded random matrix, and remark a reading that no computation settles. Throughout, "
        r"$\gamma = n/p = 1/c_0$ and $\kappa = f''(0)/(2f'(0))$. The scripts in "
        "derivations/clustering write this page, with the command “python -m derivations”."
    ),
    scripts=("laplacian", "taylor", "isolated", "special_case", "eigenvector", "figures"),
)
