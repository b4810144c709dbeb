"""Kernels: their coefficients, their laws and their outliers."""

from .catalogue import catalogue_page, coefficients_of
from .kernel import Kernel
from .source import kernel_of, renamings

__all__ = ["Kernel", "catalogue_page", "coefficients_of", "kernel_of", "renamings"]
