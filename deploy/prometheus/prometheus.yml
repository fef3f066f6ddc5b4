# For a daemon on this machine. The rules in alerts.yml know the two jobs by name.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: sentinel
    # With a token set, put SENTINEL_READ_TOKEN in a file and name it in both jobs:
    # authorization: { credentials_file: /etc/prometheus/sentinel-token }
    static_configs:
      - targets: ["127.0.0.1:8470"] # `listen` in sentinel.toml

  - job_name: sentinel-worker
    static_configs:
      - targets: [] # each `sentinel worker --listen HOST:PORT`
