# Put TERCET_DOMAIN and TERCET_DATABASE_PASSWORD in a file named .env. docs/deploying.md has the steps.

x-tercet: &tercet
  build:
    context: .
    args:
      EXTRAS: ${TERCET_EXTRAS:-postgres,media}
  init: true
  user: tercet
  restart: unless-stopped
  environment:
    TERCET_PUBLIC_URL: https://${TERCET_DOMAIN:?set TERCET_DOMAIN in .env, such as tercet.example.org}
    TERCET_DATABASE_URL: postgresql://tercet@postgres:5432/tercet
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${TERCET_DATABASE_PASSWORD:?set TERCET_DATABASE_PASSWORD in .env}
    TERCET_BROKER_URL: redis://redis:6379/0
    TERCET_EMAIL_URL: ${TERCET_EMAIL_URL:-}
    TERCET_OFFSITE_REPOSITORY: ${TERCET_OFFSITE_REPOSITORY:-}
    TERCET_OFFSITE_PASSWORD: ${TERCET_OFFSITE_PASSWORD:-}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
    TERCET_FEATURE_MODEL: ${TERCET_FEATURE_MODEL:-}
    TERCET_TEXT_FEATURE_MODEL: ${TERCET_TEXT_FEATURE_MODEL:-}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *tercet
    command: [tercet, serve, --host, 0.0.0.0, --port, "8000", --no-workers]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *tercet
    command: [tercet, work]
    # Answers come before fits, but a starved fit could hold a study's lock. The default is 1024.
    cpu_shares: 335
    healthcheck:
      test: [CMD, tercet, work, --check]
      interval: 1m
      start_period: 2m

  postgres:
    image: postgres:15
    restart: unless-stopped
    # Without these, a failed statement would put tokens and panel ids in the log.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: tercet
      POSTGRES_PASSWORD: ${TERCET_DATABASE_PASSWORD:?set TERCET_DATABASE_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, tercet]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only run ids, which the database sends again.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 10s

  caddy:
    image: caddy:2.11
    restart: unless-stopped
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      TERCET_DOMAIN: ${TERCET_DOMAIN}
    ports:
      - "80:80"
      - "443:443"
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
      interval: 10s
    depends_on:
      - web

networks:
  default:
    # Otherwise Docker relays IPv6 visitors from one address of its own, and they all share a rate limit.
    enable_ipv6: true

volumes:
  certificates:
  data:
  postgres:
