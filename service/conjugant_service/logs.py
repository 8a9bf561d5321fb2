"""One log format for every process of the service, on stderr."""

import logging


def configure_logging(level: int = logging.INFO) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for package in ("conjugant_service", "conjugant_workers"):
        logging.getLogger(package).setLevel(level)
