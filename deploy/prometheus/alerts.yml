# Each alert has an entry in docs/alerts.md, and cases in alerts.test.yml.
# `max` makes two daemons on one database count once. `last_over_time` bridges a restart, which
# would otherwise resolve the alert and fire it again.
groups:
  - name: sentinel-sources
    rules:
      - alert: SentinelSourceBroken
        expr: max by (source) (last_over_time(sentinel_source_broken[5m])) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.source }} publishes no new records."
          runbook: docs/alerts.md#sentinelsourcebroken

      - alert: SentinelDataStale
        expr: max by (source) (last_over_time(sentinel_source_stale_seconds[5m])) > 6 * 3600
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "New records from {{ $labels.source }} are over 6 hours late."
          runbook: docs/alerts.md#sentineldatastale

      - alert: SentinelDataUnchanged
        # Five weeks, so that a page which changes monthly stays quiet.
        expr: max by (source) (last_over_time(sentinel_source_unchanged_seconds[5m])) > 35 * 86400
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.source }} is healthy, and has not changed for five weeks."
          runbook: docs/alerts.md#sentineldataunchanged

      - alert: SentinelReviewAgeing
        expr: max(last_over_time(sentinel_reviews_waiting_seconds[5m])) > 24 * 3600
        labels: { severity: warning }
        annotations:
          summary: A review has waited for over a day.
          runbook: docs/alerts.md#sentinelreviewageing

      - alert: SentinelRepairBurst
        # At least ten, and one for every fifty sources.
        expr: >-
          sum(increase(sentinel_repairs_total{result="committed"}[30m]))
          >= clamp_min(max(sentinel_sources) / 50, 10)
        labels: { severity: warning }
        annotations:
          summary: Unusually many wrappers were repaired in the last 30 minutes.
          runbook: docs/alerts.md#sentinelrepairburst

  - name: sentinel-service
    rules:
      - alert: SentinelDown
        expr: absent(up{job="sentinel"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Sentinel daemon answers.
          runbook: docs/alerts.md#sentineldown

      - alert: SentinelProcessDown
        expr: up{job=~"sentinel|sentinel-worker"} == 0 and on () up{job="sentinel"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer. The others do its work."
          runbook: docs/alerts.md#sentinelprocessdown

      # Where workers are discovered, as in Compose, a dead one has no `up` that could be 0.
      - alert: SentinelWorkerGone
        expr: >-
          (count(up{job="sentinel-worker"}) or vector(0))
          < max_over_time(count(up{job="sentinel-worker"} == 1)[1d:1m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: There are fewer workers than there were within the last day.
          runbook: docs/alerts.md#sentinelworkergone

      - alert: SentinelStoreDown
        expr: sentinel_store_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot read the database."
          runbook: docs/alerts.md#sentinelstoredown

      - alert: SentinelScheduleLag
        expr: >-
          histogram_quantile(0.9, sum by (le) (rate(sentinel_schedule_lag_seconds_bucket[10m])))
          > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a tenth of the checks start more than a minute late.
          runbook: docs/alerts.md#sentinelschedulelag

      # The histogram above only knows of checks that start.
      - alert: SentinelChecksStalled
        expr: max(sentinel_schedule_overdue_seconds) > 15 * 60
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A source has been due for over 15 minutes, and no check of it was stored.
          runbook: docs/alerts.md#sentinelchecksstalled

      - alert: SentinelNotificationsStuck
        expr: max by (channel) (last_over_time(sentinel_notifications_waiting_seconds[5m])) > 1800
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "A message for {{ $labels.channel }} has waited for over 30 minutes."
          runbook: docs/alerts.md#sentinelnotificationsstuck

      - alert: SentinelConfigNotLoaded
        expr: sentinel_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not run the current config."
          runbook: docs/alerts.md#sentinelconfignotloaded
