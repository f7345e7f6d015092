//! The queue of each released format version still opens.

use std::path::Path;

use retrial_server::{dead_letters, retry};

fn restore(data: &Path, script: &str) {
    let database = rusqlite::Connection::open(data.join("jobs.sqlite")).expect("it can be made");
    database.execute_batch(script).expect("the script is valid");
}

#[test]
fn a_dead_letter_of_version_1_is_listed_and_queued_again() {
    let data = tempfile::tempdir().unwrap();
    restore(data.path(), include_str!("fixtures/version-1.sql"));
    let letters = dead_letters(data.path()).unwrap();
    let listed: Vec<_> = letters.iter().map(|it| (it.id, it.pull_request.as_str())).collect();
    assert_eq!(listed, [(1, "acme/shop#1")]);
    retry(data.path(), &[1]).unwrap();
    assert!(dead_letters(data.path()).unwrap().is_empty());
}

#[test]
fn a_later_version_is_refused() {
    let data = tempfile::tempdir().unwrap();
    restore(data.path(), "PRAGMA user_version = 2");
    let refusal = dead_letters(data.path()).err().unwrap();
    assert_eq!(refusal.to_string(), "the queue has format version 2; upgrade retrial");
}
