"""A real Schema Registry: Apicurio from Maven Central, in memory, through its form of Confluent's API."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.kafka import fetch
from tests.support.processes import ROOT, free_port, get, running, wait_for

POM = Path(__file__).with_name("apicurio-pom.xml")
ARCHIVES = ROOT / ".cache" / "apicurio"


@contextmanager
def apicurio(folder):
    """Runs one in that folder, and gives its URL."""
    fetch(POM, ARCHIVES)
    subprocess.run(["tar", "-xzf", *ARCHIVES.glob("*.tar.gz")], cwd=folder, check=True)
    port = free_port()
    quick_start = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    address = ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    command = ["java", *quick_start, *address, "-jar", *folder.glob("*-runner.jar")]
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
    with (folder / "apicurio.log").open("w") as log, running(command, folder, stdout=log, stderr=log):
        wait_for(lambda: get(f"{url}/subjects"), timeout_s=120, what="Apicurio")
        yield url
