import pytest

from conjugant.reports.formats import run_columns
from conjugant.results.metrics import METRICS


def listed(*changes, order=None):
    """Each column's texts by its heading, for one run with each of these changes."""
    made = []
    for number, change in enumerate(changes):
        config = {"dataset": {"name": "parity"}, "dimension": 3, "hidden": 4} | change
        config = {"optimizer": {"name": "scg"}, "loss": {"name": "exponential"}} | config
        run = dict.fromkeys(METRICS) | {"epochs": 9, "seconds": 0.5, "config": config}
        run |= {"id": number, "seed": 0, "status": "finished", "outcome": "solved"}
        made.append(run | {"finished_at": "2030-01-31T12:00:00.5Z"})
    return {column.heading: column.texts for column in run_columns(made, order)}


def adam(rate):
    return {"optimizer": {"name": "adam", "learning_rate": rate, "beta1": 0.9}}


def test_the_settings_that_tell_runs_apart_have_columns():
    columns = listed(adam(0.1), adam(0.003), {}, {"hidden": 8})
    assert columns["learning_rate"] == ["0.1", "0.003", "", ""]
    assert columns["hidden"] == ["4", "4", "4", "8"]
    assert not {"beta1", "dataset", "seconds"} & set(columns)


@pytest.mark.parametrize(
    ("order", "heading", "text"),
    [
        ("-seconds", "seconds", "0.5"),
        ("optimizer.beta1", "beta1", "0.9"),
        ("-hidden", "hidden", "4"),
        ("dataset", "dataset", "parity"),
        ("finished_at", "finished (UTC)", "2030-01-31 12:00:00"),
    ],
)
def test_what_sorts_the_list_has_a_column(order, heading, text):
    assert listed(adam(0.1), order=order)[heading] == [text]


def test_many_settings_share_a_column_and_still_tell_all_runs_apart():
    columns = listed(*({f"setting_{at}": 1} for at in range(7)), order="setting_2")
    assert len(set(zip(columns["settings"], columns["setting_2"], strict=True))) == 7
    assert "setting_1" not in columns
