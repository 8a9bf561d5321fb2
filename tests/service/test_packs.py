"""Questions to the whole history get the same answers from packed columns as from rows."""

from sqlalchemy import delete, func, select

from conjugant_service.storage import packs, schema

QUERIES = ({}, {"optimizer": "scg"}, {"group_by": "optimizer", "max_epochs__gt": 6})


def test_packed_runs_give_the_same_summary_as_the_history_changes(lab, service, monkeypatch):
    def check():
        with service.database.read() as connection:
            assert connection.scalar(select(func.count()).select_from(schema.packs))
        unpacked.clear()
        answers = [service.get("/summary", **query) for query in QUERIES]
        assert len(unpacked) >= len(QUERIES)
        # A filter on the runs' own fields reads their rows.
        assert answers == [service.get("/summary", seed__gte=0, **query) for query in QUERIES]

    unpacked, unpack = [], packs._unpacked
    monkeypatch.setattr(packs, "_unpacked", lambda each: unpacked.append(each) or unpack(each))
    monkeypatch.setattr(packs, "LEAST_RUNS", 4)
    service.client.import_bundle(lab.everything)
    check()
    service.client.sweep(7).resume().wait(progress=False)
    # A seed of the trials', which a sweep now asks for.
    winner = service.runs(sweep=1, optimizer="scg")[0]["config"]
    service.finish(**winner, seeds=[2**32])
    check()
    packs.catch_up(service.database)
    service.client.sweep(3).delete()
    check()
    with service.database.write() as connection:
        connection.execute(delete(schema.runs).where(schema.runs.c.id == 1))
    check()
