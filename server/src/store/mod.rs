//! The queue and the day's spending, in SQLite. A write is on the disk when it returns.

mod jobs;
mod rows;
mod spending;

use std::{
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rusqlite::{Connection, TransactionBehavior};

use crate::ServerError;

const VERSION: i64 = 1;

pub(crate) struct Store(Mutex<Connection>);

impl Store {
    pub(crate) fn open(path: &Path) -> Result<Self, ServerError> {
        // It holds titles and descriptions. SQLite gives its other files the same permissions.
        let mut file = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
        file.create(true).append(true).open(path)?;

        let mut connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
        // `retrial serve retry` writes from another process, so a reader could not become a writer.
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        let setup = connection.transaction()?;
        match setup.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => setup.execute_batch(include_str!("schema.sql"))?,
            VERSION => {}
            newer => return Err(ServerError::NewerStore(newer)),
        }
        setup.commit()?;
        Ok(Self(Mutex::new(connection)))
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
