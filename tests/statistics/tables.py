"""Tables of made-up runs."""

from conjugant.statistics import COLUMNS, RunTable

DEFAULTS = {
    "dataset": "bit_clusters",
    "dimension": 8,
    "optimizer": "scg",
    "loss": "exponential",
    "max_epochs": 2000,
    "stop": "solved",
}


def runs(epochs, settings=None, per_epoch=1, **figures):
    """One configuration's runs, with seeds from 0. A figure is one value for all, or a list."""
    settings = DEFAULTS | (settings or {})
    made = []
    for seed, count in enumerate(epochs):
        run = {
            "settings": settings,
            "seed": seed,
            "status": "finished",
            "outcome": "solved" if count < settings["max_epochs"] else "budget",
            "epochs": min(count, settings["max_epochs"]),
            "evaluations": 1 + per_epoch * min(count, settings["max_epochs"]),
        }
        made.append(run | {k: v[seed] if isinstance(v, list) else v for k, v in figures.items()})
    return made


def queued(count, settings=None):
    nothing = {"outcome": None, "evaluations": None}
    return [
        run | {"epochs": None} for run in runs([0] * count, settings, status="queued", **nothing)
    ]


def table(*configurations):
    """Run ids count from 0 in the order given."""
    ids, rows = {}, []
    for run in (run for made in configurations for run in made):
        config_id = ids.setdefault(tuple(run["settings"].items()), len(ids))
        row = run | {"id": len(rows), "config_id": config_id}
        rows.append(tuple(row.get(name) for name in COLUMNS))
    return RunTable.from_rows(rows, {config_id: dict(key) for key, config_id in ids.items()})


def loader(curves):
    return lambda ids: (curves[run_id] for run_id in ids)
