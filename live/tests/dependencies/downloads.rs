//! Hashes, outages and the cache.

use std::{
    fs::{self, File},
    thread,
    time::SystemTime,
};

use retrial_harness::{evidence::ToolStatus, sha256_hex};

use crate::{
    archives::{small, tar_gz},
    mock::Reply,
    project::{ARCHIVE_PATH, Project, cargo_entry},
};

#[test]
fn an_archive_with_another_hash_is_neither_searched_nor_cached() {
    let project = Project::with_archive(&small());
    project.mock.serve(ARCHIVE_PATH, &tar_gz(&[("w/other", b"retry")]));
    project.assert_fails("w", "does not have the locked hash");
    assert!(!project.cache().exists());
}

#[test]
fn a_download_over_the_limit_is_given_up() {
    let mut project = Project::with_archive(&vec![0; 6_000_001]);
    project.assert_fails("w", "limit of 6000000 bytes");
    project.write("uv.lock", project.files["uv.lock"].replace(" }", ", size = 6000001 }"));
    project.assert_refuses("w", "limit of 6000000 bytes");
}

#[test]
fn a_cached_archive_is_checked_and_kept_fresh() {
    let project = Project::with_archive(&small());
    let first = project.found("w");
    let path = project.cache().join(format!("sha256-{}", sha256_hex(small())));
    File::options().write(true).open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(project.found("w"), first);
    assert_eq!(project.mock.paths().len(), 1);
    assert!(fs::metadata(&path).unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH);

    fs::write(&path, tar_gz(&[("w/planted", b"retry")])).unwrap();
    assert_eq!(project.found("w"), first);
    assert_eq!(project.mock.paths().len(), 2);
    assert_eq!(fs::read(&path).unwrap(), small());
}

#[test]
fn searches_side_by_side_leave_only_the_archive_on_disk() {
    let project = Project::with_archive(&small());
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| project.found("w"));
        }
    });
    assert_eq!(fs::read_dir(project.cache()).unwrap().count(), 1);
}

#[test]
fn a_cache_that_cannot_be_written_fails_no_search() {
    let project = Project::with_archive(&small());
    fs::write(project.cache(), "not a folder").unwrap();
    assert_eq!(project.found("w")["complete"], true);
}

#[test]
fn an_outage_is_tried_again_and_then_is_transient() {
    for outage in [Reply::Status(503), Reply::Status(429), Reply::Broken] {
        let project = Project::with_archive(&small());
        project.mock.reply(ARCHIVE_PATH, [outage.clone()]);
        let result = project.search("w", "retry", 10);
        assert_eq!((result.status, result.retryable), (ToolStatus::TransientError, true));
        assert_eq!(project.mock.paths().len(), 2);

        project.mock.reply(ARCHIVE_PATH, [outage, Reply::Body(small())]);
        assert_eq!(project.found("w")["complete"], true);
    }
}

#[test]
fn a_refusal_is_permanent_and_not_tried_again() {
    for (status, words) in [(404, "does not have that version"), (403, "HTTP 403")] {
        let project = Project::with_archive(&small());
        project.mock.reply(ARCHIVE_PATH, [Reply::Status(status)]);
        project.assert_fails("w", words);
        assert_eq!(project.mock.paths().len(), 1);
    }
}

#[test]
fn registries_of_one_kind_are_tried_in_order() {
    let mut project = Project::allowing(&[("cargo", "/a"), ("cargo", "/b"), ("cargo", "/c")]);
    project.write("Cargo.lock", cargo_entry("w", "1.0.0", &small()));
    project.mock.serve("/a/w/1.0.0/download", b"another crate of that name");
    project.mock.serve("/b/w/1.0.0/download", &small());
    project.found("w");
    assert_eq!(project.mock.paths(), ["/a/w/1.0.0/download", "/b/w/1.0.0/download"]);
}
