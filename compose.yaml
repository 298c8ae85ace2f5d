# Postgres, the API and two workers. docs/reference/deployment.md has the first steps.
x-skillgrid: &skillgrid
  build: .
  restart: unless-stopped
  # Provider keys and any other settings.
  env_file: .env
  environment:
    SKILLGRID_DATABASE_URL: postgresql://skillgrid:${POSTGRES_PASSWORD:?set it in .env}@postgres/skillgrid
    SKILLGRID_SECRET_KEYS: ${SKILLGRID_SECRET_KEYS:?set it in .env}
  depends_on:
    postgres:
      condition: service_healthy
  # Longer than SKILLGRID_DRAIN_SECONDS, so that calls in flight can return.
  stop_grace_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: skillgrid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, skillgrid]
      interval: 2s
      retries: 30

  api:
    <<: *skillgrid
    command: [serve, --no-worker, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *skillgrid
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy:
      replicas: 2

volumes:
  postgres:
