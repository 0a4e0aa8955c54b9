-- Columns named "sealed" hold age ciphertext. Times are Unix milliseconds.

-- +goose Up
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- Ids are never reused, so a number in a script or a cloud tag stays unambiguous.
CREATE TABLE sequences (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
);

CREATE TABLE drivers (
    digest TEXT PRIMARY KEY,
    sealed BLOB NOT NULL
);

CREATE TABLE providers (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,
    sealed BLOB NOT NULL
);

CREATE TABLE provisions (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL,
    state       TEXT NOT NULL,
    provider_id INTEGER NOT NULL,
    record      TEXT NOT NULL,
    sealed      BLOB NOT NULL
);
CREATE UNIQUE INDEX provisions_live_name ON provisions (name) WHERE state <> 'DONE';
CREATE INDEX provisions_name ON provisions (name);
CREATE INDEX provisions_provider ON provisions (provider_id);

CREATE TABLE states (
    provision_id INTEGER NOT NULL REFERENCES provisions ON DELETE CASCADE,
    version      INTEGER NOT NULL,
    -- good; interim, which the next state of the same apply replaces; or rejected.
    status       TEXT NOT NULL,
    serial       INTEGER NOT NULL,
    lineage      TEXT NOT NULL,
    resources    INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    reason       TEXT NOT NULL,
    sealed       BLOB NOT NULL,
    PRIMARY KEY (provision_id, version)
);

CREATE TABLE blobs (
    provision_id INTEGER NOT NULL REFERENCES provisions ON DELETE CASCADE,
    kind         TEXT NOT NULL,
    sealed       BLOB NOT NULL,
    PRIMARY KEY (provision_id, kind)
);

CREATE TABLE history (
    provision_id INTEGER NOT NULL REFERENCES provisions ON DELETE CASCADE,
    seq          INTEGER NOT NULL,
    entry        TEXT NOT NULL,
    PRIMARY KEY (provision_id, seq)
);

CREATE TABLE events (
    provision_id INTEGER NOT NULL REFERENCES provisions ON DELETE CASCADE,
    seq          INTEGER NOT NULL,
    entry        TEXT NOT NULL,
    PRIMARY KEY (provision_id, seq)
);

CREATE TABLE leases (
    provision_id INTEGER PRIMARY KEY,
    owner        TEXT NOT NULL,
    node         TEXT NOT NULL,
    generation   INTEGER NOT NULL,
    acquired     INTEGER NOT NULL,
    expires      INTEGER NOT NULL,
    cancelled_by TEXT NOT NULL
);
