"""A small history with some of everything, and ways to alter its bundles."""

import hashlib
import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

PLUGIN = """
from conjugant import Optimizer, real


class Plain(Optimizer):
    \"\"\"Plain steps, which fail at one rate.\"\"\"

    name = "plain"
    rate: float = real(0.1, "The step size.")

    def propose(self, here, objective):
        if (self.rate == 7).any():
            raise ValueError("not this rate")
        return here.weights - self.rate * here.gradient
"""


def fruit(rows=30, shift=0):
    colours = ["red", "grün", "=1"]
    lines = (
        f"{'' if i == 4 else (i * 7 % 11 + shift) / 10},{colours[i % 3]},{'ab'[i % 2]}"
        for i in range(rows)
    )
    return "\n".join(["weight,colour,kind", *lines]).encode()


def fill(service):
    """Sweeps 1 to 7, but for a deleted second one. The service has `PLUGIN` loaded."""
    service.call("POST", "/datasets?name=fruit", 201, content=fruit())
    service.call("POST", "/datasets?name=unused", 201, content=fruit(20))
    small = {"dimension": 3, "max_epochs": 8, "seeds": 3}
    rate = {"name": "adam", "learning_rate": {"log": [0.01, 1]}}
    service.finish(
        name="Tuned",
        note="Für\nfigure 2",
        tags=["paper"],
        dataset=["fruit", "diabetes"],
        optimizer=[rate, "scg"],
        tune={"trials": 3, "seeds": 2},
        hidden=3,
        max_epochs=6,
        seeds=3,
    )
    service.client.sweep(service.finish(**small | {"dimension": 5})["id"]).delete()
    wild = {"name": "gradient_descent", "learning_rate": 1e300}
    service.finish(**small, optimizer=["scg", "quickprop", wild], precision=["single", "double"])
    service.finish(**small | {"seeds": [1, 2**63 - 1]}, name="shares a run")
    service.finish(**small, optimizer={"name": "plain", "rate": [0.5, 7]}, name="half failed")
    service.control(service.submit(**small | {"seeds": 5}, name="cancelled"), "cancel")
    service.submit(**small, optimizer=[rate, "rprop"], tune=2, name="unfinished")
    [trained], _held = service.lease(), service.lease()
    service.store(trained, service.train(trained))


def files_of(bundle):
    with ZipFile(bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


def sealed(files):
    """A bundle of these files, with checksums that are right."""
    sums = (f"{hashlib.sha256(files[n]).hexdigest()}  {n}\n" for n in files if n != "SHA256SUMS")
    return zipped(files | {"SHA256SUMS": "".join(sums)})


def with_line(files, name, change, at=0):
    """`change` is a mapping of new values, or a function that alters the line in place."""
    lines = [json.loads(line) for line in files[name].splitlines()]
    change(lines[at]) if callable(change) else lines[at].update(change)
    return files | {name: "".join(f"{json.dumps(line)}\n" for line in lines).encode()}


def with_table(files, name, change):
    pq.write_table(change(pq.read_table(io.BytesIO(files[name]))), content := io.BytesIO())
    return files | {name: content.getvalue()}


def with_cell(files, name, column, value, at=0):
    def change(table):
        values, place = table[column].to_pylist(), table.column_names.index(column)
        values[at] = value
        return table.set_column(place, column, pa.array(values, table[column].type))

    return with_table(files, name, change)
