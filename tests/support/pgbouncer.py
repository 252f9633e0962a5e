"""A real PgBouncer in transaction mode, in front of a test's PostgreSQL."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.postgres import PASSWORD
from tests.support.processes import free_port, running, wait_for


@contextmanager
def pgbouncer(postgres):
    """Yields its port. With one session a database, all of a test's clients take turns on it."""
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        pytest.skip("install PgBouncer (apt-get install pgbouncer)")
    port, folder = free_port(), postgres.folder
    (folder / "users.txt").write_text(f'"test" "{PASSWORD}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users.txt\npool_mode = transaction\ndefault_pool_size = 1\n"
    )
    with running([program, "pgbouncer.ini"], folder, user=postgres.user, stderr=subprocess.DEVNULL):
        wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() is None, what="PgBouncer")
        yield port
