import importlib
import json
import sys
from pathlib import Path

from benchmarks.contenders import runs_of

if __name__ == "__main__":
    orders = json.loads(sys.argv[1])
    contender, folder = (
        importlib.import_module(f"{__package__}.{orders['name']}"),
        Path(orders["folder"]),
    )
    result = contender.train(runs_of(orders["spec"]), orders["cpus"], folder, **orders["options"])
    (folder / "result.json").write_text(json.dumps(result))
