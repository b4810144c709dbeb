"""Kernels: their coefficients, their laws and their outliers."""

from .kernel import Kernel
from .source import kernel_of, renamings

__all__ = ["Kernel", "kernel_of", "renamings"]
