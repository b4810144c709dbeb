"""`kspec derive`."""

from .options import KernelText


def command(kernel: KernelText) -> None:
    """Derive."""
    print(kernel)
