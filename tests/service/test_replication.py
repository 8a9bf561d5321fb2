import numpy as np
import pytest

from conjugant.reports.replication.findings import Estimate
from conjugant.reports.replication.speed_up import speed_up
from tests.support.server import cli


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        ((3, 2.5, 3.5), "reproduced"),
        ((2, 1.8, 2.2), "not reproduced"),
        ((4, 3.7, 4.5), "not reproduced"),
        ((2.5, 2.3, 2.7), "inconclusive"),
        ((3, None, None), "inconclusive"),
    ],
)
def test_a_verdict_follows_the_interval(estimate, verdict):
    assert Estimate(*estimate).verdict(2.4, 3.6) == verdict


def test_the_speed_up_follows_the_thesis_s_rule():
    scg, quickprop = np.full(12, 111.0), np.full(12, 840.0)
    scg[0] = np.nan
    assert speed_up([(scg, quickprop)]).text() == "3.8 (3.8 to 3.8)"


@pytest.mark.long
def test_replicate_reports_and_a_second_call_trains_nothing(server, tmp_path):
    first = cli("replicate", "--seeds", 2, "--url", server.url, cwd=tmp_path)
    assert first.returncode == 0, first.stderr
    assert max(map(len, first.stdout.splitlines())) <= 80
    for expected in ("Table E.3", "840 ± 184", "7, 726", "lbfgs", "Reconstructed"):
        assert expected in first.stdout
    assert "REPRODUCED: Training follows the closed form" in first.stdout.replace("NOT R", "")
    report = (tmp_path / "replication.html").read_text()
    assert all(f"Figure E.{number}" in report for number in (1, 2, 3))
    assert "<script src" not in report

    sweeps = len(server.client.sweeps())
    second = cli("replicate", "--seeds", 2, "--url", server.url, "-o", "page.md", cwd=tmp_path)
    assert (second.stdout, len(server.client.sweeps())) == (first.stdout, sweeps)
    assert (tmp_path / "page" / "linear.png").exists()
