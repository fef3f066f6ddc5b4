# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a break fires once for two daemons, outlasts a restart and resolves; a blip never fires
    interval: 1m
    input_series:
      - series: sentinel_source_broken{source="books", instance="a"}
        values: 0x4 1x19 stale _ 1x7 0x9
      - series: sentinel_source_broken{source="books", instance="b"}
        values: 0x4 1x19 stale _ 1x7 0x9
      - series: sentinel_source_broken{source="blip", instance="a"}
        values: 0x9 1x9 0x24
    alert_rule_test:
      - { alertname: SentinelSourceBroken, eval_time: 19m }
      - alertname: SentinelSourceBroken
        eval_time: 20m
        exp_alerts: &broken
          - exp_labels: { severity: warning, source: books }
            exp_annotations:
              summary: books publishes no new records.
              runbook: docs/alerts.md#sentinelsourcebroken
      - { alertname: SentinelSourceBroken, eval_time: 26m, exp_alerts: *broken }
      - { alertname: SentinelSourceBroken, eval_time: 30m, exp_alerts: *broken }
      - { alertname: SentinelSourceBroken, eval_time: 35m }

  - name: data is stale six hours after it was due, until its series goes
    interval: 1m
    input_series:
      - series: sentinel_source_stale_seconds{source="books"}
        values: 21000+60x30 stale
    alert_rule_test:
      - { alertname: SentinelDataStale, eval_time: 15m }
      - alertname: SentinelDataStale
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical, source: books }
            exp_annotations:
              summary: New records from books are over 6 hours late.
              runbook: docs/alerts.md#sentineldatastale
      - { alertname: SentinelDataStale, eval_time: 37m }

  - name: a review ages after a day, until it is answered
    interval: 1m
    input_series:
      - series: sentinel_reviews_waiting_seconds
        values: 86100+60x10 0x5
    alert_rule_test:
      - { alertname: SentinelReviewAgeing, eval_time: 5m }
      - alertname: SentinelReviewAgeing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A review has waited for over a day.
              runbook: docs/alerts.md#sentinelreviewageing
      - { alertname: SentinelReviewAgeing, eval_time: 11m }

  - name: repairs add up across processes and restarts, and reviews do not count
    interval: 1m
    input_series:
      - series: sentinel_sources
        values: 1x90
      - series: sentinel_repairs_total{result="committed", instance="a"}
        values: 0x34 6x55
      - series: sentinel_repairs_total{result="committed", instance="b"}
        values: 50x37 0x1 6x50
      - series: sentinel_repairs_total{result="queued", instance="a"}
        values: 0+5x90
    alert_rule_test:
      - { alertname: SentinelRepairBurst, eval_time: 39m }
      - alertname: SentinelRepairBurst
        eval_time: 41m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Unusually many wrappers were repaired in the last 30 minutes.
              runbook: docs/alerts.md#sentinelrepairburst
      - { alertname: SentinelRepairBurst, eval_time: 75m }

  - name: one daemon of two is a warning, and both are an outage
    interval: 1m
    input_series:
      - series: up{job="sentinel", instance="a"}
        values: 0x30
      - series: up{job="sentinel", instance="b"}
        values: 1x14 0x9 1x5
      - series: up{job="sentinel-worker", instance="c"}
        values: 1x1 0x28
      - series: up{job="other", instance="d"}
        values: 0x30
    alert_rule_test:
      - { alertname: SentinelProcessDown, eval_time: 9m }
      - alertname: SentinelProcessDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, job: sentinel, instance: a }
            exp_annotations:
              summary: a does not answer. The others do its work.
              runbook: docs/alerts.md#sentinelprocessdown
          - exp_labels: { severity: warning, job: sentinel-worker, instance: c }
            exp_annotations:
              summary: c does not answer. The others do its work.
              runbook: docs/alerts.md#sentinelprocessdown
      - { alertname: SentinelProcessDown, eval_time: 17m }
      - { alertname: SentinelDown, eval_time: 16m }
      - alertname: SentinelDown
        eval_time: 17m
        exp_alerts: &down
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Sentinel daemon answers.
              runbook: docs/alerts.md#sentineldown
      - { alertname: SentinelDown, eval_time: 25m }

  - name: a daemon that is not even a target is down too
    interval: 1m
    input_series:
      - series: up{job="sentinel-worker", instance="c"}
        values: 1x5
    alert_rule_test:
      - { alertname: SentinelDown, eval_time: 3m, exp_alerts: *down }

  - name: a restart of the database passes, and an outage fires
    interval: 1m
    input_series:
      - series: sentinel_store_up{instance="a"}
        values: 1 0 0 1 0x4 1
    alert_rule_test:
      - { alertname: SentinelStoreDown, eval_time: 2m }
      - alertname: SentinelStoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: a cannot read the database.
              runbook: docs/alerts.md#sentinelstoredown
      - { alertname: SentinelStoreDown, eval_time: 9m }

  - name: one late check in twenty is no lag, and one in two is
    interval: 1m
    input_series:
      - series: sentinel_schedule_lag_seconds_bucket{le="60.0"}
        values: 0+95x30 2900+50x29 4450+100x20
      - series: sentinel_schedule_lag_seconds_bucket{le="300.0"}
        values: 0+100x81
      - series: sentinel_schedule_lag_seconds_bucket{le="+Inf"}
        values: 0+100x81
    alert_rule_test:
      - { alertname: SentinelScheduleLag, eval_time: 40m }
      - alertname: SentinelScheduleLag
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Over a tenth of the checks start more than a minute late.
              runbook: docs/alerts.md#sentinelschedulelag
      - { alertname: SentinelScheduleLag, eval_time: 75m }

  - name: checks that are never stored
    interval: 1m
    input_series:
      - series: sentinel_schedule_overdue_seconds
        values: 0+60x25 0
    alert_rule_test:
      - { alertname: SentinelChecksStalled, eval_time: 20m }
      - alertname: SentinelChecksStalled
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A source has been due for over 15 minutes, and no check of it was stored.
              runbook: docs/alerts.md#sentinelchecksstalled
      - { alertname: SentinelChecksStalled, eval_time: 26m }

  - name: a channel that takes nothing
    interval: 1m
    input_series:
      - series: sentinel_notifications_waiting_seconds{channel="chat"}
        values: 0+60x35 0
      - series: sentinel_notifications_waiting_seconds{channel="mail"}
        values: 2x36
    alert_rule_test:
      - { alertname: SentinelNotificationsStuck, eval_time: 30m }
      - alertname: SentinelNotificationsStuck
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: warning, channel: chat }
            exp_annotations:
              summary: A message for chat has waited for over 30 minutes.
              runbook: docs/alerts.md#sentinelnotificationsstuck
      - { alertname: SentinelNotificationsStuck, eval_time: 36m }

  - name: a refused config that nobody corrects
    interval: 1m
    input_series:
      - series: sentinel_config_last_reload_successful{instance="a"}
        values: 1 0x7 1
    alert_rule_test:
      - { alertname: SentinelConfigNotLoaded, eval_time: 5m }
      - alertname: SentinelConfigNotLoaded
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a does not run the current config.
              runbook: docs/alerts.md#sentinelconfignotloaded
      - { alertname: SentinelConfigNotLoaded, eval_time: 9m }

  - name: a page that has not changed for five weeks, until it does
    interval: 1m
    input_series:
      - series: sentinel_source_unchanged_seconds{source="books"}
        values: 3023700+60x10 stale
    alert_rule_test:
      - { alertname: SentinelDataUnchanged, eval_time: 5m }
      - alertname: SentinelDataUnchanged
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: info, source: books }
            exp_annotations:
              summary: books is healthy, and has not changed for five weeks.
              runbook: docs/alerts.md#sentineldataunchanged
      - { alertname: SentinelDataUnchanged, eval_time: 17m }

  - name: a worker that gets a new address passes; one that leaves the targets fires, as do all
    interval: 1m
    input_series:
      - series: up{job="sentinel-worker", instance="a"}
        values: 1x4 stale
      - series: up{job="sentinel-worker", instance="b"}
        values: _x7 1x12 stale _x19 1x9 stale
      - series: up{job="sentinel-worker", instance="c"}
        values: 1x49 stale
    alert_rule_test:
      - { alertname: SentinelWorkerGone, eval_time: 19m }
      - alertname: SentinelWorkerGone
        eval_time: 31m
        exp_alerts: &gone
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: There are fewer workers than there were within the last day.
              runbook: docs/alerts.md#sentinelworkergone
      - { alertname: SentinelWorkerGone, eval_time: 45m }
      - { alertname: SentinelWorkerGone, eval_time: 65m, exp_alerts: *gone }
