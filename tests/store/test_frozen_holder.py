import time

import psycopg
import pytest

from stream.store import backends
from stream.store.database import Store


def test_a_lock_is_taken_from_a_holder_that_froze_in_mid_statement(postgres, monkeypatch):
    monkeypatch.setattr(backends, "_FROZEN_S", 1)
    url = postgres.database()
    store, key = Store(url), backends.lock_key("m")
    with psycopg.connect(url) as frozen:
        frozen.execute("SET idle_in_transaction_session_timeout = '500ms'")
        frozen.execute("SELECT pg_advisory_xact_lock(%s)", [key])
        # A pipeline with no Sync, as in the middle of an executemany.
        frozen.pgconn.enter_pipeline_mode()
        frozen.pgconn.send_query_params(b"SELECT 1", None)
        frozen.pgconn.send_flush_request()
        frozen.pgconn.flush()
        time.sleep(1.5)
        with psycopg.connect(url) as other:  # no timeout of the server's has freed it
            assert other.execute("SELECT pg_try_advisory_xact_lock(%s)", [key]).fetchone() == (False,)
        with store.write("m"):
            pass
        with pytest.raises(psycopg.Error):
            frozen.commit()
        frozen.close()
    store.close()
