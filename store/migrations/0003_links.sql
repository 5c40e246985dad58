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
