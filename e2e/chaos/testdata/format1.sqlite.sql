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
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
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
    floats    BLOB NOT NULL,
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
    id      INTEGER PRIMARY KEY,
    scope   TEXT NOT NULL,
    project TEXT NOT NULL,
    UNIQUE (scope, project)
);
CREATE TABLE precedents (
    stamp     INTEGER PRIMARY KEY,
    branch_id TEXT NOT NULL UNIQUE,
    shelf     INTEGER NOT NULL REFERENCES shelves (id),
    body      TEXT NOT NULL,
    terms     TEXT NOT NULL
);
CREATE TABLE postings (
    shelf  INTEGER NOT NULL,
    term   TEXT NOT NULL,
    weight INTEGER NOT NULL,
    stamp  INTEGER NOT NULL,
    PRIMARY KEY (shelf, term, weight, stamp)
) WITHOUT ROWID;
INSERT INTO goose_db_version VALUES (1, 0, 1, '2027-01-04 19:52:06');
INSERT INTO goose_db_version VALUES (2, 1, 1, '2027-01-04 19:52:06');
INSERT INTO branches VALUES ('7yajq4ejf3', NULL, '7yajq4ejf3', 'slack', 'T0HOME', 'C0001', '1799092326.532611', 'slack:T0HOME:U0001', '', 0, 1799092326517726, 1799092326643060, 0, '{"id":"7yajq4ejf3","root":"7yajq4ejf3","place":{"platform":"slack","workspace":"T0HOME","channel":"C0001","thread":"1799092326.532611"},"starter":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"},"reply_to":"http://127.0.0.1:33961/respond/hook-000002","topic":"Shard the orders database?","mode":"crosscheck","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"status":"active","state":"paused","started":"2027-01-04T19:52:06.517726269Z","seats":[{"name":"ann","engine":"mock","model":"mock-1","position":"The view of ann.","spent":{"input_tokens":1715,"output_tokens":79},"last_speech":{"input_tokens":407,"output_tokens":24}},{"name":"bob","engine":"mock","model":"mock-1","position":"The view of bob.","spent":{"input_tokens":1715,"output_tokens":79},"last_speech":{"input_tokens":407,"output_tokens":24}},{"name":"cy","engine":"mock","model":"mock-1","position":"The view of cy.","spent":{"input_tokens":1715,"output_tokens":77},"last_speech":{"input_tokens":407,"output_tokens":23}}],"moderators":[{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}],"round":{"number":4,"kind":"debate","entry":15,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"bob","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"cy","status":"done","usage":{"input_tokens":407,"output_tokens":23}}]},"claims":[{"id":4,"author":"cy","text":"A fact from cy.","result":"unverified"},{"id":5,"author":"bob","text":"A fact from bob.","result":"unverified"},{"id":6,"author":"ann","text":"A fact from ann.","result":"unverified"}],"items":[{"number":1,"version":2,"text":"Shard it behind a flag.","entry":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}],"spent":{"input_tokens":5145,"output_tokens":235},"count":{"entries":41,"turns":15,"passes":3,"replies":6,"speeches":6,"claims":6,"proposals":0,"records":1,"material":40,"record":41,"posted":41}}');
INSERT INTO branches VALUES ('6wrvhq7eqf', NULL, '6wrvhq7eqf', 'local', '', 'LOCAL', '6wrvhq7eqf', 'local::operator', '', 0, 1799092326657345, 0, 0, '{"id":"6wrvhq7eqf","root":"6wrvhq7eqf","place":{"platform":"local","channel":"LOCAL","thread":"6wrvhq7eqf"},"starter":{"platform":"local","id":"operator","name":"operator"},"topic":"Drop the cache?","mode":"crosscheck","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"status":"active","state":"waiting","started":"2027-01-04T19:52:06.657345453Z","seats":[{"name":"ann","engine":"mock","model":"mock-1","position":"The view of ann.","spent":{"input_tokens":1019,"output_tokens":50},"last_speech":{"input_tokens":200,"output_tokens":24}},{"name":"bob","engine":"mock","model":"mock-1","position":"The view of bob.","spent":{"input_tokens":728,"output_tokens":45},"last_speech":{"input_tokens":200,"output_tokens":24}},{"name":"cy","engine":"mock","model":"mock-1","position":"The view of cy.","spent":{"input_tokens":727,"output_tokens":44},"last_speech":{"input_tokens":199,"output_tokens":23}}],"moderators":[{"platform":"local","id":"operator","name":"operator"}],"round":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":222,"output_tokens":11}}],"claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"by":"bob","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]},{"id":3,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"bob","stance":"support","reason":"it holds"}]}]},"items":[{"number":1,"version":1,"text":"Drop it.","optional":true,"entry":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"outcome":"approved"}],"spent":{"input_tokens":2474,"output_tokens":139},"count":{"entries":23,"turns":10,"passes":2,"replies":4,"speeches":3,"claims":3,"proposals":0,"records":0,"material":22,"record":0,"posted":0}}');
INSERT INTO branches VALUES ('xted7eulp3', NULL, 'xted7eulp3', 'local', '', 'LOCAL', 'xted7eulp3', 'local::operator', '', 0, 1799092326695627, 0, 0, '{"id":"xted7eulp3","root":"xted7eulp3","place":{"platform":"local","channel":"LOCAL","thread":"xted7eulp3"},"starter":{"platform":"local","id":"operator","name":"operator"},"topic":"Rewrite the importer?","mode":"deliberative","max_rounds":20,"budget":2000000,"turn_timeout":900000000000,"status":"active","state":"running","started":"2027-01-04T19:52:06.695627189Z","seats":[{"name":"ann","engine":"mock","model":"mock-1","position":"The view of ann.","spent":{"input_tokens":201,"output_tokens":24},"last_speech":{"input_tokens":201,"output_tokens":24}},{"name":"bob","engine":"mock","model":"mock-1","spent":{"input_tokens":0,"output_tokens":0},"last_speech":{"input_tokens":0,"output_tokens":0}},{"name":"cy","engine":"mock","model":"mock-1","position":"The view of cy.","spent":{"input_tokens":201,"output_tokens":24},"last_speech":{"input_tokens":201,"output_tokens":24}}],"moderators":[{"platform":"local","id":"operator","name":"operator"}],"round":{"number":1,"kind":"draft","live":true,"entry":2,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":201,"output_tokens":24}},{"participant":"bob","status":"running","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"done","usage":{"input_tokens":201,"output_tokens":24}}]},"turns":[{"id":2,"participant":"bob","purpose":"speak","round":1,"card":2,"sees":2,"draft":true,"attempt":1,"running":true}],"claims":[{"id":1,"author":"cy","text":"A fact from cy.","result":"unverified"},{"id":2,"author":"ann","text":"A fact from ann.","result":"unverified"}],"spent":{"input_tokens":402,"output_tokens":48},"count":{"entries":4,"turns":3,"passes":1,"replies":2,"speeches":2,"claims":2,"proposals":0,"records":0,"material":4,"record":0,"posted":0}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 1, '{"seq":1,"kind":"opened","at":"2027-01-04T19:52:06.517726269Z","by":"mia","text":"Shard the orders database?"}');
INSERT INTO entries VALUES ('7yajq4ejf3', 2, '{"seq":2,"kind":"round_began","at":"2027-01-04T19:52:06.517726269Z","round":1,"pass":{"number":1,"kind":"draft","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 3, '{"seq":3,"kind":"replied","at":"2027-01-04T19:52:06.530029148Z","round":1,"by":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech1x.","reply":{"purpose":"speak","card":2,"position":"The view of ann.","claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":202,"output_tokens":24}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 4, '{"seq":4,"kind":"replied","at":"2027-01-04T19:52:06.536000899Z","round":1,"by":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech3x.","reply":{"purpose":"speak","card":2,"position":"The view of cy.","claims":[{"id":2,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":202,"output_tokens":23}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 5, '{"seq":5,"kind":"replied","at":"2027-01-04T19:52:06.540289505Z","round":1,"by":"bob","text":"bob speaks in round 1.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech2x.","reply":{"purpose":"speak","card":2,"position":"The view of bob.","claims":[{"id":3,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":202,"output_tokens":24}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 6, '{"seq":6,"kind":"round_ended","at":"2027-01-04T19:52:06.540289505Z","round":1,"pass":{"number":1,"kind":"draft","entry":2,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":202,"output_tokens":24}},{"participant":"bob","status":"done","usage":{"input_tokens":202,"output_tokens":24}},{"participant":"cy","status":"done","usage":{"input_tokens":202,"output_tokens":23}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 7, '{"seq":7,"kind":"round_began","at":"2027-01-04T19:52:06.540289505Z","round":2,"pass":{"number":2,"kind":"check","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 8, '{"seq":8,"kind":"heard","at":"2027-01-04T19:52:06.545523866Z","round":2,"by":"bob","text":"C1: SUPPORT it holds\nC2: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":225,"output_tokens":11}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 9, '{"seq":9,"kind":"heard","at":"2027-01-04T19:52:06.547023043Z","round":2,"by":"cy","text":"C1: SUPPORT it holds\nC3: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":225,"output_tokens":11}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 10, '{"seq":10,"kind":"heard","at":"2027-01-04T19:52:06.549246656Z","round":2,"by":"ann","text":"C3: SUPPORT it holds\nC2: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":225,"output_tokens":11}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 11, '{"seq":11,"kind":"round_ended","at":"2027-01-04T19:52:06.549246656Z","round":2,"pass":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":225,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":225,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":225,"output_tokens":11}}],"claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"by":"bob","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"bob","stance":"support","reason":"it holds"}]},{"id":3,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 12, '{"seq":12,"kind":"yielded","at":"2027-01-04T19:52:06.549246656Z","round":2,"pass":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":225,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":225,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":225,"output_tokens":11}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 13, '{"seq":13,"kind":"commented","at":"2027-01-04T19:52:06.5783497Z","round":2,"by":"raj","text":"Mind the sale."}');
INSERT INTO entries VALUES ('7yajq4ejf3', 14, '{"seq":14,"kind":"steered","at":"2027-01-04T19:52:06.579096955Z","round":3,"by":"mia","text":"Focus on cost"}');
INSERT INTO entries VALUES ('7yajq4ejf3', 15, '{"seq":15,"kind":"round_began","at":"2027-01-04T19:52:06.579096955Z","round":4,"pass":{"number":4,"kind":"debate","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 16, '{"seq":16,"kind":"replied","at":"2027-01-04T19:52:06.581345391Z","round":4,"by":"cy","text":"cy speaks in round 4.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech4x.","reply":{"purpose":"speak","card":15,"position":"The view of cy.","claims":[{"id":4,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":407,"output_tokens":23}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 17, '{"seq":17,"kind":"replied","at":"2027-01-04T19:52:06.582807723Z","round":4,"by":"bob","text":"bob speaks in round 4.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech5x.","reply":{"purpose":"speak","card":15,"position":"The view of bob.","claims":[{"id":5,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":407,"output_tokens":24}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 18, '{"seq":18,"kind":"replied","at":"2027-01-04T19:52:06.583546115Z","round":4,"by":"ann","text":"ann speaks in round 4.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech6x.","reply":{"purpose":"speak","card":15,"position":"The view of ann.","claims":[{"id":6,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":407,"output_tokens":24}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 19, '{"seq":19,"kind":"round_ended","at":"2027-01-04T19:52:06.583546115Z","round":4,"pass":{"number":4,"kind":"debate","entry":15,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"bob","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"cy","status":"done","usage":{"input_tokens":407,"output_tokens":23}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 20, '{"seq":20,"kind":"yielded","at":"2027-01-04T19:52:06.583546115Z","round":4,"pass":{"number":4,"kind":"debate","entry":15,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"bob","status":"done","usage":{"input_tokens":407,"output_tokens":24}},{"participant":"cy","status":"done","usage":{"input_tokens":407,"output_tokens":23}}]}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 21, '{"seq":21,"kind":"proposed","at":"2027-01-04T19:52:06.602782831Z","round":4,"by":"mia","text":"Shard it.","item":{"number":1,"version":1,"text":"Shard it.","entry":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"remind_at":"2027-01-04T20:52:06.602782831Z","outcome":"open"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 22, '{"seq":22,"kind":"heard","at":"2027-01-04T19:52:06.610023951Z","round":4,"by":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","card":21,"usage":{"input_tokens":426,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 23, '{"seq":23,"kind":"voted","at":"2027-01-04T19:52:06.610023951Z","round":4,"by":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 24, '{"seq":24,"kind":"heard","at":"2027-01-04T19:52:06.611089957Z","round":4,"by":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","card":21,"usage":{"input_tokens":426,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 25, '{"seq":25,"kind":"voted","at":"2027-01-04T19:52:06.611089957Z","round":4,"by":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 26, '{"seq":26,"kind":"heard","at":"2027-01-04T19:52:06.613610533Z","round":4,"by":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","card":21,"usage":{"input_tokens":426,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 27, '{"seq":27,"kind":"voted","at":"2027-01-04T19:52:06.613610533Z","round":4,"by":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 28, '{"seq":28,"kind":"polled","at":"2027-01-04T19:52:06.613610533Z","round":4,"item":{"number":1,"version":1,"text":"Shard it.","entry":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"remind_at":"2027-01-04T20:52:06.602782831Z","outcome":"open"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 29, '{"seq":29,"kind":"voted","at":"2027-01-04T19:52:06.621974274Z","round":4,"by":"mia","ballot":{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 30, '{"seq":30,"kind":"counted","at":"2027-01-04T19:52:06.621974274Z","round":4,"item":{"number":1,"version":1,"text":"Shard it.","entry":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."}],"outcome":"blocked"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 31, '{"seq":31,"kind":"proposed","at":"2027-01-04T19:52:06.628734628Z","round":4,"by":"mia","text":"Shard it behind a flag.","item":{"number":1,"version":2,"text":"Shard it behind a flag.","entry":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"remind_at":"2027-01-04T20:52:06.628734628Z","outcome":"open"},"before":{"number":1,"version":1,"text":"Shard it.","entry":21,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"block","reason":"No way back."}],"outcome":"blocked"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 32, '{"seq":32,"kind":"heard","at":"2027-01-04T19:52:06.633568571Z","round":4,"by":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","card":31,"usage":{"input_tokens":455,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 33, '{"seq":33,"kind":"voted","at":"2027-01-04T19:52:06.633568571Z","round":4,"by":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":2,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 34, '{"seq":34,"kind":"heard","at":"2027-01-04T19:52:06.637651248Z","round":4,"by":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","card":31,"usage":{"input_tokens":455,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 35, '{"seq":35,"kind":"voted","at":"2027-01-04T19:52:06.637651248Z","round":4,"by":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":2,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 36, '{"seq":36,"kind":"heard","at":"2027-01-04T19:52:06.639744227Z","round":4,"by":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","card":31,"usage":{"input_tokens":455,"output_tokens":10}}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 37, '{"seq":37,"kind":"voted","at":"2027-01-04T19:52:06.639744227Z","round":4,"by":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":2,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 38, '{"seq":38,"kind":"polled","at":"2027-01-04T19:52:06.639744227Z","round":4,"item":{"number":1,"version":2,"text":"Shard it behind a flag.","entry":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"remind_at":"2027-01-04T20:52:06.628734628Z","outcome":"open"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 39, '{"seq":39,"kind":"voted","at":"2027-01-04T19:52:06.643060055Z","round":4,"by":"mia","ballot":{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"},"item":{"number":1,"version":2,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 40, '{"seq":40,"kind":"counted","at":"2027-01-04T19:52:06.643060055Z","round":4,"item":{"number":1,"version":2,"text":"Shard it behind a flag.","entry":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}}');
INSERT INTO entries VALUES ('7yajq4ejf3', 41, '{"seq":41,"kind":"recorded","at":"2027-01-04T19:52:06.643060055Z","round":4,"record":{"version":1,"state":"paused","items":[{"number":1,"version":2,"text":"Shard it behind a flag.","entry":31,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"},{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},{"voter":{"name":"mia","person":{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}},"choice":"approve"}],"outcome":"approved"}],"seats":[{"name":"ann","engine":"mock","model":"mock-1","position":"The view of ann.","spent":{"input_tokens":1715,"output_tokens":79},"last_speech":{"input_tokens":407,"output_tokens":24}},{"name":"bob","engine":"mock","model":"mock-1","position":"The view of bob.","spent":{"input_tokens":1715,"output_tokens":79},"last_speech":{"input_tokens":407,"output_tokens":24}},{"name":"cy","engine":"mock","model":"mock-1","position":"The view of cy.","spent":{"input_tokens":1715,"output_tokens":77},"last_speech":{"input_tokens":407,"output_tokens":23}}],"moderators":[{"platform":"slack","workspace":"T0HOME","id":"U0001","name":"mia"}],"spent":{"input_tokens":5145,"output_tokens":235}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 1, '{"seq":1,"kind":"opened","at":"2027-01-04T19:52:06.657345453Z","by":"operator","text":"Drop the cache?"}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 2, '{"seq":2,"kind":"round_began","at":"2027-01-04T19:52:06.657345453Z","round":1,"pass":{"number":1,"kind":"draft","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 3, '{"seq":3,"kind":"replied","at":"2027-01-04T19:52:06.664529778Z","round":1,"by":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech8x.","reply":{"purpose":"speak","card":2,"position":"The view of ann.","claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":200,"output_tokens":24}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 4, '{"seq":4,"kind":"replied","at":"2027-01-04T19:52:06.667744065Z","round":1,"by":"bob","text":"bob speaks in round 1.\n\nPOSITION: The view of bob.\nCLAIM 1: A fact from bob.\n\nSo ends speech9x.","reply":{"purpose":"speak","card":2,"position":"The view of bob.","claims":[{"id":2,"author":"bob","text":"A fact from bob.","result":"unverified"}],"usage":{"input_tokens":200,"output_tokens":24}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 5, '{"seq":5,"kind":"replied","at":"2027-01-04T19:52:06.670103125Z","round":1,"by":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech7x.","reply":{"purpose":"speak","card":2,"position":"The view of cy.","claims":[{"id":3,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":199,"output_tokens":23}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 6, '{"seq":6,"kind":"round_ended","at":"2027-01-04T19:52:06.670103125Z","round":1,"pass":{"number":1,"kind":"draft","entry":2,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":200,"output_tokens":24}},{"participant":"bob","status":"done","usage":{"input_tokens":200,"output_tokens":24}},{"participant":"cy","status":"done","usage":{"input_tokens":199,"output_tokens":23}}]}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 7, '{"seq":7,"kind":"round_began","at":"2027-01-04T19:52:06.670103125Z","round":2,"pass":{"number":2,"kind":"check","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 8, '{"seq":8,"kind":"heard","at":"2027-01-04T19:52:06.67577225Z","round":2,"by":"bob","text":"C3: SUPPORT it holds\nC1: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":222,"output_tokens":11}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 9, '{"seq":9,"kind":"heard","at":"2027-01-04T19:52:06.677433329Z","round":2,"by":"cy","text":"C2: SUPPORT it holds\nC1: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":222,"output_tokens":11}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 10, '{"seq":10,"kind":"heard","at":"2027-01-04T19:52:06.679929689Z","round":2,"by":"ann","text":"C2: SUPPORT it holds\nC3: SUPPORT it holds","reply":{"purpose":"check","card":7,"usage":{"input_tokens":222,"output_tokens":11}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 11, '{"seq":11,"kind":"round_ended","at":"2027-01-04T19:52:06.679929689Z","round":2,"pass":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":222,"output_tokens":11}}],"claims":[{"id":1,"author":"ann","text":"A fact from ann.","result":"promoted","checks":[{"by":"bob","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]},{"id":2,"author":"bob","text":"A fact from bob.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"cy","stance":"support","reason":"it holds"}]},{"id":3,"author":"cy","text":"A fact from cy.","result":"promoted","checks":[{"by":"ann","stance":"support","reason":"it holds"},{"by":"bob","stance":"support","reason":"it holds"}]}]}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 12, '{"seq":12,"kind":"yielded","at":"2027-01-04T19:52:06.679929689Z","round":2,"pass":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":222,"output_tokens":11}}]}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 13, '{"seq":13,"kind":"proposed","at":"2027-01-04T19:52:06.683562029Z","round":2,"by":"operator","text":"Drop it.","item":{"number":1,"version":1,"text":"Drop it.","optional":true,"entry":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"remind_at":"2027-01-04T20:52:06.683562029Z","outcome":"open"}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 14, '{"seq":14,"kind":"heard","at":"2027-01-04T19:52:06.68628632Z","round":2,"by":"cy","text":"VOTE: approve\nREASON: cy sees no harm.","reply":{"purpose":"vote","card":13,"usage":{"input_tokens":306,"output_tokens":10}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 15, '{"seq":15,"kind":"voted","at":"2027-01-04T19:52:06.68628632Z","round":2,"by":"cy","ballot":{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 16, '{"seq":16,"kind":"heard","at":"2027-01-04T19:52:06.686999835Z","round":2,"by":"ann","text":"VOTE: approve\nREASON: ann sees no harm.","reply":{"purpose":"vote","card":13,"usage":{"input_tokens":306,"output_tokens":10}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 17, '{"seq":17,"kind":"voted","at":"2027-01-04T19:52:06.686999835Z","round":2,"by":"ann","ballot":{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 18, '{"seq":18,"kind":"heard","at":"2027-01-04T19:52:06.688113897Z","round":2,"by":"bob","text":"VOTE: approve\nREASON: bob sees no harm.","reply":{"purpose":"vote","card":13,"usage":{"input_tokens":306,"output_tokens":10}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 19, '{"seq":19,"kind":"voted","at":"2027-01-04T19:52:06.688113897Z","round":2,"by":"bob","ballot":{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},"item":{"number":1,"version":1,"text":"","entry":0,"voters":null,"outcome":""}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 20, '{"seq":20,"kind":"counted","at":"2027-01-04T19:52:06.688113897Z","round":2,"item":{"number":1,"version":1,"text":"Drop it.","optional":true,"entry":13,"voters":[{"name":"ann"},{"name":"bob"},{"name":"cy"}],"ballots":[{"voter":{"name":"ann"},"choice":"approve","reason":"ann sees no harm."},{"voter":{"name":"bob"},"choice":"approve","reason":"bob sees no harm."},{"voter":{"name":"cy"},"choice":"approve","reason":"cy sees no harm."}],"outcome":"approved"}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 21, '{"seq":21,"kind":"questioned","at":"2027-01-04T19:52:06.690543052Z","round":2,"by":"operator","text":"Why?","to":["ann"]}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 22, '{"seq":22,"kind":"replied","at":"2027-01-04T19:52:06.69316196Z","round":2,"by":"ann","text":"ann gives an answer.","reply":{"purpose":"answer","card":21,"usage":{"input_tokens":291,"output_tokens":5}}}');
INSERT INTO entries VALUES ('6wrvhq7eqf', 23, '{"seq":23,"kind":"yielded","at":"2027-01-04T19:52:06.69316196Z","round":2,"pass":{"number":2,"kind":"check","entry":7,"slots":[{"participant":"ann","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"bob","status":"done","usage":{"input_tokens":222,"output_tokens":11}},{"participant":"cy","status":"done","usage":{"input_tokens":222,"output_tokens":11}}]}}');
INSERT INTO entries VALUES ('xted7eulp3', 1, '{"seq":1,"kind":"opened","at":"2027-01-04T19:52:06.695627189Z","by":"operator","text":"Rewrite the importer?"}');
INSERT INTO entries VALUES ('xted7eulp3', 2, '{"seq":2,"kind":"round_began","at":"2027-01-04T19:52:06.695627189Z","round":1,"pass":{"number":1,"kind":"draft","live":true,"entry":0,"slots":[{"participant":"ann","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"bob","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}},{"participant":"cy","status":"waiting","usage":{"input_tokens":0,"output_tokens":0}}]}}');
INSERT INTO entries VALUES ('xted7eulp3', 3, '{"seq":3,"kind":"replied","at":"2027-01-04T19:52:06.699359158Z","round":1,"by":"cy","text":"cy speaks in round 1.\n\nPOSITION: The view of cy.\nCLAIM 1: A fact from cy.\n\nSo ends speech10x.","reply":{"purpose":"speak","card":2,"position":"The view of cy.","claims":[{"id":1,"author":"cy","text":"A fact from cy.","result":"unverified"}],"usage":{"input_tokens":201,"output_tokens":24}}}');
INSERT INTO entries VALUES ('xted7eulp3', 4, '{"seq":4,"kind":"replied","at":"2027-01-04T19:52:06.701052064Z","round":1,"by":"ann","text":"ann speaks in round 1.\n\nPOSITION: The view of ann.\nCLAIM 1: A fact from ann.\n\nSo ends speech11x.","reply":{"purpose":"speak","card":2,"position":"The view of ann.","claims":[{"id":2,"author":"ann","text":"A fact from ann.","result":"unverified"}],"usage":{"input_tokens":201,"output_tokens":24}}}');
INSERT INTO turns VALUES ('xted7eulp3', 2, 'local', 'mock', 1, 1799092326695627, 1799092326695627, 1799092331695768, '', '');
INSERT INTO receipts VALUES ('7yajq4ejf3', 1, 'live', 0, 1, '1799092326.532611', '3879ee9a0c36bae7');
INSERT INTO receipts VALUES ('7yajq4ejf3', 2, 'live', 0, 2, '1799092326.550837', '5c8243010d2ae59a');
INSERT INTO receipts VALUES ('7yajq4ejf3', 3, 'main', 0, 4, '1799092326.562218', 'c40c1feef2888a25');
INSERT INTO receipts VALUES ('7yajq4ejf3', 4, 'main', 0, 6, '1799092326.565457', 'aaf7b6dc4a0af0eb');
INSERT INTO receipts VALUES ('7yajq4ejf3', 5, 'main', 0, 8, '1799092326.566795', 'feea5a583e6ec90a');
INSERT INTO receipts VALUES ('7yajq4ejf3', 7, 'live', 0, 10, '1799092326.569215', 'c18450b97915b837');
INSERT INTO receipts VALUES ('7yajq4ejf3', 11, 'main', 0, 14, '1799092326.573320', 'f325735df962837e');
INSERT INTO receipts VALUES ('7yajq4ejf3', 12, 'main', 0, 16, '1799092326.575170', 'dc01ef5a22cf06cc');
INSERT INTO receipts VALUES ('7yajq4ejf3', 14, 'main', 0, 17, '1799092326.581727', '58ea13472fb66ab8');
INSERT INTO receipts VALUES ('7yajq4ejf3', 15, 'live', 0, 18, '1799092326.584834', '7b25f6662e9d3ba3');
INSERT INTO receipts VALUES ('7yajq4ejf3', 16, 'main', 0, 20, '1799092326.586275', '7df70b28b99c1dcc');
INSERT INTO receipts VALUES ('7yajq4ejf3', 17, 'main', 0, 22, '1799092326.590406', '2f4afe3ee31dd313');
INSERT INTO receipts VALUES ('7yajq4ejf3', 18, 'main', 0, 24, '1799092326.593951', '1ddc103183ee9fb2');
INSERT INTO receipts VALUES ('7yajq4ejf3', 20, 'main', 0, 26, '1799092326.599711', 'd4e8fc32796a0e7a');
INSERT INTO receipts VALUES ('7yajq4ejf3', 21, 'live', 0, 27, '1799092326.608751', '6b8bec91c436ed40');
INSERT INTO receipts VALUES ('7yajq4ejf3', 28, 'main', 0, 32, '1799092326.617489', '5c9b46090cd00ed1');
INSERT INTO receipts VALUES ('7yajq4ejf3', 30, 'main', 0, 34, '1799092326.625004', '391f681a2c313f14');
INSERT INTO receipts VALUES ('7yajq4ejf3', 31, 'live', 0, 36, '1799092326.631569', 'f30286de0e5fe88a');
INSERT INTO receipts VALUES ('7yajq4ejf3', 38, 'main', 0, 41, '1799092326.642130', '28ef2da9ccb1cc79');
INSERT INTO receipts VALUES ('7yajq4ejf3', 40, 'main', 0, 43, '1799092326.647212', '28de824b738e35f7');
INSERT INTO receipts VALUES ('7yajq4ejf3', 41, 'main', 0, 44, '1799092326.656246', 'ddeae2eec8d39a88');
INSERT INTO events VALUES ('qnAN3nXxu4j8Th_6DDuR', 1799092326517726, '7yajq4ejf3');
INSERT INTO events VALUES ('turn:7yajq4ejf3:1:1', 1799092326529897, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:3:1', 1799092326535871, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:2:1', 1799092326540206, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:5:1', 1799092326545447, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:6:1', 1799092326546877, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:4:1', 1799092326549178, '');
INSERT INTO events VALUES ('IgNM50dEiC-DV1UcXtV4', 1799092326578290, '');
INSERT INTO events VALUES ('ZyMOzsNJDXppwLEPp1nc', 1799092326579068, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:9:1', 1799092326581313, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:8:1', 1799092326582773, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:7:1', 1799092326583514, '');
INSERT INTO events VALUES ('5eIf1pPkwHTeE54yTDzW', 1799092326602751, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:10:1', 1799092326609900, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:12:1', 1799092326611016, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:11:1', 1799092326613557, '');
INSERT INTO events VALUES ('hX8VIaPnLw86qM9xBHvm', 1799092326621820, '');
INSERT INTO events VALUES ('nyytiZlOQDuQIBsf-uDW', 1799092326628650, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:15:1', 1799092326632077, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:13:1', 1799092326637583, '');
INSERT INTO events VALUES ('turn:7yajq4ejf3:14:1', 1799092326639699, '');
INSERT INTO events VALUES ('ay4WgrHsQeqWdhtYWJWF', 1799092326643028, '');
INSERT INTO events VALUES ('b1CxE8i-6GPsTn5DmdnG', 1799092326657345, '6wrvhq7eqf');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:1:1', 1799092326663402, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:2:1', 1799092326667600, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:3:1', 1799092326669517, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:5:1', 1799092326675721, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:6:1', 1799092326677283, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:4:1', 1799092326679755, '');
INSERT INTO events VALUES ('YwFp8doSgJGeGnG3Fm--', 1799092326683493, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:9:1', 1799092326686224, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:7:1', 1799092326686923, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:8:1', 1799092326688086, '');
INSERT INTO events VALUES ('YBfwlt99URRr-nZGc8DA', 1799092326690518, '');
INSERT INTO events VALUES ('turn:6wrvhq7eqf:10:1', 1799092326693128, '');
INSERT INTO events VALUES ('lO4FgjUTHH9sURRlV_CS', 1799092326695627, 'xted7eulp3');
INSERT INTO events VALUES ('turn:xted7eulp3:3:1', 1799092326699315, '');
INSERT INTO events VALUES ('turn:xted7eulp3:1:1', 1799092326701012, '');
INSERT INTO spending VALUES ('2027-01-04', 8443);
INSERT INTO shelves VALUES (1, 'C0001', '');
INSERT INTO precedents VALUES (1799092326643060, '7yajq4ejf3', 1, '{"id":"7yajq4ejf3","place":{"platform":"slack","workspace":"T0HOME","channel":"C0001","thread":"1799092326.532611"},"at":"2027-01-04T19:52:06.643060055Z","title":"Shard the orders database?","decisions":["approved: Shard it behind a flag."]}', '{"ann":2,"approv":4,"behind":4,"bob":2,"cy":2,"databas":4,"flag":4,"harm":2,"order":4,"see":2,"shard":4,"view":2}');
INSERT INTO postings VALUES (1, 'ann', 2, 1799092326643060);
INSERT INTO postings VALUES (1, 'approv', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'behind', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'bob', 2, 1799092326643060);
INSERT INTO postings VALUES (1, 'cy', 2, 1799092326643060);
INSERT INTO postings VALUES (1, 'databas', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'flag', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'harm', 2, 1799092326643060);
INSERT INTO postings VALUES (1, 'order', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'see', 2, 1799092326643060);
INSERT INTO postings VALUES (1, 'shard', 4, 1799092326643060);
INSERT INTO postings VALUES (1, 'view', 2, 1799092326643060);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('goose_db_version', 2);
INSERT INTO sqlite_sequence VALUES ('posts', 45);
