"""One log format for every process of the service, on stderr."""

import logging


def configure_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("conjugant_service").setLevel(level)
