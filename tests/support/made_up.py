"""Large histories in seconds: sweeps are really submitted, and their results are made up."""

import numpy as np
from sqlalchemy import insert, literal, select, text

from conjugant.results import curves as codec
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant_service.storage import submission
from conjugant_service.storage.schema import curves, runs

FINISH = """
    UPDATE runs SET status = 'finished', outcome = 'solved', revision = 1, correct_rate = 1,
        epochs = :epochs, evaluations = 1 + :epochs, seconds = 0.001, finished_at = 1e9 + id,
        error = (id * 104729 % 1000003) / 1000003.0
    WHERE status = 'queued'
"""


def noisy_curve(epochs):
    """As hard to compress as a real one."""
    random, epoch = np.random.default_rng(0), np.arange(epochs + 1)
    loss, error = codec.to_single(random.uniform(1, 2, (2, epochs + 1)) / (epoch + 1))
    rate = random.integers(0, 17, epochs + 1) / 16
    columns = {"evaluations": epoch + 1, "loss": loss, "error": error, "correct_rate": rate}
    return {"epoch": epoch} | columns


def submit(database, **spec):
    return submission.submit(database, expand(spec, BUILT_IN), spec)["id"]


def finish(database, epochs):
    """Give every queued run a result, and the same curve."""
    curve = literal(codec.encode(noisy_curve(epochs), True, 16, 0))
    queued = select(runs.c.id, curve).where(runs.c.status == "queued")
    with database.write() as connection:
        connection.execute(insert(curves).from_select(["run_id", "content"], queued))
        connection.execute(text(FINISH), {"epochs": epochs})
        connection.execute(text("UPDATE sweeps SET finished = total, queued = 0"))


def sweep(database, epochs, seeds, groups=1):
    """A finished sweep of two methods, or of one if it has one group. Returns its id."""
    spec = {"dataset": "parity", "dimension": 4, "max_epochs": epochs, "seeds": seeds}
    if groups > 1:
        decays = [each / 1e6 for each in range(groups // 2)]
        spec |= {"optimizer": ["scg", "adam"], "weight_decay": decays}
    number = submit(database, **spec)
    finish(database, epochs)
    return number
