"""Figures as Matplotlib draws them for a paper."""

from itertools import combinations, pairwise

import matplotlib.figure
import numpy as np
import pytest
from matplotlib.colors import to_rgb

from conjugant.errors import InvalidInput
from conjugant.reports import figures
from conjugant.reports.figures import Axis, Figure, HeatMap, Panel, Series, layout
from conjugant.reports.figures.colours import PALETTE
from conjugant.spec.built_in import BUILT_IN
from conjugant.statistics import compare, mean_curves, profiles, summarize
from conjugant.statistics.standings import with_best, with_places
from tests.statistics.tables import loader, runs, table

RATES = (1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
# Machado, Oliveira and Fernandes, 2009: normal vision, protanopia and deuteranopia.
VISIONS = (
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
)


@pytest.fixture
def drawn(monkeypatch):
    """From a figure to its laid-out panels."""
    pages = []
    monkeypatch.setattr(
        matplotlib.figure.Figure, "savefig", lambda page, *_, **__: pages.append(page)
    )

    def draw(figure):
        figures.save(figure, "unwritten.pdf")
        pages[-1].draw_without_rendering()
        return pages[-1].axes

    return draw


def curves(*ends, **options):
    """One panel for each list of final errors, with a line from 1 to each."""
    cells = [(at, f"m{n}", end) for at, own in enumerate(ends) for n, end in enumerate(own)]
    made = table(*(runs([3, 3], {"dimension": at, "optimizer": name}) for at, name, _ in cells))
    errors = [np.geomspace(1, end, 4) * spread for *_, end in cells for spread in (1, 1.01)]
    stored = [{"epoch": np.arange(4), "error": each} for each in errors]
    return figures.curves_figure(mean_curves(made, loader(stored)), **options)


def adam(rate, **settings):
    return {"optimizer": "adam", "optimizer.learning_rate": rate} | settings


@pytest.mark.parametrize("ends", [(0.91, 0.99), (104, 190), (0.35, 1.8), (1e-34, 1)])
def test_a_log_axis_has_several_ticks_however_narrow_or_wide(drawn, ends):
    axis = Axis("", log=True)
    [axes] = drawn(Figure("", axis, axis, [Panel("", [Series("a", ends, ends)])]))
    assert 3 <= len(axes.get_xticks()) <= 8 and 3 <= len(axes.get_yticks()) <= 8


@pytest.mark.parametrize("rates", [RATES, (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 0.002, 0.003, 1)])
def test_learning_rates_do_not_collide(drawn, rates):
    cells = [adam(rate, dimension=d, hidden=h) for rate in rates for d in (2, 3, 4) for h in (1, 2)]
    answer = summarize(table(*(runs([5], cell) for cell in cells)))
    for axes in drawn(figures.summary_figure(answer, x="optimizer.learning_rate")):
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert len(boxes) >= 2 and all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_panels_share_an_axis_unless_that_flattens_one(drawn):
    alike, unlike = (drawn(curves([0.01, 0.1], [end, end])) for end in (0.02, 1e-28))
    assert alike[0].get_ylim() == alike[1].get_ylim()
    assert unlike[0].get_ylim()[0] > 1e-3 > 1e-27 > unlike[1].get_ylim()[0]


@pytest.mark.parametrize("end", [1e-34, 1e20])
def test_one_far_line_leaves_the_panel_and_is_named(drawn, end):
    figure = curves([0.1, 0.01, end])
    least, most = drawn(figure)[0].get_ylim()
    assert 1e-5 < least < 0.01 and 1 < most < 100
    assert "cut to show the others: m2." in layout.notes(figure)[-1]
    whole = figures.with_axis(figure, "y", (1e-40, None), None)
    assert drawn(whole)[0].get_ylim()[0] == 1e-40
    assert "cut to show" not in " ".join(layout.notes(whole))


def test_limits_and_scales_hold_in_every_panel(drawn):
    figure = figures.with_axis(curves([0.01], [1e-20]), "y", (0, 0.5), "linear")
    for axes in drawn(figures.with_axis(figure, "x", (1, None), "log")):
        assert (axes.get_ylim(), axes.get_yscale()) == ((0, 0.5), "linear")
        assert (axes.get_xlim()[0], axes.get_xscale()) == (1, "log")


@pytest.mark.parametrize(
    ("limits", "message"),
    [((0, 1), "above 0 on a log"), ((2, 1), "lower limit first"), (("a", 1), "two numbers")],
)
def test_impossible_limits_are_refused(limits, message):
    with pytest.raises(InvalidInput, match=message):
        figures.with_axis(curves([0.1]), "y", limits, None)


def test_only_few_lines_have_bands_unless_asked():
    def bands(count, **options):
        return sum(len(s.low) > 0 for s in curves([0.1] * count, **options).panels[0].series)

    assert (bands(3), bands(7), bands(7, bands=True), bands(2, bands=False)) == (3, 0, 7, 0)


@pytest.mark.parametrize(
    "names", [list(BUILT_IN.families["optimizer"]), ["rprop", *(f"mine_{n}" for n in range(9))]]
)
def test_ten_methods_differ_in_colour_and_in_grey(names):
    [panel] = figures.profiles_figure(
        profiles(table(*(runs([5], {"optimizer": name}) for name in names)))
    ).panels
    assert len({each.colour for each in panel.series}) == 10
    assert len({each.marker for each in panel.series}) == 10


@pytest.mark.parametrize("vision", VISIONS)
def test_the_colours_differ_for_colour_blind_readers(vision):
    linear = np.clip(np.array(list(map(to_rgb, PALETTE))) ** 2.2 @ np.transpose(vision), 0, 1)
    seen = 255 * linear ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in combinations(seen, 2)) > 30


