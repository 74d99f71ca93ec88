-- Part of migration 2, after format2.sql, for both dialects.

-- tokens counts cached input at its price. usd excludes the tokens without a known price.
ALTER TABLE daily_token_usage ADD COLUMN usd DOUBLE PRECISION NOT NULL DEFAULT 0;

-- Usage per UTC day, channel, branch creator and engine. private is true for threads that are hidden from their channel.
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

-- Format 1 stored only each day's token total.
INSERT INTO daily_spend SELECT day, '', '', '', FALSE, '', '', '', '', '', tokens, 0, 0, TRUE, FALSE FROM daily_token_usage;
