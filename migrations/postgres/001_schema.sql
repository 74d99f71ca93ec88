-- The SQLite schema explains the tables.

-- +goose Up

CREATE TABLE branches (
    id         TEXT PRIMARY KEY,
    parent_id  TEXT REFERENCES branches (id),
    root_id    TEXT NOT NULL,
    platform   TEXT NOT NULL,
    workspace  TEXT NOT NULL,
    channel    TEXT NOT NULL,
    thread     TEXT NOT NULL,
    starter    TEXT NOT NULL,
    subject    TEXT NOT NULL,
    closed     BOOLEAN NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL DEFAULT 0,
    wake_at    BIGINT NOT NULL,
    head       TEXT NOT NULL
);
CREATE INDEX branches_by_thread ON branches (platform, workspace, channel, thread, started_at);
CREATE INDEX branches_by_channel ON branches (platform, workspace, channel, closed, started_at);
CREATE INDEX branches_by_starter ON branches (starter, closed);
CREATE INDEX branches_by_parent ON branches (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX branches_by_subject ON branches (subject, started_at) WHERE subject <> '';
CREATE INDEX branches_by_age ON branches (started_at);
CREATE INDEX branches_by_end ON branches (ended_at) WHERE ended_at > 0;
CREATE INDEX branches_by_timer ON branches (platform, wake_at) WHERE wake_at > 0;

CREATE TABLE entries (
    branch_id TEXT NOT NULL REFERENCES branches (id),
    seq       INTEGER NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (branch_id, seq)
);

CREATE TABLE turns (
    branch_id   TEXT NOT NULL REFERENCES branches (id),
    id          INTEGER NOT NULL,
    platform    TEXT NOT NULL,
    engine      TEXT NOT NULL,
    attempt     INTEGER NOT NULL DEFAULT 0,
    queued_at   BIGINT NOT NULL,
    not_before  BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT NOT NULL DEFAULT 0,
    activity    TEXT NOT NULL DEFAULT '',
    tail        TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (branch_id, id)
);
CREATE INDEX turns_by_engine ON turns (engine, lease_until, queued_at, id);
CREATE INDEX turns_by_wait ON turns (not_before);

CREATE TABLE posts (
    id        BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    branch_id TEXT NOT NULL REFERENCES branches (id),
    platform  TEXT NOT NULL,
    entry     INTEGER NOT NULL,
    card      TEXT NOT NULL,
    op        TEXT NOT NULL,
    owed_at   BIGINT NOT NULL
);
CREATE INDEX posts_by_branch ON posts (branch_id, id);

CREATE TABLE receipts (
    branch_id  TEXT NOT NULL REFERENCES branches (id),
    entry      INTEGER NOT NULL,
    card       TEXT NOT NULL,
    part       INTEGER NOT NULL,
    post_id    BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    digest     TEXT NOT NULL,
    PRIMARY KEY (branch_id, entry, card, part)
);

CREATE TABLE vectors (
    branch_id TEXT NOT NULL REFERENCES branches (id),
    model     TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    chunks    INTEGER NOT NULL,
    floats    BYTEA NOT NULL,
    PRIMARY KEY (branch_id, model, seq)
);

CREATE TABLE events (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL,
    held    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX events_by_age ON events (seen_at);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    held_until BIGINT NOT NULL
);

CREATE TABLE spending (
    day    TEXT PRIMARY KEY,
    tokens BIGINT NOT NULL
);

CREATE TABLE shelves (
    id      INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    scope   TEXT NOT NULL,
    project TEXT NOT NULL,
    UNIQUE (scope, project)
);

CREATE TABLE precedents (
    stamp     BIGINT PRIMARY KEY,
    branch_id TEXT NOT NULL UNIQUE,
    shelf     INTEGER NOT NULL REFERENCES shelves (id),
    body      TEXT NOT NULL,
    terms     TEXT NOT NULL
);

CREATE TABLE postings (
    shelf  INTEGER NOT NULL,
    term   TEXT COLLATE "C" NOT NULL,
    weight INTEGER NOT NULL,
    stamp  BIGINT NOT NULL,
    PRIMARY KEY (shelf, term, weight, stamp)
);
