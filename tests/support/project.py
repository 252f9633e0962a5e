"""A folder with a config, as a user would have it, against a real broker."""

import pandas as pd
import yaml

from tests.support.driver import MODEL, normal_reference
from tests.support.processes import DRIFTGAUGE, Scrape, driftgauge, free_port, get, running, wait_for


class Project:
    def __init__(self, folder, kafka, client="auto", partitions=1, reference=None, settings=None, **model):
        self.folder, self.kafka = folder, kafka
        self.topic = kafka.topic(partitions)
        (normal_reference() if reference is None else reference).to_parquet(folder / "reference.parquet")
        self.config = {
            "kafka": {"bootstrap.servers": kafka.address, "session.timeout.ms": 6000},
            "kafka_client": client,
            "models": {"m": MODEL | {"topic": self.topic} | model},
            **(settings or {}),
        }
        self.url = self.write_config()

    def write_config(self, name="driftgauge.yaml"):
        listen = f"127.0.0.1:{free_port()}"
        (self.folder / name).write_text(yaml.safe_dump({"listen": listen, **self.config}, sort_keys=False))
        return f"http://{listen}"

    def run(self, *arguments, **options):
        return driftgauge(*arguments, cwd=self.folder, **options)

    def service(self, config="driftgauge.yaml", *more, **options):
        return running([*DRIFTGAUGE, "run", "-c", config, *more], self.folder, **options)

    def scrape(self):
        return Scrape(get(f"{self.url}/metrics"))

    def scrape_when(self, condition, timeout_s=60):
        return wait_for(lambda: condition(scrape := self.scrape()) and scrape, timeout_s)

    def results(self, *command):
        self.run(*command, "-o", "out.parquet")
        return pd.read_parquet(self.folder / "out.parquet")
