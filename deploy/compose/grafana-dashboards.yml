apiVersion: 1
providers:
  - name: Sentinel
    type: file
    options: { path: /etc/grafana/dashboards }
