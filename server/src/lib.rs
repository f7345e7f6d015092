//! retrial's GitHub App: a webhook, a queue of reviews on disk, and a dashboard.
//!
//! A delivery becomes a job. Triage then reads the pull request as it is now and decides what the
//! job is to do, so the order and number of deliveries change nothing. Workers do it, one job of a
//! pull request at a time, through the use cases of `retrial-live`.

mod error;
mod folder;
mod http;
mod job;
mod queue;
mod register;
mod secrets;
mod service;
mod store;
pub mod webhook;

use std::{
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
};

pub use self::{
    error::ServerError,
    job::DeadLetter,
    register::{RegisterOptions, register},
    secrets::{Secrets, app_from_environment},
    service::{PublicUrl, ServiceOptions},
};
use self::{folder::DataFolder, service::Service, store::Store};

/// Runs until the disk fails it. It contacts nobody before it listens.
pub fn serve(address: SocketAddr, options: ServiceOptions) -> Result<(), ServerError> {
    let listener =
        TcpListener::bind(address).map_err(|cause| ServerError::Listen { address, cause })?;
    let service = Arc::new(Service::open(options)?);
    service.log(format_args!("listening on http://{}", listener.local_addr()?));

    let (ending, ended) = mpsc::channel();
    queue::start(&service, &ending);
    std::thread::spawn(move || ending.send(http::serve(listener, service)));
    ended.recv().unwrap_or(Ok(()))
}

/// The folder for downloaded dependencies, which the service prunes.
pub fn package_cache(data: &Path) -> PathBuf {
    DataFolder::at(data).packages()
}

/// The jobs that were given up on, the oldest first. The service may be running.
pub fn dead_letters(data: &Path) -> Result<Vec<DeadLetter>, ServerError> {
    Ok(existing_store(data)?.dead()?.iter().map(DeadLetter::from).collect())
}

/// Queues the dead letters with these ids again.
pub fn retry(data: &Path, ids: &[i64]) -> Result<(), ServerError> {
    let store = existing_store(data)?;
    let dead = store.dead()?;
    if let Some(&id) = ids.iter().find(|&&id| dead.iter().all(|job| job.id != id)) {
        return Err(ServerError::NotDead(id));
    }
    ids.iter().try_for_each(|&id| store.update(id, job::Job::revive))
}

fn existing_store(data: &Path) -> Result<Store, ServerError> {
    let path = DataFolder::at(data).database();
    if path.exists() { Store::open(&path) } else { Err(ServerError::NoData(data.into())) }
}
