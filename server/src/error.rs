//! Why the service cannot start or go on. What fails one job is that job's outcome.

use std::{io, net::SocketAddr, path::PathBuf};

use retrial_corpus::InputError;
use retrial_live::github::GitHubError;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("{0} is not set; `retrial serve register` makes a GitHub App and writes it to a file")]
    NoSecret(&'static str),
    #[error("RETRIAL_GITHUB_APP_ID must be the App's number, which its settings page shows")]
    BadAppId,
    #[error("cannot listen on {address}: {cause}; name another address with --listen")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("another service is using {}; stop it, or name another --data", .0.display())]
    InUse(PathBuf),
    #[error("no service has used {}; give the --data that it runs with", .0.display())]
    NoData(PathBuf),
    #[error("the queue has format version {0}; upgrade retrial")]
    NewerStore(i64),
    #[error("job {0} is no dead letter; `retrial serve dead-letters` lists those that are")]
    NotDead(i64),
    #[error("cannot use the queue, jobs.sqlite in the data folder: {0}")]
    Store(#[from] rusqlite::Error),
    #[error(transparent)]
    GitHub(#[from] GitHubError),
    #[error(transparent)]
    File(#[from] InputError),
    #[error(transparent)]
    Io(#[from] io::Error),
}
