CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
CREATE TABLE branches (
    id         TEXT PRIMARY KEY,
    parent_id  TEXT REFERENCES branches (id),
    root_id    TEXT NOT NULL,
    platform   TEXT NOT NULL,
    workspace  TEXT NOT NULL,
    channel    TEXT NOT NULL,
    thread     TEXT NOT NULL,
    creator    TEXT NOT NULL,
    review_key    TEXT NOT NULL,
    closed     BOOLEAN NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL DEFAULT 0,
    next_timer_at    BIGINT NOT NULL,
    state_json       TEXT NOT NULL
, state_version INTEGER NOT NULL DEFAULT 2);
CREATE INDEX branches_by_thread ON branches (platform, workspace, channel, thread, started_at);
CREATE INDEX branches_by_channel ON branches (platform, workspace, channel, closed, started_at);
CREATE INDEX branches_by_parent ON branches (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX branches_by_timer ON branches (platform, next_timer_at) WHERE next_timer_at > 0;
CREATE TABLE entries (
    branch_id TEXT NOT NULL REFERENCES branches (id),
    seq       INTEGER NOT NULL,
    entry_json      TEXT NOT NULL,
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
    lease_expires_at BIGINT NOT NULL DEFAULT 0,
    activity    TEXT NOT NULL DEFAULT '',
    tail        TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (branch_id, id)
);
CREATE INDEX turns_by_engine ON turns (engine, lease_expires_at, queued_at, id);
CREATE TABLE "outbox" (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    branch_id TEXT NOT NULL REFERENCES branches (id),
    platform  TEXT NOT NULL,
    entry_seq     INTEGER NOT NULL,
    card      TEXT NOT NULL,
    op        TEXT NOT NULL,
    enqueued_at   BIGINT NOT NULL
);
CREATE TABLE "sent_messages" (
    branch_id  TEXT NOT NULL REFERENCES branches (id),
    entry_seq      INTEGER NOT NULL,
    card       TEXT NOT NULL,
    part_index       INTEGER NOT NULL,
    outbox_id    BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    digest     TEXT NOT NULL,
    PRIMARY KEY (branch_id, entry_seq, card, part_index)
);
CREATE TABLE vectors (
    branch_id TEXT NOT NULL REFERENCES branches (id),
    model     TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    chunk_count    INTEGER NOT NULL,
    floats    BLOB NOT NULL,
    PRIMARY KEY (branch_id, model, seq)
);
CREATE TABLE events (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL,
    pending_input    TEXT NOT NULL DEFAULT ''
, branch_id TEXT NOT NULL DEFAULT '');
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE TABLE "daily_token_usage" (
    day    TEXT PRIMARY KEY,
    tokens BIGINT NOT NULL
, usd DOUBLE PRECISION NOT NULL DEFAULT 0);
CREATE TABLE "search_partitions" (
    id      INTEGER PRIMARY KEY,
    scope   TEXT NOT NULL,
    project TEXT NOT NULL,
    UNIQUE (scope, project)
);
CREATE TABLE "search_documents" (
    document_id     INTEGER PRIMARY KEY,
    branch_id TEXT NOT NULL UNIQUE,
    partition_id     INTEGER NOT NULL REFERENCES "search_partitions" (id),
    result_json      TEXT NOT NULL,
    terms_json     TEXT NOT NULL
);
CREATE TABLE postings (
    partition_id  INTEGER NOT NULL,
    term   TEXT NOT NULL,
    weight INTEGER NOT NULL,
    document_id  INTEGER NOT NULL,
    PRIMARY KEY (partition_id, term, weight, document_id)
) WITHOUT ROWID;
CREATE INDEX events_by_seen_at ON events (seen_at);
CREATE INDEX branches_by_creator ON branches (creator, closed);
CREATE INDEX branches_by_review_key ON branches (review_key, started_at) WHERE review_key <> '';
CREATE INDEX branches_by_started_at ON branches (started_at);
CREATE INDEX branches_by_ended_at ON branches (ended_at) WHERE ended_at > 0;
CREATE INDEX turns_by_not_before ON turns (not_before);
CREATE INDEX outbox_by_branch ON outbox (branch_id, id);
CREATE TABLE daily_spend (
    day              TEXT NOT NULL,
    platform         TEXT NOT NULL,
    workspace        TEXT NOT NULL,
    channel          TEXT NOT NULL,
    private          BOOLEAN NOT NULL,
    person_platform  TEXT NOT NULL,
    person_workspace TEXT NOT NULL,
    person_id        TEXT NOT NULL,
    engine           TEXT NOT NULL,
    person_name      TEXT NOT NULL,
    input_tokens     BIGINT NOT NULL,
    output_tokens    BIGINT NOT NULL,
    usd              DOUBLE PRECISION NOT NULL,
    unpriced         BOOLEAN NOT NULL,
    estimated        BOOLEAN NOT NULL,
    PRIMARY KEY (day, platform, workspace, channel, private, person_platform, person_workspace, person_id, engine)
);
CREATE TABLE inbox_entries (
    branch_id   TEXT NOT NULL REFERENCES branches (id),
    person_key  TEXT NOT NULL,
    is_pending  BOOLEAN NOT NULL,
    deadline_at BIGINT NOT NULL DEFAULT 9223372036854775807,
    added_at    BIGINT NOT NULL,
    PRIMARY KEY (branch_id, person_key, is_pending)
);
CREATE INDEX inbox_entries_by_person ON inbox_entries (person_key, is_pending, deadline_at, added_at DESC);
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-10 03:47:08');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-10 03:47:08');
INSERT INTO goose_db_version VALUES (3, 2, 1, '2027-01-10 03:47:08');
INSERT INTO branches VALUES ('dvkcgxunxc', NULL, 'dvkcgxunxc', 'slack', 'T0HOME', 'C0001', '1799552829.138127', 'slack:T0HOME:U0001', '', 0, 1799552829016489, 1799552829904594, 0, '{"id":"dvkcgxunxc","root":"dvkcgxunxc","location":{"platform":"slack","workspace":"T0HOME","channel":"C0001","thread":"1799552829.138127"},"creator":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"},"reply_to":"http://127.0.0.1:33585/respond/hook-000002","topic":"Shard the orders database?","kind":"roundtable","mode":"crosscheck","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"merge_status":"active","run_state":"paused","started_at":"2027-01-10T03:47:09.016489993Z","participants":[{"name":"ann","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of ann.","total_usage":{"input_tokens":2290,"output_tokens":79,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"bob","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of bob.","total_usage":{"input_tokens":2290,"output_tokens":79,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"cy","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of cy.","total_usage":{"input_tokens":2290,"output_tokens":77,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}],"moderators":[{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}],"round":{"number":4,"kind":"debate","start_seq":15,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}]},"claims":[{"id":4,"author":"ann","text":"A fact from ann.","result":"unverified"},{"id":5,"author":"bob","text":"A fact from bob.","result":"unverified"},{"id":6,"author":"cy","text":"A fact from cy.","result":"unverified"}],"items":[{"number":1,"version":2,"text":"Shard it behind a flag.","opened_seq":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}],"total_usage":{"input_tokens":6870,"output_tokens":235,"unpriced":true},"counters":{"entry_count":41,"last_turn_id":15,"round_count":3,"reply_count":6,"round_reply_count":6,"claim_count":6,"proposal_count":0,"record_count":1,"last_record_change_seq":40,"last_record_seq":41,"last_posted_record_seq":41}}', 2);
INSERT INTO branches VALUES ('i5ytompo2j', NULL, 'i5ytompo2j', 'local', '', 'LOCAL', 'i5ytompo2j', 'local::operator', '', 0, 1799552829958005, 0, 0, '{"id":"i5ytompo2j","root":"i5ytompo2j","location":{"platform":"local","channel":"LOCAL","thread":"i5ytompo2j"},"creator":{"platform":"local","id":"operator","name":"operator"},"topic":"Drop the cache?","kind":"roundtable","mode":"crosscheck","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"merge_status":"active","run_state":"waiting","started_at":"2027-01-10T03:47:09.958005852Z","participants":[{"name":"ann","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of ann.","total_usage":{"input_tokens":1358,"output_tokens":50,"unpriced":true},"last_reply_usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}},{"name":"bob","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of bob.","total_usage":{"input_tokens":1040,"output_tokens":45,"unpriced":true},"last_reply_usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}},{"name":"cy","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of cy.","total_usage":{"input_tokens":1039,"output_tokens":44,"unpriced":true},"last_reply_usage":{"input_tokens":313,"output_tokens":23,"unpriced":true}}],"moderators":[{"platform":"local","id":"operator","name":"operator"}],"round":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}],"claims":[{"id":1,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"bob","stance":"support","reason":"it holds"}]},{"id":3,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"checker":"bob","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]}],"proposals":[{"id":1,"author":"ann","text":"The view of ann.","is_position":true},{"id":2,"author":"bob","text":"The view of bob.","is_position":true},{"id":3,"author":"cy","text":"The view of cy.","is_position":true}]},"items":[{"number":1,"version":1,"text":"Drop it.","optional":true,"opened_seq":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"outcome":"approved"}],"total_usage":{"input_tokens":3437,"output_tokens":139,"unpriced":true},"counters":{"entry_count":23,"last_turn_id":10,"round_count":2,"reply_count":4,"round_reply_count":3,"claim_count":3,"proposal_count":0,"record_count":0,"last_record_change_seq":22,"last_record_seq":0,"last_posted_record_seq":0}}', 2);
INSERT INTO branches VALUES ('e67ivm6opr', NULL, 'e67ivm6opr', 'local', '', 'LOCAL', 'e67ivm6opr', 'local::operator', '', 0, 1799552830064579, 0, 0, '{"id":"e67ivm6opr","root":"e67ivm6opr","location":{"platform":"local","channel":"LOCAL","thread":"e67ivm6opr"},"creator":{"platform":"local","id":"operator","name":"operator"},"topic":"Rewrite the importer?","kind":"roundtable","mode":"deliberative","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"merge_status":"active","run_state":"running","started_at":"2027-01-10T03:47:10.064579543Z","participants":[{"name":"ann","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of ann.","total_usage":{"input_tokens":315,"output_tokens":24,"unpriced":true},"last_reply_usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}},{"name":"bob","engine":"mock","model":"mock-1","reads_long_documents":true,"total_usage":{"input_tokens":0,"output_tokens":0},"last_reply_usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of cy.","total_usage":{"input_tokens":315,"output_tokens":24,"unpriced":true},"last_reply_usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}}],"moderators":[{"platform":"local","id":"operator","name":"operator"}],"round":{"number":1,"kind":"draft","in_progress":true,"start_seq":2,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"running","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"done","usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}}]},"turns":[{"id":2,"participant":"bob","purpose":"speak","round":1,"request_seq":2,"last_visible_seq":2,"draft":true,"attempt":1,"running":true,"engine":"mock"}],"claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"unverified"},{"id":2,"author":"cy","text":"A fact from cy.","result":"unverified"}],"total_usage":{"input_tokens":630,"output_tokens":48,"unpriced":true},"counters":{"entry_count":4,"last_turn_id":3,"round_count":1,"reply_count":2,"round_reply_count":2,"claim_count":2,"proposal_count":0,"record_count":0,"last_record_change_seq":4,"last_record_seq":0,"last_posted_record_seq":0}}', 2);
INSERT INTO entries VALUES ('dvkcgxunxc', 1, '{"seq":1,"kind":"branch_opened","created_at":"2027-01-10T03:47:09.016489993Z","author":"mia","text":"Shard the orders database?"}');
INSERT INTO entries VALUES ('dvkcgxunxc', 2, '{"seq":2,"kind":"round_started","created_at":"2027-01-10T03:47:09.016489993Z","round":1,"round_snapshot":{"number":1,"kind":"draft","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}],"check_follows":true}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 3, '{"seq":3,"kind":"reply","created_at":"2027-01-10T03:47:09.124801166Z","round":1,"author":"bob","text":"bob speaks in round 1.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech2x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of bob.","claims":[{"id":1,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":316,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 4, '{"seq":4,"kind":"reply","created_at":"2027-01-10T03:47:09.139899904Z","round":1,"author":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech1x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of ann.","claims":[{"id":2,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":316,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 5, '{"seq":5,"kind":"reply","created_at":"2027-01-10T03:47:09.149637771Z","round":1,"author":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech3x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of cy.","claims":[{"id":3,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":316,"output_tokens":23,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 6, '{"seq":6,"kind":"round_ended","created_at":"2027-01-10T03:47:09.149637771Z","round":1,"round_snapshot":{"number":1,"kind":"draft","start_seq":2,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":316,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":316,"output_tokens":24,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":316,"output_tokens":23,"unpriced":true}}],"check_follows":true}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 7, '{"seq":7,"kind":"round_started","created_at":"2027-01-10T03:47:09.149637771Z","round":2,"round_snapshot":{"number":2,"kind":"check","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 8, '{"seq":8,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.191077913Z","round":2,"author":"ann","text":"C3: SUPPORT it holds\nC1: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 9, '{"seq":9,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.240201581Z","round":2,"author":"cy","text":"C2: SUPPORT it holds\nC1: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 10, '{"seq":10,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.255017472Z","round":2,"author":"bob","text":"C2: SUPPORT it holds\nC3: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 11, '{"seq":11,"kind":"round_ended","created_at":"2027-01-10T03:47:09.255017472Z","round":2,"round_snapshot":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}}],"claims":[{"id":1,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"checker":"bob","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]},{"id":3,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"bob","stance":"support","reason":"it holds"}]}],"proposals":[{"id":1,"author":"ann","text":"The view of ann.","is_position":true},{"id":2,"author":"bob","text":"The view of bob.","is_position":true},{"id":3,"author":"cy","text":"The view of cy.","is_position":true}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 12, '{"seq":12,"kind":"moderator_prompt","created_at":"2027-01-10T03:47:09.255017472Z","round":2,"round_snapshot":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":353,"output_tokens":11,"unpriced":true}}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 13, '{"seq":13,"kind":"comment","created_at":"2027-01-10T03:47:09.497876507Z","round":2,"author":"raj","text":"Mind the sale."}');
INSERT INTO entries VALUES ('dvkcgxunxc', 14, '{"seq":14,"kind":"steering_note","created_at":"2027-01-10T03:47:09.516554614Z","round":3,"author":"mia","text":"Focus on cost"}');
INSERT INTO entries VALUES ('dvkcgxunxc', 15, '{"seq":15,"kind":"round_started","created_at":"2027-01-10T03:47:09.516554614Z","round":4,"round_snapshot":{"number":4,"kind":"debate","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 16, '{"seq":16,"kind":"reply","created_at":"2027-01-10T03:47:09.528725756Z","round":4,"author":"ann","text":"ann speaks in round 4.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech4x.","reply":{"purpose":"speak","request_seq":15,"model":"mock-1","position":"The view of ann.","claims":[{"id":4,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 17, '{"seq":17,"kind":"reply","created_at":"2027-01-10T03:47:09.543843665Z","round":4,"author":"bob","text":"bob speaks in round 4.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech5x.","reply":{"purpose":"speak","request_seq":15,"model":"mock-1","position":"The view of bob.","claims":[{"id":5,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 18, '{"seq":18,"kind":"reply","created_at":"2027-01-10T03:47:09.560431592Z","round":4,"author":"cy","text":"cy speaks in round 4.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech6x.","reply":{"purpose":"speak","request_seq":15,"model":"mock-1","position":"The view of cy.","claims":[{"id":6,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 19, '{"seq":19,"kind":"round_ended","created_at":"2027-01-10T03:47:09.560431592Z","round":4,"round_snapshot":{"number":4,"kind":"debate","start_seq":15,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 20, '{"seq":20,"kind":"moderator_prompt","created_at":"2027-01-10T03:47:09.560431592Z","round":4,"round_snapshot":{"number":4,"kind":"debate","start_seq":15,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}]}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 21, '{"seq":21,"kind":"item_opened","created_at":"2027-01-10T03:47:09.6412001Z","round":4,"author":"mia","text":"Shard it.","item":{"number":1,"version":1,"text":"Shard it.","opened_seq":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"remind_at":"2027-01-11T03:47:09.6412001Z","outcome":"open"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 22, '{"seq":22,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.663143987Z","round":4,"author":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","request_seq":21,"model":"mock-1","usage":{"input_tokens":505,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 23, '{"seq":23,"kind":"ballot","created_at":"2027-01-10T03:47:09.663143987Z","round":4,"author":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 24, '{"seq":24,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.675564844Z","round":4,"author":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","request_seq":21,"model":"mock-1","usage":{"input_tokens":505,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 25, '{"seq":25,"kind":"ballot","created_at":"2027-01-10T03:47:09.675564844Z","round":4,"author":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 26, '{"seq":26,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.690855067Z","round":4,"author":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","request_seq":21,"model":"mock-1","usage":{"input_tokens":505,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 27, '{"seq":27,"kind":"ballot","created_at":"2027-01-10T03:47:09.690855067Z","round":4,"author":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 28, '{"seq":28,"kind":"partial_tally","created_at":"2027-01-10T03:47:09.690855067Z","round":4,"item":{"number":1,"version":1,"text":"Shard it.","opened_seq":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"remind_at":"2027-01-11T03:47:09.6412001Z","outcome":"open"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 29, '{"seq":29,"kind":"ballot","created_at":"2027-01-10T03:47:09.760809374Z","round":4,"author":"mia","ballot":{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 30, '{"seq":30,"kind":"item_closed","created_at":"2027-01-10T03:47:09.760809374Z","round":4,"item":{"number":1,"version":1,"text":"Shard it.","opened_seq":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."}],"outcome":"blocked"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 31, '{"seq":31,"kind":"item_opened","created_at":"2027-01-10T03:47:09.801846928Z","round":4,"author":"mia","text":"Shard it behind a flag.","item":{"number":1,"version":2,"text":"Shard it behind a flag.","opened_seq":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"remind_at":"2027-01-11T03:47:09.801846928Z","outcome":"open"},"previous_item":{"number":1,"version":1,"text":"Shard it.","opened_seq":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."}],"outcome":"blocked"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 32, '{"seq":32,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.831812129Z","round":4,"author":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","request_seq":31,"model":"mock-1","usage":{"input_tokens":534,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 33, '{"seq":33,"kind":"ballot","created_at":"2027-01-10T03:47:09.831812129Z","round":4,"author":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":2,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 34, '{"seq":34,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.840905387Z","round":4,"author":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","request_seq":31,"model":"mock-1","usage":{"input_tokens":534,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 35, '{"seq":35,"kind":"ballot","created_at":"2027-01-10T03:47:09.840905387Z","round":4,"author":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":2,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 36, '{"seq":36,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.847692761Z","round":4,"author":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","request_seq":31,"model":"mock-1","usage":{"input_tokens":534,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 37, '{"seq":37,"kind":"ballot","created_at":"2027-01-10T03:47:09.847692761Z","round":4,"author":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":2,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 38, '{"seq":38,"kind":"partial_tally","created_at":"2027-01-10T03:47:09.847692761Z","round":4,"item":{"number":1,"version":2,"text":"Shard it behind a flag.","opened_seq":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"remind_at":"2027-01-11T03:47:09.801846928Z","outcome":"open"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 39, '{"seq":39,"kind":"ballot","created_at":"2027-01-10T03:47:09.904594602Z","round":4,"author":"mia","ballot":{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"},"item":{"number":1,"version":2,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 40, '{"seq":40,"kind":"item_closed","created_at":"2027-01-10T03:47:09.904594602Z","round":4,"item":{"number":1,"version":2,"text":"Shard it behind a flag.","opened_seq":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}}');
INSERT INTO entries VALUES ('dvkcgxunxc', 41, '{"seq":41,"kind":"record","created_at":"2027-01-10T03:47:09.904594602Z","round":4,"record":{"version":1,"run_state":"paused","items":[{"number":1,"version":2,"text":"Shard it behind a flag.","opened_seq":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}],"participants":[{"name":"ann","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of ann.","total_usage":{"input_tokens":2290,"output_tokens":79,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"bob","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of bob.","total_usage":{"input_tokens":2290,"output_tokens":79,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":24,"unpriced":true}},{"name":"cy","engine":"mock","model":"mock-1","reads_long_documents":true,"position":"The view of cy.","total_usage":{"input_tokens":2290,"output_tokens":77,"unpriced":true},"last_reply_usage":{"input_tokens":582,"output_tokens":23,"unpriced":true}}],"moderators":[{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}],"total_usage":{"input_tokens":6870,"output_tokens":235,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 1, '{"seq":1,"kind":"branch_opened","created_at":"2027-01-10T03:47:09.958005852Z","author":"operator","text":"Drop the cache?"}');
INSERT INTO entries VALUES ('i5ytompo2j', 2, '{"seq":2,"kind":"round_started","created_at":"2027-01-10T03:47:09.958005852Z","round":1,"round_snapshot":{"number":1,"kind":"draft","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}],"check_follows":true}}');
INSERT INTO entries VALUES ('i5ytompo2j', 3, '{"seq":3,"kind":"reply","created_at":"2027-01-10T03:47:09.969600277Z","round":1,"author":"bob","text":"bob speaks in round 1.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech9x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of bob.","claims":[{"id":1,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 4, '{"seq":4,"kind":"reply","created_at":"2027-01-10T03:47:09.97097151Z","round":1,"author":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech7x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of cy.","claims":[{"id":2,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":313,"output_tokens":23,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 5, '{"seq":5,"kind":"reply","created_at":"2027-01-10T03:47:09.975672256Z","round":1,"author":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech8x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of ann.","claims":[{"id":3,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 6, '{"seq":6,"kind":"round_ended","created_at":"2027-01-10T03:47:09.975672256Z","round":1,"round_snapshot":{"number":1,"kind":"draft","start_seq":2,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":314,"output_tokens":24,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":313,"output_tokens":23,"unpriced":true}}],"check_follows":true}}');
INSERT INTO entries VALUES ('i5ytompo2j', 7, '{"seq":7,"kind":"round_started","created_at":"2027-01-10T03:47:09.975672256Z","round":2,"round_snapshot":{"number":2,"kind":"check","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('i5ytompo2j', 8, '{"seq":8,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.987016046Z","round":2,"author":"cy","text":"C1: SUPPORT it holds\nC3: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 9, '{"seq":9,"kind":"raw_reply","created_at":"2027-01-10T03:47:09.997402073Z","round":2,"author":"ann","text":"C2: SUPPORT it holds\nC1: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 10, '{"seq":10,"kind":"raw_reply","created_at":"2027-01-10T03:47:10.003281852Z","round":2,"author":"bob","text":"C3: SUPPORT it holds\nC2: SUPPORT it holds","reply":{"purpose":"check","request_seq":7,"model":"mock-1","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 11, '{"seq":11,"kind":"round_ended","created_at":"2027-01-10T03:47:10.003281852Z","round":2,"round_snapshot":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}],"claims":[{"id":1,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"checker":"ann","stance":"support","reason":"it holds"},{"checker":"bob","stance":"support","reason":"it holds"}]},{"id":3,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"checker":"bob","stance":"support","reason":"it holds"},{"checker":"cy","stance":"support","reason":"it holds"}]}],"proposals":[{"id":1,"author":"ann","text":"The view of ann.","is_position":true},{"id":2,"author":"bob","text":"The view of bob.","is_position":true},{"id":3,"author":"cy","text":"The view of cy.","is_position":true}]}}');
INSERT INTO entries VALUES ('i5ytompo2j', 12, '{"seq":12,"kind":"moderator_prompt","created_at":"2027-01-10T03:47:10.003281852Z","round":2,"round_snapshot":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}]}}');
INSERT INTO entries VALUES ('i5ytompo2j', 13, '{"seq":13,"kind":"item_opened","created_at":"2027-01-10T03:47:10.015236043Z","round":2,"author":"operator","text":"Drop it.","item":{"number":1,"version":1,"text":"Drop it.","optional":true,"opened_seq":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"remind_at":"2027-01-11T03:47:10.015236043Z","outcome":"open"}}');
INSERT INTO entries VALUES ('i5ytompo2j', 14, '{"seq":14,"kind":"raw_reply","created_at":"2027-01-10T03:47:10.026722596Z","round":2,"author":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","request_seq":13,"model":"mock-1","usage":{"input_tokens":376,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 15, '{"seq":15,"kind":"ballot","created_at":"2027-01-10T03:47:10.026722596Z","round":2,"author":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('i5ytompo2j', 16, '{"seq":16,"kind":"raw_reply","created_at":"2027-01-10T03:47:10.032057302Z","round":2,"author":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","request_seq":13,"model":"mock-1","usage":{"input_tokens":376,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 17, '{"seq":17,"kind":"ballot","created_at":"2027-01-10T03:47:10.032057302Z","round":2,"author":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('i5ytompo2j', 18, '{"seq":18,"kind":"raw_reply","created_at":"2027-01-10T03:47:10.036842412Z","round":2,"author":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","request_seq":13,"model":"mock-1","usage":{"input_tokens":376,"output_tokens":10,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 19, '{"seq":19,"kind":"ballot","created_at":"2027-01-10T03:47:10.036842412Z","round":2,"author":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":1,"text":"","opened_seq":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('i5ytompo2j', 20, '{"seq":20,"kind":"item_closed","created_at":"2027-01-10T03:47:10.036842412Z","round":2,"item":{"number":1,"version":1,"text":"Drop it.","optional":true,"opened_seq":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"outcome":"approved"}}');
INSERT INTO entries VALUES ('i5ytompo2j', 21, '{"seq":21,"kind":"question","created_at":"2027-01-10T03:47:10.04726954Z","round":2,"author":"operator","text":"Why?","recipients":["ann"]}');
INSERT INTO entries VALUES ('i5ytompo2j', 22, '{"seq":22,"kind":"reply","created_at":"2027-01-10T03:47:10.054628874Z","round":2,"author":"ann","text":"ann gives an answer.","reply":{"purpose":"answer","request_seq":21,"model":"mock-1","usage":{"input_tokens":318,"output_tokens":5,"unpriced":true}}}');
INSERT INTO entries VALUES ('i5ytompo2j', 23, '{"seq":23,"kind":"moderator_prompt","created_at":"2027-01-10T03:47:10.054628874Z","round":2,"round_snapshot":{"number":2,"kind":"check","start_seq":7,"participants":[{"name":"ann","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"bob","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}},{"name":"cy","status":"done","usage":{"input_tokens":350,"output_tokens":11,"unpriced":true}}]}}');
INSERT INTO entries VALUES ('e67ivm6opr', 1, '{"seq":1,"kind":"branch_opened","created_at":"2027-01-10T03:47:10.064579543Z","author":"operator","text":"Rewrite the importer?"}');
INSERT INTO entries VALUES ('e67ivm6opr', 2, '{"seq":2,"kind":"round_started","created_at":"2027-01-10T03:47:10.064579543Z","round":1,"round_snapshot":{"number":1,"kind":"draft","in_progress":true,"start_seq":0,"participants":[{"name":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"name":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('e67ivm6opr', 3, '{"seq":3,"kind":"reply","created_at":"2027-01-10T03:47:10.068779281Z","round":1,"author":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech10x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of ann.","claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}}}');
INSERT INTO entries VALUES ('e67ivm6opr', 4, '{"seq":4,"kind":"reply","created_at":"2027-01-10T03:47:10.081072262Z","round":1,"author":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech11x.","reply":{"purpose":"speak","request_seq":2,"model":"mock-1","position":"The view of cy.","claims":[{"id":2,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":315,"output_tokens":24,"unpriced":true}}}');
INSERT INTO turns VALUES ('e67ivm6opr', 2, 'local', 'mock', 1, 1799552830064579, 1799552830064579, 1799552835064937, '', '');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 1, 'live', 0, 1, '1799552829.138127', '47fff3dd597b7446');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 2, 'live', 0, 2, '1799552829.314995', '65ed768279200056');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 3, 'main', 0, 4, '1799552829.342101', '630d848bbed34df3');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 4, 'main', 0, 7, '1799552829.361696', '40be229505c1252a');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 5, 'main', 0, 10, '1799552829.388069', '70ad76aa4bed9351');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 7, 'live', 0, 12, '1799552829.429509', '3d184f190f9b8da0');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 11, 'main', 0, 17, '1799552829.440303', '45fdc4b746006301');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 12, 'main', 0, 19, '1799552829.466913', '43b5d05ca46447ae');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 14, 'main', 0, 21, '1799552829.529085', 'cf16b869a089427a');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 15, 'live', 0, 22, '1799552829.548375', '26c8e34ca4f186c7');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 16, 'main', 0, 24, '1799552829.569580', '7ad3965ae39e30cb');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 17, 'main', 0, 26, '1799552829.580873', '2f4afe3ee31dd313');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 18, 'main', 0, 28, '1799552829.593582', 'a8f9a6d423b68cbd');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 20, 'main', 0, 30, '1799552829.618545', 'ffa29bf3dca8e41c');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 21, 'live', 0, 32, '1799552829.659630', '6b8bec91c436ed40');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 30, 'main', 0, 39, '1799552829.778111', 'ac1eccfd0fd4d2fe');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 31, 'live', 0, 42, '1799552829.827964', 'f30286de0e5fe88a');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 40, 'main', 0, 49, '1799552829.917856', 'afadf5e7060ded00');
INSERT INTO sent_messages VALUES ('dvkcgxunxc', 41, 'main', 0, 50, '1799552829.941257', '4fa0340c0cb47473');
INSERT INTO events VALUES ('qnAN3nXxu4j8Th_6DDuR', 1799552829016489, '', 'dvkcgxunxc');
INSERT INTO events VALUES ('turn:dvkcgxunxc:2:1', 1799552829124522, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:1:1', 1799552829139574, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:3:1', 1799552829149456, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:4:1', 1799552829188602, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:6:1', 1799552829239974, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:5:1', 1799552829254677, '', '');
INSERT INTO events VALUES ('wj9VmjYYwOT9by3fpO24', 1799552829497605, '', '');
INSERT INTO events VALUES ('fnKYKY1CW4gWReYcK7wT', 1799552829515964, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:7:1', 1799552829528534, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:8:1', 1799552829543029, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:9:1', 1799552829560177, '', '');
INSERT INTO events VALUES ('TRGKEiUjIeK8eCwpC4iO', 1799552829641092, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:12:1', 1799552829662893, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:10:1', 1799552829675285, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:11:1', 1799552829686037, '', '');
INSERT INTO events VALUES ('cgzT13nMhDEvoaB23msn', 1799552829760690, '', '');
INSERT INTO events VALUES ('UBAYEFFsrO4LBbAZPxvi', 1799552829801700, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:13:1', 1799552829831570, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:15:1', 1799552829840673, '', '');
INSERT INTO events VALUES ('turn:dvkcgxunxc:14:1', 1799552829847466, '', '');
INSERT INTO events VALUES ('GBsczIpFb0_VYgGm_eJW', 1799552829904150, '', '');
INSERT INTO events VALUES ('KI_JBmHaLUcjPiih1uZa', 1799552829958005, '', 'i5ytompo2j');
INSERT INTO events VALUES ('turn:i5ytompo2j:2:1', 1799552829969463, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:3:1', 1799552829970793, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:1:1', 1799552829975577, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:6:1', 1799552829986795, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:4:1', 1799552829997150, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:5:1', 1799552830002873, '', '');
INSERT INTO events VALUES ('sd66FcYIzNj25sDIMFat', 1799552830015080, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:7:1', 1799552830023798, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:8:1', 1799552830031930, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:9:1', 1799552830036512, '', '');
INSERT INTO events VALUES ('DMS0hGfrmCPSGvDSrmOX', 1799552830047160, '', '');
INSERT INTO events VALUES ('turn:i5ytompo2j:10:1', 1799552830054356, '', '');
INSERT INTO events VALUES ('4kXC7Ql-31KZf81gOYdg', 1799552830064579, '', 'e67ivm6opr');
INSERT INTO events VALUES ('turn:e67ivm6opr:1:1', 1799552830068597, '', '');
INSERT INTO events VALUES ('turn:e67ivm6opr:3:1', 1799552830080353, '', '');
INSERT INTO daily_token_usage VALUES ('2027-01-10', 11359, 0.0);
INSERT INTO search_partitions VALUES (1, 'C0001', '');
INSERT INTO search_documents VALUES (1799552829904594, 'dvkcgxunxc', 1, '{"id":"dvkcgxunxc","location":{"platform":"slack","workspace":"T0HOME","channel":"C0001","thread":"1799552829.138127"},"indexed_at":"2027-01-10T03:47:09.904594602Z","title":"Shard the orders database?","decisions":["approved: Shard it behind a flag."]}', '{"ann":2,"approv":4,"behind":4,"bob":2,"cy":2,"databas":4,"flag":4,"harm":2,"order":4,"see":2,"shard":4,"view":2}');
INSERT INTO postings VALUES (1, 'ann', 2, 1799552829904594);
INSERT INTO postings VALUES (1, 'approv', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'behind', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'bob', 2, 1799552829904594);
INSERT INTO postings VALUES (1, 'cy', 2, 1799552829904594);
INSERT INTO postings VALUES (1, 'databas', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'flag', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'harm', 2, 1799552829904594);
INSERT INTO postings VALUES (1, 'order', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'see', 2, 1799552829904594);
INSERT INTO postings VALUES (1, 'shard', 4, 1799552829904594);
INSERT INTO postings VALUES (1, 'view', 2, 1799552829904594);
INSERT INTO daily_spend VALUES ('2027-01-10', 'slack', 'T0HOME', 'C0001', 0, 'slack', 'T0HOME', 'U0001', 'mock', 'mia', 6870, 235, 0.0, 1, 0);
INSERT INTO daily_spend VALUES ('2027-01-10', 'local', '', 'LOCAL', 0, 'local', '', 'operator', 'mock', 'operator', 4067, 187, 0.0, 1, 0);
INSERT INTO inbox_entries VALUES ('dvkcgxunxc', 'slack:T0HOME:U0001', 0, 9223372036854775807, 1799552829904594);
INSERT INTO inbox_entries VALUES ('i5ytompo2j', 'local::operator', 0, 9223372036854775807, 1799552830036842);
INSERT INTO inbox_entries VALUES ('i5ytompo2j', 'local::operator', 1, 9223372036854775807, 1799552830054628);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('goose_db_version', 3);
INSERT INTO sqlite_sequence VALUES ('outbox', 51);
