global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: sentinel
    authorization: { credentials_file: /run/secrets/read_token }
    static_configs:
      - targets: ["sentinel:8470"]

  - job_name: sentinel-worker
    authorization: { credentials_file: /run/secrets/read_token }
    # The name has one address for each replica.
    dns_sd_configs:
      - { names: [worker], type: A, port: 8470 }
