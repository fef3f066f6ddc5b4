# Needs four secrets in .env, beside this file. docs/operations.md has the commands.
name: sentinel

x-sentinel: &sentinel
  build: { context: ../.., dockerfile: deploy/Dockerfile }
  environment:
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    SENTINEL_TOKEN: ${SENTINEL_TOKEN:?set it in .env}
    SENTINEL_READ_TOKEN: ${SENTINEL_READ_TOKEN:?set it in .env}
    SENTINEL_PUSH_TOKEN: ${SENTINEL_PUSH_TOKEN:-}
  # Any other ${VARIABLE} that sentinel.toml names.
  env_file: [{ path: config.env, required: false }]
  # The folder, not the file: an editor that saves a new file would go unnoticed.
  volumes: [./config:/etc/sentinel:ro]
  depends_on: { postgres: { condition: service_healthy } }
  restart: unless-stopped
  stop_grace_period: 45s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: { driver: local }

services:
  sentinel:
    <<: *sentinel
    ports: ["127.0.0.1:8470:8470"]

  worker:
    <<: *sentinel
    command: [worker, --listen, "0.0.0.0:8470"]
    deploy: { replicas: 2 }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: sentinel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: while it sets itself up, a temporary server answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sentinel]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    secrets: [read_token]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    volumes:
      - ../prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sentinel.json
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/sentinel.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/sentinel.yml:ro
      - ../grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

secrets:
  read_token: { environment: SENTINEL_READ_TOKEN }

volumes:
  postgres:
  prometheus:
  alertmanager:
  grafana:
