# docs/deployment.md shows how to make the three secrets, and how to add workers.
name: conjugant

x-conjugant: &conjugant
  image: conjugant:local
  pull_policy: never  # `api` builds it for all roles
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  CONJUGANT_DATABASE: postgresql://conjugant@postgres/conjugant
  PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}

x-cluster: &cluster
  RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set RAY_AUTH_TOKEN in .env}

x-often: &often
  interval: 10s
  timeout: 5s
  start_period: 60s

services:
  postgres:
    image: postgres:15.14-bookworm
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: conjugant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, conjugant]

  api:
    <<: *conjugant
    build: .
    command: [serve, --host, 0.0.0.0, --no-dispatcher]
    environment:
      <<: *database
      CONJUGANT_TOKEN: ${CONJUGANT_TOKEN:?set CONJUGANT_TOKEN in .env}
    ports: ["${API_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *often
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/healthz")

  head:
    <<: *conjugant
    command: [node, --cpus, "0", --dispatcher]
    shm_size: 1gb
    environment:
      <<: [*database, *cluster]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, 'import socket; socket.create_connection(("head", 6379))']

  worker:
    <<: *conjugant
    command: [node, --join, "head:6379", --cpus, "${WORKER_CPUS:-1}"]
    shm_size: 1gb
    environment: *cluster
    volumes: ["kernels:/home/conjugant/.cache"]
    depends_on:
      head: {condition: service_healthy}
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "grep -qsx raylet /proc/[0-9]*/comm"]

volumes:
  database:
  kernels:
