-- Written for PostgreSQL; migrate.go renames the two types that SQLite lacks.
-- Times are Unix milliseconds, and 0 is "never". A column exists where a query
-- needs it; the rest of a record is JSON in "details".

CREATE TABLE conversations (
    id          TEXT PRIMARY KEY,
    channel     TEXT NOT NULL,
    session     TEXT NOT NULL,
    lane        TEXT NOT NULL,
    -- Open turns have a place from line_head up to line_tail. Under a lease, line_due is its end.
    line_head   BIGINT NOT NULL,
    line_tail   BIGINT NOT NULL,
    line_due    BIGINT NOT NULL,
    line_lease  TEXT NOT NULL,
    -- The same for the parts in the outbox.
    out_head    BIGINT NOT NULL,
    out_tail    BIGINT NOT NULL,
    out_due     BIGINT NOT NULL,
    out_lease   TEXT NOT NULL,
    details     TEXT NOT NULL
);
CREATE INDEX conversations_line_due ON conversations (lane, line_due) WHERE line_due > 0;
CREATE INDEX conversations_out_due ON conversations (channel, out_due) WHERE out_due > 0;

CREATE TABLE turns (
    seq          BIGSERIAL PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    place        BIGINT NOT NULL,
    channel      TEXT NOT NULL,
    person       TEXT NOT NULL,
    received_at  BIGINT NOT NULL,
    message      TEXT NOT NULL,
    state        TEXT NOT NULL,
    reason       TEXT NOT NULL,
    lead         BIGINT NOT NULL,
    review_at    BIGINT NOT NULL,
    details      TEXT NOT NULL
);
CREATE INDEX turns_place ON turns (conversation, place);
CREATE INDEX turns_state ON turns (state, seq) WHERE state <> 'done';
CREATE INDEX turns_review ON turns (review_at) WHERE review_at > 0;

CREATE TABLE attempts (
    turn    BIGINT NOT NULL,
    n       BIGINT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (turn, n)
);

CREATE TABLE steps (
    turn    BIGINT NOT NULL,
    n       BIGINT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (turn, n)
);

CREATE TABLE parts (
    conversation TEXT NOT NULL,
    place        BIGINT NOT NULL,
    turn         TEXT NOT NULL,
    state        TEXT NOT NULL,
    details      TEXT NOT NULL,
    PRIMARY KEY (conversation, place)
);

CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    title      TEXT NOT NULL,
    holder     TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    details    TEXT NOT NULL
);
CREATE INDEX sessions_owner ON sessions (owner);

CREATE TABLE exchanges (
    session  TEXT NOT NULL,
    n        BIGINT NOT NULL,
    turn     TEXT NOT NULL,
    hidden   BOOLEAN NOT NULL,
    messages TEXT NOT NULL,
    PRIMARY KEY (session, n)
);

CREATE TABLE people (
    id         TEXT PRIMARY KEY,
    standing   TEXT NOT NULL,
    code       TEXT NOT NULL,
    code_until BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL,
    details    TEXT NOT NULL
);
CREATE INDEX people_code ON people (code_until) WHERE code_until > 0;

-- The subject is a person or a channel, and the day counts from the epoch, in UTC.
CREATE TABLE usage (
    subject TEXT NOT NULL,
    day     BIGINT NOT NULL,
    input   BIGINT NOT NULL,
    output  BIGINT NOT NULL,
    PRIMARY KEY (subject, day)
);

CREATE TABLE blobs (
    hash      TEXT PRIMARY KEY,
    stored_at BIGINT NOT NULL,
    data      BYTEA NOT NULL
);

CREATE TABLE media (
    turn    TEXT NOT NULL,
    n       BIGINT NOT NULL,
    channel TEXT NOT NULL,
    due     BIGINT NOT NULL,
    blob    TEXT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (turn, n)
);
CREATE INDEX media_due ON media (channel, due) WHERE due > 0;

CREATE TABLE locks (
    name       TEXT PRIMARY KEY,
    token      TEXT NOT NULL,
    held_until BIGINT NOT NULL
);

-- Leases that were taken from a worker, kept for a minute so that its node finds out.
CREATE TABLE revocations (
    token      TEXT PRIMARY KEY,
    revoked_at BIGINT NOT NULL
);

CREATE TABLE vault (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE ailments (
    channel TEXT NOT NULL,
    side    TEXT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (channel, side)
);
