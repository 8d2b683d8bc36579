"""The store's file: one SQLite database, its tables and its format version."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from binvqa.errors import StorageError

FORMAT = 1
FILE_NAME = "editor.sqlite"  # in a store that is given as a folder
_APPLICATION_ID = int.from_bytes(b"bvqa")
_WAIT_SECONDS = 30  # for another process, such as an export

_SCHEMA = """
CREATE TABLE people (id INTEGER PRIMARY KEY, folded TEXT NOT NULL UNIQUE, name TEXT NOT NULL);

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    split TEXT NOT NULL, question_id INTEGER NOT NULL, image_id INTEGER NOT NULL,
    question TEXT NOT NULL, answer TEXT NOT NULL,
    rank INTEGER,                         -- in today's worklist, or NULL if it is not there
    state TEXT NOT NULL DEFAULT 'open',   -- or held, done, impossible
    person INTEGER,                       -- who holds it or finished it
    until REAL,                           -- when it may go to someone else
    step INTEGER NOT NULL DEFAULT 0,      -- which of its steps is the scene now; 0 is the original
    revision INTEGER NOT NULL DEFAULT 0,  -- grows with every change, so that a stale page is noticed
    original TEXT,                        -- the content key of the scene that was edited
    yes INTEGER NOT NULL DEFAULT 0, no INTEGER NOT NULL DEFAULT 0, maybe INTEGER NOT NULL DEFAULT 0,
    votes INTEGER AS (yes + no + maybe),
    UNIQUE (split, question_id)
);
CREATE INDEX tasks_to_edit ON tasks (state, rank);
CREATE INDEX tasks_to_vote_on ON tasks (votes DESC, rank) WHERE state = 'done';

-- A task's undo history: the present objects, as compressed JSON. A finished task keeps one step, its complement.
CREATE TABLE steps (
    task INTEGER, number INTEGER, suggested INTEGER NOT NULL, objects BLOB NOT NULL, PRIMARY KEY (task, number)
);

-- Who has been told a task's intended answer.
CREATE TABLE shown (
    person INTEGER, task INTEGER, skipped INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (person, task)
) WITHOUT ROWID;

-- The answer is yes, no, maybe or skip; it is NULL while the person is looking.
CREATE TABLE ballots (
    person INTEGER, task INTEGER, answer TEXT, until REAL NOT NULL, PRIMARY KEY (person, task)
) WITHOUT ROWID;
CREATE INDEX ballots_out ON ballots (task) WHERE answer IS NULL;
"""


class Database:
    """It uses a rollback journal and not a write-ahead log, so the one file holds everything, also after a crash."""

    def __init__(self, where: str, create: bool) -> None:
        if "://" in where or not where:
            raise StorageError(f"{where!r}: the store must be a file on this machine")
        path = Path(where).expanduser().resolve()
        self.path = path / FILE_NAME if path.is_dir() or where.endswith("/") else path
        if not create and not self.path.exists():
            raise StorageError(f"{self.path}: no such store; `binvqa edit` makes one")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        with self._explained():
            self._connection = sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        with self.transaction() as db:
            self._check_format(db, create)

    def _check_format(self, db: sqlite3.Connection, create: bool) -> None:
        if create and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA.split(";\n"):  # executescript would end the transaction
                db.execute(statement)
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise StorageError(f"{self.path}: not a store of the editor")
        if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise StorageError(
                f"{self.path}: has format {found}, and this binvqa reads format {FORMAT}; upgrade binvqa"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"{self.path}: cannot use the store: {error}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One at a time, among threads and processes. When it ends, all of it is on disk, or none."""
        with self._lock, self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection
