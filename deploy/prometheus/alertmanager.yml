route:
  receiver: operators
  # A hundred sources that break together are one message.
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

receivers:
  # As it stands, alerts show only on Alertmanager's own page. Add your way of being told:
  - name: operators
    # webhook_configs:
    #   - url: https://pager.example/alertmanager

inhibit_rules:
  # Every source is late while nothing gets checked.
  - source_matchers: [alertname =~ "SentinelDown|SentinelStoreDown"]
    target_matchers: [alertname =~ "Sentinel(SourceBroken|DataStale|ScheduleLag|ChecksStalled)"]
  - source_matchers: [alertname = "SentinelDataStale"]
    target_matchers: [alertname = "SentinelSourceBroken"]
    equal: [source]
