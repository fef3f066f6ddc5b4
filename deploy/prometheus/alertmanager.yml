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
  - source_matchers: [alertname = "SentinelDown"]
    target_matchers: [alertname =~ "Sentinel(SourceBroken|DataStale|ScheduleLag|ChecksStalled)"]
  # Only a daemon's: while one worker lacks the database, the other processes go on.
  - source_matchers: [alertname = "SentinelStoreDown", job = "sentinel"]
    target_matchers: [alertname =~ "Sentinel(SourceBroken|DataStale|ScheduleLag|ChecksStalled)"]
  - source_matchers: [alertname = "SentinelDataStale"]
    target_matchers: [alertname = "SentinelSourceBroken"]
    equal: [source]
