# The bot with PostgreSQL. See docs/deploy.md.
name: roundtable

services:
  bot:
    build:
      context: .
      target: ${ROUNDTABLE_TARGET:-bot} # or agent-clis
      args:
        VERSION: ${ROUNDTABLE_VERSION:-}
    restart: unless-stopped
    # Tokens and API keys.
    env_file:
      - path: .env
        required: false
    environment:
      ROUNDTABLE_DATABASE: postgres://roundtable@db/roundtable?sslmode=disable
      # Kept out of the URL, so that it needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - data:/data
      # - ./roundtable.toml:/data/roundtable.toml:ro
      # - /srv/shop:/projects/shop:ro
      # For a git@… remote: a read-only deploy key that belongs to user 10001, with mode 600.
      # - /srv/keys/shop:/data/.ssh/id_ed25519:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      db:
        condition: service_healthy

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: roundtable
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    volumes:
      - db:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that first sets up the data listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=roundtable]
      interval: 5s
      retries: 12

volumes:
  data:
  db:
