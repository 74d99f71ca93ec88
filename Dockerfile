# docker build -t roundtable .                          the bot, for engines that are HTTP APIs
# docker build -t roundtable --target agent-clis .      also Claude Code, Codex, Gemini CLI and opencode

FROM golang:1.26-trixie AS build
WORKDIR /src
COPY . .
# What --version prints.
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -ldflags "-s -w -X main.release=$VERSION" -o roundtable ./cmd/roundtable

FROM debian:trixie-slim AS base
# Checkouts mounted under /projects belong to the host's users, which git would refuse.
# A fetch cannot prompt, so ssh records a new host's key in the volume, and refuses a changed one.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory '/projects/*' \
    && printf '%s\n' 'StrictHostKeyChecking accept-new' 'UserKnownHostsFile /data/known_hosts /data/.ssh/known_hosts' \
        > /etc/ssh/ssh_config.d/roundtable.conf \
    && groupadd --gid 10001 roundtable \
    && useradd --uid 10001 --gid 10001 --home-dir /data roundtable \
    && install -d -m 700 -o roundtable -g roundtable /data
# The volume is the working folder (config, SQLite) and the home (logins), and holds the cache (snapshots, git mirrors).
ENV HOME=/data XDG_CACHE_HOME=/data/cache ROUNDTABLE_LISTEN=0.0.0.0:8787
WORKDIR /data
VOLUME /data
EXPOSE 8787
USER 10001:10001
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD curl -fsS --noproxy '*' "http://127.0.0.1:${ROUNDTABLE_LISTEN##*:}/readyz" || exit 1
# tini reaps what git and the agent CLIs leave behind.
ENTRYPOINT ["tini", "--", "roundtable"]
CMD ["serve"]

FROM base AS agent-clis
USER root
# The script pins the versions that the tests confine.
COPY .ci/agent-clis /tmp/install/
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap nodejs npm ripgrep \
    && HOME=/tmp/install bash /tmp/install/agent-clis /opt/agent-clis \
    && rm -rf /var/lib/apt/lists/* /tmp/install
ENV PATH=/opt/agent-clis/bin:$PATH
USER 10001:10001
COPY --from=build /src/roundtable /usr/local/bin/

# The last stage is the default.
FROM base AS bot
COPY --from=build /src/roundtable /usr/local/bin/
