"""Why a cluster does not let a process in, in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from ray.exceptions import AuthenticationError

from conjugant_workers.addresses import Refused


@contextmanager
def explained_refusals() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        text = " ".join(str(error).split())
        if isinstance(error, AuthenticationError) or "InvalidAuthToken" in text:
            raise Refused("the Ray cluster wants a token; set RAY_AUTH_TOKEN to its own") from None
        if text.startswith("Version mismatch"):
            raise Refused(f"{text}; install the cluster's versions here") from None
        raise
