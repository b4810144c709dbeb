import re
import tomllib
from functools import cache

import pytest

import kspec_sym as ks
from derivations import audit
from derivations.complex_kernels import PAPER

run = cache(audit.run)
CLAIMS = tomllib.loads(PAPER.claims.read_text("utf-8"))["claim"]


@pytest.mark.parametrize("paper", audit.papers())
def test_the_audit_page_is_what_the_derivations_give_today(paper):
    assert not audit.stale_files(run(paper)), "run: python -m derivations"


def test_an_edited_page_is_stale(tmp_path, monkeypatch):
    page = audit.run("complex_kernels", "rbf")
    monkeypatch.setattr(audit, "DOCS", tmp_path)
    markdown, _ = audit.write(page)
    assert audit.stale_files(page) == []
    markdown.write_text(markdown.read_text("utf-8").replace("Proved", "Refuted", 1), "utf-8")
    assert audit.stale_files(page) == [markdown]


@pytest.mark.parametrize("path", sorted(audit.DOCS.glob("audit-*.tex")), ids=lambda path: path.stem)
def test_the_latex_version_compiles(path, compile_latex, tmp_path):
    (tmp_path / "figures").symlink_to(audit.DOCS / "figures", target_is_directory=True)
    assert compile_latex(path.read_text("utf-8")).exists()


def mutants(text):
    """The formula with one sign, one factor or one exponent altered, in each place in turn."""
    for match in re.finditer(r" [-+] ", text):
        yield f"{text[: match.start()]} {'+-'[match[0] == ' + ']} {text[match.end() :]}"
    for match in re.finditer(r"(?<![_{,\w])\d+", text):
        yield f"{text[: match.start()]}{int(match[0]) + 1}{text[match.end() :]}"
    rest, _, last = text.rpartition(" = ")
    yield from (
        f"{rest} = {change}" for change in (f"-({last})", f"2*({last})", f"({last})^2 + 1e-70")
    )


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim["name"])
def test_every_alteration_of_a_true_claim_is_refuted(claim):
    kernel = ks.Kernel(claim["kernel"]) if "kernel" in claim else None
    verdict = ks.verify(claim["formula"], kernel=kernel)
    if verdict.status != "proved":
        assert ks.verify(verdict.correct, kernel=kernel).status == "proved"
        return
    assert ks.verify(verdict.claim, kernel=kernel).status == "proved"
    for mutant in mutants(verdict.claim):
        assert ks.verify(mutant, kernel=kernel).status == "refuted", mutant
