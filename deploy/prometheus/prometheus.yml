# Scrapes a daemon on this machine. The target is `listen` in sentinel.toml.
scrape_configs:
  - job_name: sentinel
    scrape_interval: 30s
    static_configs:
      - targets: ["127.0.0.1:8470"]
