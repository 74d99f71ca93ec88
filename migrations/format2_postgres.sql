-- Runs before format2.sql on PostgreSQL, which does not rename a table's constraints and sequences with it.
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = '1min';
ALTER INDEX posts_pkey RENAME TO outbox_pkey;
ALTER INDEX receipts_pkey RENAME TO sent_messages_pkey;
ALTER INDEX spending_pkey RENAME TO daily_token_usage_pkey;
ALTER INDEX shelves_pkey RENAME TO search_partitions_pkey;
ALTER INDEX shelves_scope_project_key RENAME TO search_partitions_scope_project_key;
ALTER INDEX precedents_pkey RENAME TO search_documents_pkey;
ALTER INDEX precedents_branch_id_key RENAME TO search_documents_branch_id_key;
ALTER SEQUENCE posts_id_seq RENAME TO outbox_id_seq;
ALTER SEQUENCE shelves_id_seq RENAME TO search_partitions_id_seq;
ALTER TABLE posts RENAME CONSTRAINT posts_branch_id_fkey TO outbox_branch_id_fkey;
ALTER TABLE receipts RENAME CONSTRAINT receipts_branch_id_fkey TO sent_messages_branch_id_fkey;
ALTER TABLE precedents RENAME CONSTRAINT precedents_shelf_fkey TO search_documents_partition_id_fkey;
