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
