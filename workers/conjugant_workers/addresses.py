"""Where a cluster's nodes are. No lookup here involves a host outside the cluster."""

import ipaddress
import logging
import re
import socket
import time
from dataclasses import dataclass

from conjugant.errors import InvalidInput

log = logging.getLogger(__name__)

HEAD_PORT = 6379


class Refused(Exception):
    """A cluster does not let this process in, and will not until somebody mends the cause."""


@dataclass(frozen=True)
class NodePlan:
    head: str | None  # host:port to join; None to be the head
    address: str | None
    port: int
    cpus: int | None

    @classmethod
    def checked(
        cls, head: str | None, address: str | None, port: int, cpus: int | None
    ) -> "NodePlan":
        """Refuses at once what no new attempt would mend."""
        plan = cls(head and join_address(*split_address(head, "join")), address, port, cpus)
        if address or not head:
            plan.own_address()
        return plan

    def own_address(self) -> str:
        """The given one, else the one on the route to the head, else that of the host's name."""
        remedy = "pass --address with one that the other nodes can reach"
        if self.head and not self.address:
            with _connect(self.head) as probe:
                return probe.getsockname()[0]
        name = self.address or socket.gethostname()
        try:
            found = socket.gethostbyname(name)
            socket.create_server((found, 0)).close()
        except (OSError, UnicodeError):
            raise InvalidInput(f"{name} is not this machine; {remedy}", "address") from None
        address = ipaddress.ip_address(found)
        if address.is_unspecified or (address.is_loopback and not self.address):
            raise InvalidInput(f"{name} is {found}; {remedy}", "address")
        return found


def split_address(address: str, field: str | None = None) -> tuple[str, int]:
    parts = re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", address)
    if not parts or parts[1] in ("auto", "local") or not 0 < int(parts[2] or 1) < 2**16:
        raise InvalidInput(f"should be the head's host and port, such as head:{HEAD_PORT}", field)
    return parts[1], int(parts[2] or HEAD_PORT)


def join_address(host: str, port: int) -> str:
    return f"{host}:{port}"


def _connect(address: str) -> socket.socket:
    host, port = split_address(address)
    return socket.create_connection((socket.gethostbyname(host), port), timeout=2)


def await_head(address: str) -> str:
    """Wait until the head's port is open; Ray would give up, and fill the log meanwhile.

    Returns it in numbers: Ray's own resolver asks DNS even for a name that is in /etc/hosts.
    """
    told = False
    while True:
        try:
            with _connect(address) as probe:
                return join_address(*probe.getpeername())
        except OSError as error:
            if not told:
                log.warning("waiting for Ray's head at %s: %s", address, error)
            told = True
            time.sleep(0.5)
