import json

import numpy as np
import plotly.graph_objects
import pytest

from conjugant.errors import InvalidInput
from conjugant.reports import figures
from conjugant.statistics import compare, mean_curves, profiles, summarize
from tests.statistics.tables import queued, runs, table

CURVE = {"epoch": np.arange(4), "error": np.array([1, 0, 1e300, np.nan])}
BUILDERS = {
    "curves": lambda runs: figures.curves_figure(mean_curves(runs, lambda ids: [CURVE] * len(ids))),
    "profiles": lambda runs: figures.profiles_figure(profiles(runs)),
    "summary": lambda runs: figures.summary_figure(summarize(runs)),
    "heat map": lambda runs: figures.heat_map_figure(summarize(runs), "dimension", "optimizer"),
    "forest": lambda runs: figures.comparison_figure(
        compare(runs, {"optimizer": "scg"}, {"dimension": 8, "optimizer": "adam"})
    ),
    "run": lambda _: figures.run_figure(CURVE),
}


def grid(optimizers=("scg", "adam"), dimensions=(8, 10), make=lambda s: runs([0, 3, 2000], s)):
    return table(*(make({"optimizer": o, "dimension": d}) for o in optimizers for d in dimensions))


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("name", BUILDERS)
def test_both_renderers_draw_awkward_and_absent_results(name, finished, tmp_path):
    figure = BUILDERS[name](grid() if finished else grid(make=lambda cell: queued(2, cell)))
    drawn = json.loads(json.dumps(figures.to_plotly(figure), allow_nan=False))
    # Plotly's own classes refuse any attribute that its schema lacks.
    plotly.graph_objects.Figure(drawn["data"], drawn["layout"])
    figures.save(figure, tmp_path / "figure.svg")
    assert figure.title in (tmp_path / "figure.svg").read_text()


def test_a_method_keeps_its_colour():
    def colours(name, optimizers):
        panels = BUILDERS[name](grid(optimizers)).panels
        return {series.name: series.colour for panel in panels for series in panel.series}

    many = colours("profiles", ("adam", "mine", "scg"))
    assert len(set(many.values())) == 3
    assert colours("summary", ("mine", "scg")).items() < many.items()
    assert colours("summary", ("scg",)).items() < many.items()


def test_many_cells_are_bounded_and_the_figure_says_so():
    figure = BUILDERS["profiles"](grid(dimensions=range(30)))
    assert len(figure.panels) == 24
    assert any("24 of 30 panels" in note for note in figure.notes)


def test_many_variants_do_not_crowd_out_a_method():
    variants = [runs([5], {"optimizer": "adam", "optimizer.rate": rate}) for rate in range(12)]
    (panel,) = BUILDERS["profiles"](table(*variants, runs([5]))).panels
    assert (len(panel.series), panel.series[-1].name) == (10, "scg")
    assert len({(series.colour, series.line) for series in panel.series}) == 10


def test_a_narrow_window_stacks_the_panels():
    page = figures.to_plotly(BUILDERS["profiles"](grid()), columns=1)["layout"]
    assert page["xaxis"]["domain"] == page["xaxis2"]["domain"]
    assert page["yaxis2"]["domain"][1] < page["yaxis"]["domain"][0]


def test_labels_stay_text(tmp_path):
    text = r"<img src=x> $\broken{$"
    axis, panel = (
        figures.Axis(text, categories=[text]),
        figures.Panel(text, [figures.Series(text, [0], [0])]),
    )
    figure = figures.Figure(text, axis, axis, [panel], [text])
    drawn = json.dumps(figures.to_plotly(figure))
    assert "<img" not in drawn
    assert "$" not in drawn
    figures.save(figure, tmp_path / "figure.pdf")


def test_mistakes_are_explained(tmp_path):
    with pytest.raises(InvalidInput, match="did you mean 'epochs_mean'"):
        figures.summary_figure(summarize(grid()), "epoch_mean")
    with pytest.raises(InvalidInput, match="pdf, png, svg"):
        figures.save(figures.run_figure(CURVE), tmp_path / "figure.doc")


def test_runs_that_never_stop_on_solving_show_their_test_rate():
    rates = {"validation_correct_rate": 1.0, "test_correct_rate": [0.5, 1.0]}
    made = runs([5, 9], {"stop": "validation"}, outcome="stopped", **rates)
    (panel,) = figures.summary_figure(summarize(table(made))).panels
    assert panel.series[0].y == [0.75]
