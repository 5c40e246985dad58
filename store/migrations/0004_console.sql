-- A turn pays for each index entry at each change of state, so it has only this
-- one, and none once it is done. With reason and channel in it, the open turns
-- are counted without reading a row or sorting, and the turns of each group lie
-- in the order of their arrival. A list merges the groups that it asks for.
DROP INDEX turns_state;
CREATE INDEX turns_state ON turns (state, reason, channel, seq) WHERE state <> 'done';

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
