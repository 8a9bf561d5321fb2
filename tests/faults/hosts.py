"""Hosts in namespaces of their own, on a network with no route out."""

import ctypes
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.programs import require, require_root, until
from tests.support.server import Program, named

CLONE_NEWNET = 0x40000000
NAMES = ("postgres", "api", "head", "worker1", "worker2", "worker3")
ADDRESSES = {name: f"192.0.2.{number}" for number, name in enumerate(NAMES, 2)}
BOOT = """
    hostname "$0" && mount --bind hosts /etc/hosts &&
    mount -t tmpfs tmpfs /var/tmp && mount -t tmpfs -o size=1g tmpfs /dev/shm &&
    TMPDIR=/var/tmp exec "$@"
"""


def ip(words, prefix=()):
    subprocess.run([*prefix, require("ip"), *words.split()], check=True)


@contextmanager
def closed_network(folder):
    """Moves this thread into a new network, with a switch that each of `NAMES` is plugged into."""
    require_root()
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as outside, ExitStack() as stack:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        stack.callback(libc.setns, outside.fileno(), CLONE_NEWNET)
        ip("link add switch type bridge")
        ip("address add 192.0.2.1/24 dev switch")
        ip("link set switch up")
        lines = [f"{address} {name}\n" for name, address in ADDRESSES.items()]
        (folder / "hosts").write_text("".join(["127.0.0.1 localhost\n::1 localhost\n", *lines]))
        hosts = {}
        for name in NAMES:
            hosts[name] = Host(name, folder)
            stack.callback(hosts[name].close)
        yield hosts


class Host:
    def __init__(self, name, folder):
        self.name, self.folder, self.program = name, folder, None
        # It holds the host's network while programs come and go, and ends with this process.
        self.holder = subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE)
        self.proc = Path(f"/proc/{self.holder.pid}")
        until(lambda: (self.proc / "comm").read_text() == "cat\n")
        self.enter = ["nsenter", f"--net={self.proc}/ns/net"]
        ip(f"link add {name} type veth peer name eth0 netns {self.holder.pid}")
        ip(f"link set {name} master switch up")
        ip(f"address add {ADDRESSES[name]}/24 dev eth0", self.enter)
        ip("link set eth0 up", self.enter)
        ip("link set lo up", self.enter)

    def boot(self, command, **variables):
        own = ["unshare", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = [*self.enter, *own, "sh", "-c", BOOT, self.name, *command]
        self.program = Program(command, self.folder / f"{self.name}.log", **variables)
        until(lambda: (started := self.program.descendants()) and not named(started, BOOT))

    @property
    def is_up(self):
        return self.program is not None and self.program.process.poll() is None

    def succeeds(self, command):
        first = self.program.descendants()[0].pid
        inside = ["nsenter", "--target", str(first), "--net", "--mount", "--pid", "--uts"]
        return subprocess.run([*inside, *command], capture_output=True).returncode == 0

    def plug(self, plugged):
        """Unplugged, its packets vanish, and neither side is told."""
        ip(f"link set {self.name} {'master switch' if plugged else 'nomaster'}")

    def attempts_to_leave(self):
        """The kernel counts each connection and packet that it has no route for."""
        names, counts = map(str.split, (self.proc / "net/snmp").read_text().splitlines()[:2])
        return int(counts[names.index("OutNoRoutes")])

    def power_off(self):
        if self.is_up:
            self.program.kill_all()

    def close(self):
        self.power_off()
        self.holder.communicate()
