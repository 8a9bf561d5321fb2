"""Tables and figures for a paper, made from real sweeps."""

import csv
import re
import subprocess
from contextlib import closing

import pytest
from typer.testing import CliRunner

from conjugant.errors import InvalidInput
from conjugant.reports.formats import TextTable, write_table
from conjugant.spec.built_in import BUILT_IN
from conjugant_service.cli import app
from tests.support.programs import require
from tests.support.service import Service

SIDES = {"a": "optimizer=scg", "b": "optimizer=levenberg_marquardt"}
LONG = "a_method_of_my_own_with_warm_restarts_and_a_name_to_match"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('papers') / 'conjugant.db'}"


@pytest.fixture(scope="module")
def sweep(database):
    """Ten tuned methods, on problems of three metrics."""
    spec = {"dataset": ["parity", "iris", "noisy_signal"], "loss": "least_squares", "hidden": 3}
    spec |= {"optimizer": list(BUILT_IN.families["optimizer"]), "max_epochs": 12, "seeds": 3}
    with closing(Service(database)) as service:
        yield service.client.sweep(service.finish(**spec, tune={"trials": 2, "seeds": 1})["id"])


def compiled(folder, body):
    """The text of the PDF. Anything that sticks out of the page fails."""
    document = f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}\n"
    (folder / "paper.tex").write_text(document, "utf-8")
    command = [require("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert re.findall("Overfull.*", (folder / "paper.log").read_text("latin-1")) == []
    return subprocess.check_output([require("pdftotext"), "paper.pdf", "-"], cwd=folder, text=True)


@pytest.mark.parametrize("what", ["summary", "comparison", "ranking", "tuning"])
def test_latex_fits_an_article_and_has_the_tuned_values(sweep, tmp_path, what):
    sweep.export(tmp_path / "table.tex", what, **SIDES if what == "comparison" else {})
    text, trials = compiled(tmp_path, "\\input{table}"), sweep.tuning(optimizer="scg")
    for value in trials[trials.won]["optimizer.lambda_1"]:
        assert f"={value:g}" in text.replace("=\n", "=")
    is_marked = "\\textbf{$\\star$" in (tmp_path / "table.tex").read_text()
    assert is_marked == (what in ("summary", "ranking"))


def test_latex_fits_long_names_and_many_rows_and_columns(tmp_path):
    names = [LONG, "W" * 70, "m&m_$100% #1 {~^\\} <|>", "★ mine", ""]
    numbers = ["★1234567 ± 1234567†", "-1.23e-05", "☆99.9% (100 diverged, 100 stalled)", "–"]
    tables = [
        TextTable(
            [*["setting"] * naming, *names, "test R²", *["p"] * 6],
            [*[False] * naming, *[True] * 12],
            [[*[names[row % 5]] * naming, *numbers * 3] for row in range(30)],
            names,
        )
        for naming in (1, 4, 8)
    ]
    text = compiled(tmp_path, "".join(write_table("latex", each) for each in tables))
    assert text.count("1234567") == 2 * 3 * 30 * 3


def test_the_command_line_plots_and_exports_a_comparison(sweep, database, tmp_path):
    def conjugant(*words):
        sides = [word for side, text in SIDES.items() for word in (f"--{side}", text)]
        done = CliRunner().invoke(app, [*map(str, words), *sides, "--database", database])
        assert done.exit_code == 0, done.exception

    figure, cells = tmp_path / "duel.svg", tmp_path / "duel.csv"
    conjugant("plot", "--kind", "comparison", "--metric", "error", "--xlim", ",700", "-o", figure)
    assert "scg (A) against levenberg_marquardt (B)" in figure.read_text()
    assert "<!-- 100 -->" in figure.read_text()
    conjugant("export", "--what", "comparison", "-o", cells)
    estimates = [float(row["estimate"]) for row in csv.DictReader(cells.read_text().splitlines())]
    assert estimates == sweep.compare(**SIDES).cells.estimate.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "comparison", "a": "optimizer=scg"}, "needs both sides"),
        ({"kind": "profiles", "metric": "error"}, "not for profiles"),
        ({"kind": "ranks", "ylim": (0, 1)}, "has names, and no numbers"),
        ({"kind": "heatmap"}, "did you mean 'heat_map'"),
    ],
)
def test_a_mistaken_plot_is_explained(sweep, tmp_path, options, message):
    with pytest.raises(InvalidInput, match=message):
        sweep.plot(tmp_path / "figure.pdf", **options)


@pytest.mark.parametrize("kind", ["trials", "sensitivity"])
def test_a_figure_of_no_tuning_is_refused(sweep, tmp_path, kind):
    with pytest.raises(InvalidInput, match="no tuned sweep matches"):
        sweep.plot(tmp_path / "blank.png", kind, dimension=999)
