"""`kspec cluster` and its model files."""

from pathlib import Path

import numpy as np
import pytest

import kspec_sym as ks
from kspec_sym.clustering.law_text import read_law

MODELS = Path(__file__).parents[2] / "docs" / "models"
WISHART = (MODELS / "wishart.toml").read_text()


def test_json_has_floats_digits_or_exact_numbers(kspec):
    def location(*options):
        summary = kspec("cluster", str(MODELS / "wishart.toml"), "--json", *options).json
        return summary["spikes"][summary["best_spike"]]["location"]

    assert location() == pytest.approx((185 - 35 * 34**0.5) / 4, rel=1e-13)
    assert ks.verify(location("--exact"), "(185 - 35*sqrt(34))/4").status == "proved"
    assert abs(ks.evaluate(f"{location('--digits', '40')} - ({location('--exact')})")) < 1e-40


def test_the_advice_names_the_end_of_the_laplacian(kspec):
    path = str(MODELS / "equal-means.toml")
    assert "No eigenvalue is isolated" in kspec("cluster", path, "--set", "a=2").out
    assert "it lies right of the bulk" in kspec("cluster", path, "--set", "a=20").out
    # The spike is at the left end of the equivalent, but f'(0) < 0 turns the spectrum round.
    assert "it lies right of the bulk" in kspec("cluster", path, "--set", "a=-4").out
    assert "give a a value" in kspec("cluster", path).err


def test_a_simulation_with_its_picture(kspec, tmp_path, compile_latex):
    path = str(MODELS / "three-classes.toml")
    run = kspec("cluster", path, "--n", "300", "--trials", "2", "--plot", "all.png", "--json")
    assert len(run.json["simulation"]["laplacian"]["spikes"]) == 3
    assert (tmp_path / "all.png").stat().st_size > 10_000
    compile_latex(kspec("cluster", path, "--latex").out)


def test_arrays_come_from_files_beside_the_model(kspec, tmp_path):
    np.save(tmp_path / "c.npy", [np.eye(4), np.eye(4)])
    means = "means = [[2, 2, 0, 0], [0, 0, 0, 0]]"
    (tmp_path / "m.toml").write_text(
        f'kernel = "1 + x"\nsizes = [6, 6]\n{means}\ncovariances = "c.npy"'
    )
    assert kspec("cluster", "m.toml", "--json").json["spikes"][0]["location"] == pytest.approx(10.5)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WISHART.replace("\n", "\r\n"),
        WISHART.replace('model = "free"', "[model]"),
        WISHART.replace('"free"', '"FreeMixture"').replace("0.5", '"1/2"'),
        WISHART.replace("marchenko_pastur(1/2)", "ks.marchenko_pastur(ratio='0.5')"),
    ],
)
def test_other_spellings_give_the_same_model(tmp_path, text):
    (tmp_path / "m.toml").write_bytes(text.encode())
    assert repr(ks.load_model(tmp_path / "m.toml")) == repr(ks.load_model(MODELS / "wishart.toml"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gamma", "gama", "did you mean gamma"),
        ("gamma = 3", "", "needs gamma"),
        ("gamma = 3", "gamma = 1/3", "isn't valid TOML"),
        ('"free"', '"wishart"', "one of free, block, explicit"),
        ('kernel = "1 + 2x - 15x^2"', "", "give a kernel"),
        ("marchenko_pastur(1/2)", "wishart(2)", "as a law"),
        ("marchenko_pastur(1/2)", "marchenko_pastur(1/2).plot()", "as a law"),
        ("marchenko_pastur(1/2)", "marchenko_pastur(1, 2)", "can't read the law"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(kspec, tmp_path, old, new, message):
    (tmp_path / "m.toml").write_text(WISHART.replace(old, new))
    run = kspec("cluster", "m.toml")
    assert (run.status, message in run.err) == (2, True)


def test_laws_compose_in_text_as_in_python():
    text = "(2^-1 * discrete({1: 1/3, 4: 2/3}) + semicircle(1/100) + 1).sample_covariance(0.2)"
    parts = ks.discrete({"1/2": "1/3", 2: "2/3"}) + ks.semicircle("1/100") + 1
    assert read_law(text).moments(4) == parts.sample_covariance("1/5").moments(4)


def test_values_are_set_before_smoothness_is_checked(kspec):
    model, values = str(MODELS / "wishart.toml"), ["--set", "a=1", "--set", "b=3"]
    with_values = kspec("cluster", model, "--kernel", "abs(x - a + b) + 30x^2", *values, "--json")
    typed = kspec("cluster", model, "--kernel", "2 + x + 30x^2", "--json")
    assert with_values.json["spikes"] == typed.json["spikes"] != []
