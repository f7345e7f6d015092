-- Version 1. Times are in milliseconds since 1970.
CREATE TABLE jobs (
  -- A recording's name holds it, so it is never used twice.
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  delivery TEXT NOT NULL UNIQUE,
  repository TEXT NOT NULL COLLATE NOCASE,
  number INTEGER NOT NULL,
  request TEXT NOT NULL,
  received_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL DEFAULT 'received',
  -- These five are set together, by triage.
  task TEXT,
  repository_id INTEGER,
  title TEXT,
  base TEXT,
  head TEXT,
  starts INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  phase TEXT,
  outcome TEXT,
  open_findings INTEGER NOT NULL DEFAULT 0,
  spent_usd REAL NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_by_name ON jobs (repository, number);
CREATE INDEX jobs_by_pull_request ON jobs (repository_id, number);
CREATE INDEX jobs_by_update ON jobs (updated_at);

CREATE TABLE spending (
  -- A date in UTC.
  day TEXT PRIMARY KEY,
  requests INTEGER NOT NULL,
  -- How many of them had no stated cost.
  estimated INTEGER NOT NULL,
  usd REAL NOT NULL
);
PRAGMA user_version = 1;
