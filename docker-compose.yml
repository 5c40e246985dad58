# The gateway on PostgreSQL and Redis. Copy .env.example to .env first; see docs/deployment.md.
name: waypost

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # which rotates its files

x-waypost: &waypost
  <<: *service
  build:
    context: .
    dockerfile: deploy/Dockerfile
  env_file: .env
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s # draining takes at most 10 s

services:
  gateway:
    <<: *waypost
    environment:
      WAYPOST_DATABASE_URL: postgres://waypost@postgres/waypost?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      WAYPOST_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis
    ports:
      - 127.0.0.1:8080:8080 # callbacks, for a reverse proxy on this host
      - 127.0.0.1:8081:8081 # admin
    volumes:
      - gateway:/var/lib/waypost
    networks: [default, storage]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  relay:
    <<: *waypost
    profiles: [relay]
    command: [relay]
    environment:
      WAYPOST_RELAY_LISTEN: 0.0.0.0:8082
    ports:
      - 127.0.0.1:8082:8082
    volumes:
      - relay:/var/lib/waypost
    healthcheck:
      test: [CMD, waypost, health, --relay]

  postgres:
    <<: *service
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: waypost
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [storage]
    shm_size: 256m
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=waypost]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:8-alpine
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    networks: [storage]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m

networks:
  storage:
    internal: true

volumes:
  gateway:
  relay:
  postgres:
  redis:
