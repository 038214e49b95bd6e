# Postgres, the server and its workers. Settings and secrets go in a file .env
# beside this one, which docs/operations.md shows how to make.
#
#   docker compose up -d --scale worker=3

name: checkup

x-checkup: &checkup
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    # The password stays out of the URL, where it would need escaping.
    CHECKUP_DATABASE_URL: postgres://checkup@postgres/checkup?sslmode=disable
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env to a long random string}
    CHECKUP_TOKEN: ${CHECKUP_TOKEN:?set it in .env to a long random string}
  depends_on:
    postgres:
      condition: service_healthy
  stop_grace_period: 1m # a worker waits 25 s for requests in flight
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # An ERROR in the server's log can quote a conversation; LOG ranks above it.
    command: >-
      postgres -c max_connections=250 -c shared_buffers=256MB -c max_wal_size=2GB -c jit=off
      -c wal_recycle=off -c log_min_messages=log -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 256mb
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: checkup
      POSTGRES_PASSWORD: *password
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's first start runs a socket-only server for a moment.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=checkup]
      interval: 2s
      retries: 60

  server:
    <<: *checkup
    command: [serve, --no-worker, --listen, "0.0.0.0:8080"]
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080

  worker:
    <<: *checkup
    command: [worker]

volumes:
  data:
