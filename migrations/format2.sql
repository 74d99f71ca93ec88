-- The SQL of migration 2, for both dialects. Every format 1 statement that could store a branch, an entry, an event or a lease
-- names a column that is renamed here, so a format 1 process that is still running fails instead of writing.

ALTER TABLE events RENAME COLUMN held TO pending_input;
ALTER TABLE events ADD COLUMN branch_id TEXT NOT NULL DEFAULT '';
UPDATE events SET branch_id = pending_input, pending_input = '' WHERE pending_input IN (SELECT id FROM branches);
DROP INDEX events_by_age;
CREATE INDEX events_by_seen_at ON events (seen_at);

-- state_version is the format of state_json and of the branch's entries.
ALTER TABLE branches ADD COLUMN state_version INTEGER NOT NULL DEFAULT 2;
ALTER TABLE branches RENAME COLUMN head TO state_json;
ALTER TABLE branches RENAME COLUMN starter TO creator;
ALTER TABLE branches RENAME COLUMN subject TO review_key;
ALTER TABLE branches RENAME COLUMN wake_at TO next_timer_at;
DROP INDEX branches_by_starter;
CREATE INDEX branches_by_creator ON branches (creator, closed);
DROP INDEX branches_by_subject;
CREATE INDEX branches_by_review_key ON branches (review_key, started_at) WHERE review_key <> '';
DROP INDEX branches_by_age;
CREATE INDEX branches_by_started_at ON branches (started_at);
DROP INDEX branches_by_end;
CREATE INDEX branches_by_ended_at ON branches (ended_at) WHERE ended_at > 0;

ALTER TABLE entries RENAME COLUMN body TO entry_json;
ALTER TABLE vectors RENAME COLUMN chunks TO chunk_count;
ALTER TABLE leases RENAME COLUMN held_until TO expires_at;
ALTER TABLE turns RENAME COLUMN lease_until TO lease_expires_at;
DROP INDEX turns_by_wait;
CREATE INDEX turns_by_not_before ON turns (not_before);
ALTER TABLE spending RENAME TO daily_token_usage;

ALTER TABLE posts RENAME TO outbox;
ALTER TABLE outbox RENAME COLUMN entry TO entry_seq;
ALTER TABLE outbox RENAME COLUMN owed_at TO enqueued_at;
DROP INDEX posts_by_branch;
CREATE INDEX outbox_by_branch ON outbox (branch_id, id);
ALTER TABLE receipts RENAME TO sent_messages;
ALTER TABLE sent_messages RENAME COLUMN entry TO entry_seq;
ALTER TABLE sent_messages RENAME COLUMN part TO part_index;
ALTER TABLE sent_messages RENAME COLUMN post_id TO outbox_id;

ALTER TABLE shelves RENAME TO search_partitions;
ALTER TABLE precedents RENAME TO search_documents;
ALTER TABLE search_documents RENAME COLUMN stamp TO document_id;
ALTER TABLE search_documents RENAME COLUMN shelf TO partition_id;
ALTER TABLE search_documents RENAME COLUMN body TO result_json;
ALTER TABLE search_documents RENAME COLUMN terms TO terms_json;
ALTER TABLE postings RENAME COLUMN stamp TO document_id;
ALTER TABLE postings RENAME COLUMN shelf TO partition_id;
