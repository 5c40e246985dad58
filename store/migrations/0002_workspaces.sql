CREATE TABLE files (
    owner      TEXT NOT NULL,
    path       TEXT NOT NULL,
    blob       TEXT NOT NULL,
    size       BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (owner, path)
);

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