def test_the_best_lines_are_kept_and_the_others_are_named():
    made = table(*(runs([round(1 / rate**0.7)], adam(rate)) for rate in RATES), runs([1999]))
    answer = profiles(made)
    figure = figures.profiles_figure(answer | {"items": list(with_places(answer, made))})
    names = [each.name for each in figure.panels[0].series]
    assert names == [*(f"adam learning_rate={rate}" for rate in RATES[3:]), "scg"]
    assert "=0.0005, adam learning_rate=0.0002 and adam learning_rate=0.0001." in figure.notes[-1]


def test_an_interval_with_no_end_reaches_past_all_else(drawn):
    made = table(runs([*range(10, 17), 2000, 2000, 2000]), runs([30] * 10, {"dimension": 9}))
    [item, _] = (answer := summarize(made))["items"]
    assert item["evaluations_median_high"] is None
    [axes] = drawn(figures.summary_figure(answer))
    [bar] = [line.get_ydata() for line in axes.lines if list(line.get_xdata()) == [8, 8]]
    assert bar[0] == item["evaluations_median_low"] and bar[1] > 31


def test_a_heat_map_has_colours_for_all_magnitudes(drawn):
    values, names = [[0.01, 0.05, 1e8, 1e40]], Axis("", categories="abcd")
    panel, z = Panel(heat_map=HeatMap(values)), Axis("error", log=True)
    axes, _ = drawn(Figure("", names, Axis("", categories="a"), [panel], z=z))
    assert np.diff(axes.images[0].get_array()[0]).min() > 0.15


@pytest.mark.parametrize(
    ("epochs", "label"), [([2000] * 3, "mean correct rate"), ([9, 2000, 2000], "solved rate")]
)
def test_where_little_solves_the_figure_shows_what_there_is(epochs, label):
    made = table(*(runs(epochs, {"dimension": d}, correct_rate=0.5) for d in (8, 9)))
    figure = figures.summary_figure(summarize(made))
    assert figure.y.label == label and None not in figure.panels[0].series[0].y


def test_mixed_problems_each_show_their_own_metric():
    held_out = {"validation_correct_rate": 0.9, "test_correct_rate": 0.8, "outcome": "stopped"}
    iris = {"dataset": "iris", "dimension": 4, "stop": "validation"}
    methods = [{"optimizer": name} for name in ("scg", "adam")]
    made = table(
        *(runs([5], m) for m in methods), *(runs([5], iris | m, **held_out) for m in methods)
    )
    figure = figures.summary_figure(with_best(summarize(made), made))
    assert [panel.x.label for panel in figure.panels] == [
        "median evaluations",
        "mean test correct rate",
    ]
    assert figure.y.categories == ["adam", "scg"]


def test_a_comparison_has_a_panel_for_each_metric(drawn):
    fits = {"dataset": "sine", "stop": "budget"}
    made = [runs([5, 6, 7], {"optimizer": "adam"}), runs([50, 61, 69])]
    made += [runs([9] * 3, fits | {"optimizer": o}, error=0.1) for o in ("adam", "scg")]
    answer = compare(table(*made), {"optimizer": "adam"}, {"optimizer": "scg"})
    labels = [axes.get_xlabel() for axes in drawn(figures.comparison_figure(answer))]
    assert labels == ["evaluations: A / B", "training error: A / B"]
