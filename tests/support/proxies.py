"""Real proxies on loopback: PgBouncer before Postgres, and nginx with TLS before the API."""

import os
import socket
import subprocess
from contextlib import contextmanager

from sqlalchemy import make_url

from tests.support.programs import free_port, require, until
from tests.support.server import Program

SYSTEM_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = {users}
pool_mode = transaction
server_round_robin = 1
"""
NGINX = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {folder}/certificate.pem;
        ssl_certificate_key {folder}/key.pem;
        {location}
    }}
}}
"""


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pgbouncer(postgres, url):
    """The URL of the same database, through a pool that may change servers between transactions."""
    port, folder = free_port(), postgres.folder
    (users := folder / "users").write_text('"postgres" ""\n')
    settings = PGBOUNCER.format(server=postgres.port, port=port, users=users)
    (file := folder / "pgbouncer.ini").write_text(settings)
    user = ["--user", postgres.user] if postgres.user else []
    with Program([require("pgbouncer", SYSTEM_PATH), *user, file], folder / "pgbouncer.log"):
        until(lambda: listens(port), what="PgBouncer to listen")
        yield str(make_url(url).set(port=port))


@contextmanager
def nginx(folder, location):
    """Its https URL. The certificate that it shows is `certificate.pem` in the folder."""
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out certificate.pem"
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl"), *request.split(), *names.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    port, kinds = free_port(), ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    settings = NGINX.format(folder=folder, port=port, temporary=temporary, location=location)
    (file := folder / "nginx.conf").write_text(settings)
    with Program([require("nginx", SYSTEM_PATH), "-e", "stderr", "-c", file], folder / "nginx.log"):
        until(lambda: listens(port), what="nginx to listen")
        yield f"https://127.0.0.1:{port}"
