"""Ray Tune on the plain trainer, at its quickest: reused actors, one step, one logger."""

import os
import time

from benchmarks import plain
from conjugant_workers.environment import require_ray_environment


def train(runs, cpus, folder):
    require_ray_environment()
    os.environ |= {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1", "TUNE_GLOBAL_CHECKPOINT_S": "3600"}
    import ray
    from ray import tune
    from ray.tune.logger import JsonLoggerCallback

    class Trial(tune.Trainable):
        def step(self):
            curve = plain.train(self.config["run"])
            return {"curve": curve, "epochs": len(curve) - 1, "done": True}

        def reset_config(self, new_config):
            return True

    class Stamps(tune.Callback):
        first = last = None

        def on_trial_start(self, **_):
            Stamps.first = Stamps.first or time.perf_counter()

        def on_trial_complete(self, **_):
            Stamps.last = time.perf_counter()

    ray.init("local", num_cpus=cpus, include_dashboard=False, _temp_dir=str(folder))
    results = tune.Tuner(
        Trial,
        param_space={"run": tune.grid_search(runs)},
        tune_config=tune.TuneConfig(reuse_actors=True, trial_dirname_creator=lambda t: t.trial_id),
        run_config=tune.RunConfig(
            storage_path=str(folder / "results"),
            callbacks=[JsonLoggerCallback(), Stamps()],
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            verbose=0,
        ),
    ).fit()
    epochs = [result.metrics["epochs"] for result in results]
    ray.shutdown()
    return {"seconds": Stamps.last - Stamps.first, "epochs": epochs}
