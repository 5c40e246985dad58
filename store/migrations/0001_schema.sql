-- A released migration never changes: add a file with the next number.
--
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
CREATE INDEX turns_review ON turns (review_at) WHERE review_at > 0;
-- A turn pays for each index entry at each change of state, so a done turn has none
-- by state. With reason and channel in it, the open turns are counted without reading
-- a row or sorting, and the turns of each group lie in the order of their arrival.
-- A list merges the groups that it asks for.
CREATE INDEX turns_state ON turns (state, reason, channel, seq) WHERE state <> 'done';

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
CREATE INDEX parts_loose ON parts (conversation, place) WHERE turn = '';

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
CREATE INDEX media_blob ON media (blob) WHERE blob <> '';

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

CREATE TABLE files (
    owner      TEXT NOT NULL,
    path       TEXT NOT NULL,
    blob       TEXT NOT NULL,
    size       BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (owner, path)
);
CREATE INDEX files_blob ON files (blob);

-- A checkpoint is a workspace as it was before a turn's first change.
CREATE TABLE checkpoints (
    owner    TEXT NOT NULL,
    turn     TEXT NOT NULL,
    n        BIGINT NOT NULL,
    taken_at BIGINT NOT NULL,
    label    TEXT NOT NULL,
    PRIMARY KEY (owner, turn)
);

CREATE TABLE checkpoint_files (
    owner      TEXT NOT NULL,
    turn       TEXT NOT NULL,
    path       TEXT NOT NULL,
    blob       TEXT NOT NULL,
    size       BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (owner, turn, path)
);
CREATE INDEX checkpoint_files_blob ON checkpoint_files (blob);

-- A row for each person who has used /link. The owner is a copy of the person's own, kept here to be searched.
CREATE TABLE links (
    person     TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    code       TEXT NOT NULL,
    code_until BIGINT NOT NULL,
    details    TEXT NOT NULL
);
CREATE INDEX links_owner ON links (owner);
CREATE INDEX links_code ON links (code);

-- The answer that is being written in a chat of a built-in channel, for watchers on any node.
CREATE TABLE previews (
    conversation TEXT PRIMARY KEY,
    turn         TEXT NOT NULL,
    body         TEXT NOT NULL
);

-- next_at is 0 while a schedule is paused or has no slot left. Retention counts from ended_at.
CREATE TABLE schedules (
    id           TEXT PRIMARY KEY,
    owner        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    next_at      BIGINT NOT NULL,
    ended_at     BIGINT NOT NULL,
    details      TEXT NOT NULL
);
CREATE INDEX schedules_next ON schedules (next_at) WHERE next_at > 0;
CREATE INDEX schedules_owner ON schedules (owner);
CREATE INDEX schedules_conversation ON schedules (conversation);

CREATE TABLE slots (
    schedule TEXT NOT NULL,
    n        BIGINT NOT NULL,
    due_at   BIGINT NOT NULL,
    turn     TEXT NOT NULL,
    details  TEXT NOT NULL,
    PRIMARY KEY (schedule, n)
);

-- While a task has no ending, it stands where its latest turn does.
CREATE TABLE tasks (
    seq          BIGSERIAL PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    owner        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    turn         TEXT NOT NULL,
    ending       TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    details      TEXT NOT NULL
);
CREATE INDEX tasks_owner ON tasks (owner, created_at);
CREATE INDEX tasks_conversation ON tasks (conversation, seq);
CREATE INDEX tasks_unfinished ON tasks (seq) WHERE ending IN ('', 'blocked');

-- One row for each minute in which something happened. Every node adds to it.
CREATE TABLE traffic (
    at         BIGINT PRIMARY KEY,
    received   BIGINT NOT NULL,
    answered   BIGINT NOT NULL,
    stuck      BIGINT NOT NULL,
    total_ms   BIGINT NOT NULL,
    slowest_ms BIGINT NOT NULL
);

-- What operators have done.
CREATE TABLE audit (
    n       BIGINT PRIMARY KEY,
    at      BIGINT NOT NULL,
    details TEXT NOT NULL
);
