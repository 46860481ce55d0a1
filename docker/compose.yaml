# pgsmj in front of the demo's two databases. It has no users, so its ports are published on loopback only.
x-database: &database
  image: postgres:17-bookworm
  environment:
    POSTGRES_PASSWORD: demo
  healthcheck:
    # While it loads the sample, the server does not listen on TCP.
    test: [CMD, pg_isready, --host=127.0.0.1]
    interval: 2s
    retries: 90

services:
  crm:
    <<: *database
    volumes: ["../internal/dev/demo/crm.sql:/docker-entrypoint-initdb.d/crm.sql:ro"]
  billing:
    <<: *database
    volumes: ["../internal/dev/demo/billing.sql:/docker-entrypoint-initdb.d/billing.sql:ro"]
  pgsmj:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    depends_on:
      crm: { condition: service_healthy }
      billing: { condition: service_healthy }
    environment:
      PGSMJ_SOURCE: crm=postgres://postgres@crm/postgres
      PGSMJ_SOURCE_2: billing=postgres://postgres@billing/postgres
      PGPASSWORD: demo
      PGSMJ_ALLOW_ANONYMOUS: "on"
      PGSMJ_HTTP_LISTEN: 0.0.0.0:9543
    ports: ["127.0.0.1:6543:6543", "127.0.0.1:9543:9543"]
    read_only: true
    stop_grace_period: 45s
