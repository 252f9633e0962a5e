# Written by `make generate`. Do not edit.
kafka:
  bootstrap.servers: kafka:19092
store: sqlite:////data/driftgauge.db
listen: 0.0.0.0:19837
models:
  credit:
    topic: decisions
    window: 15s
    grace: 2s
    reference:
      file: /data/reference.parquet
    fields:
      id: id
      timestamp: timestamp
      score: score
      decision: decision
      label: label
    features:
      age: numeric
      income: numeric
      amount: numeric
      debt_ratio: numeric
      history_years: numeric
      purpose: categorical
    favourable: '1'
    groups:
      sex:
        baseline: m
      age:
        cuts:
        - 30
        baseline: '>=30'
