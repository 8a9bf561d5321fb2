from conjugant_service.cli.sweeps import submit


def test_a_sweep_that_adds_a_method_announces_the_old_winners_as_reused(service, capsys):
    spec = {"dataset": "parity", "dimension": 2, "max_epochs": 5, "seeds": 5}
    spec["tune"] = {"trials": 2, "seeds": 2}
    service.finish(**spec, optimizer="adam")
    sweep = submit(service.client, spec | {"optimizer": ["adam", "rprop"]})
    assert "18 runs (8 for tuning), 9 reused" in capsys.readouterr().err
    assert service.drain() == 9
    assert service.client.sweep(sweep.id).record.work.reused == 9
