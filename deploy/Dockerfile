# From the top of the repository: docker build -f deploy/Dockerfile -t sentinel .
ARG PYTHON=python:3.11-slim

FROM ${PYTHON} AS build
# 1 adds Playwright and Chromium, for `render = true`.
ARG RENDER=
RUN pip install --no-cache-dir "uv>=0.9,<1"
ENV UV_PROJECT_ENVIRONMENT=/opt/sentinel UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# Dependencies first, so that a change to the code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra postgres ${RENDER:+--extra render} --no-install-project
COPY README.md ./
COPY sentinel sentinel
RUN uv sync --frozen --no-dev --extra postgres ${RENDER:+--extra render} --no-editable

FROM ${PYTHON}
ARG RENDER=
RUN if [ -n "$RENDER" ]; then \
        apt-get update && apt-get install -y --no-install-recommends chromium \
        && rm -rf /var/lib/apt/lists/*; \
    fi \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin sentinel \
    && install -d -o sentinel -g sentinel /data
COPY --from=build /opt/sentinel /opt/sentinel
ENV PATH=/opt/sentinel/bin:$PATH SENTINEL_CONFIG=/etc/sentinel/sentinel.toml
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8470
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8470, timeout=10); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["sentinel"]
CMD ["run"]
