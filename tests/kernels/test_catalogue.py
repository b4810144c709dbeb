"""`kspec kernels` and the page that it writes."""

from pathlib import Path

import kspec_sym as ks
from kspec_sym.kernels import catalogue_page
from kspec_sym.notation import CATALOGUE, assume_positive

PAGE = Path(__file__).parents[2] / "docs/catalogue.md"


def test_the_page_is_current():
    fix = "run: kspec kernels --markdown --output docs/catalogue.md"
    assert PAGE.read_text(encoding="utf-8") == catalogue_page(), fix


def test_the_page_compiles(compile_latex):
    blocks = [block.partition("```")[0] for block in catalogue_page().split("```math")[1:]]
    assert compile_latex("\n".join(rf"\[{block}\]" for block in blocks)).exists()


def test_the_command_lists_every_name(kspec):
    assert [line.partition("(")[0] for line in kspec("kernels").out.splitlines()] == list(CATALOGUE)


def test_printed_coefficients_read_back(kspec):
    for record in kspec("kernels", "--json").json["kernels"]:
        printed, derived = (
            assume_positive(ks.parse(record["omega"])),
            ks.Kernel(record["call"]).omega,
        )
        point = {
            symbol: 1 + len(symbol.name) + (symbol.name == "b") for symbol in derived.free_symbols
        }
        assert ks.evaluate(printed.subs(point)) == ks.evaluate(derived.subs(point)), record["name"]
