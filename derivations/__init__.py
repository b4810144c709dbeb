"""Derivations of two papers' results, which write the audit pages in docs/."""
