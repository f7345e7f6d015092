//! Unpacking within limits, and calling a search complete only if it is.

use retrial_harness::evidence::{Tool, ToolResult, ToolStatus, Tracker};

use crate::{
    archives::{gzip, small, tar, tar_gz, zip},
    project::{Project, content},
};

#[track_caller]
fn assert_incomplete(result: &ToolResult, words: &str) {
    assert_eq!(result.status, ToolStatus::Truncated, "{}", result.content);
    assert_eq!(content(result)["complete"], false);
    assert_eq!(result.evidence.as_ref().unwrap().complete, Some(false));
    let note = result.suggested_action.as_ref().unwrap();
    assert!(note.contains(words), "{note}");
}

#[test]
fn a_whole_search_is_proof_and_only_a_failure_leaves_a_gap() {
    let project = Project::with_archive(&tar_gz(&[("w/a.py", b"retry\nretry")]));
    let mut tracker = Tracker::default();
    for (package, query) in [(" w ", " absent "), ("w", "retry"), ("other", "retry")] {
        tracker.record(Tool::DependencySource, &project.search(package, query, 1));
    }
    let coverage = tracker.into_coverage();
    assert_eq!(coverage.completed_evidence_scopes, ["dependency_source:w:absent"]);
    let gaps: Vec<_> = coverage.unresolved_evidence.iter().map(|gap| &gap.scope).collect();
    assert_eq!(gaps, ["dependency_source:other:retry"]);
}

#[test]
fn a_search_is_complete_at_the_limit_only_if_nothing_follows() {
    let project = Project::with_archive(&tar_gz(&[("w/a.rs", b"retry"), ("w/b.c", b"retry")]));
    assert_incomplete(&project.search("w", "retry", 1), "more matches");
    assert_eq!(project.search("w", "retry", 2).status, ToolStatus::Ok);
}

#[test]
fn a_file_that_might_hide_a_match_makes_the_search_incomplete() {
    let large = vec![b' '; 2_000_001];
    for (bytes, query, reason) in [
        (&large[..], "retry", "too large"),
        (b"\xff\xfer\0e\0t\0r\0y\0", "retry", "not UTF-8 text"),
        (b"\0\x80retry", "retry", "not UTF-8 text"),
        (b"gr\xf6sse", "grösse", "not UTF-8 text"),
    ] {
        let project = Project::with_archive(&tar_gz(&[("w/a", bytes)]));
        assert_incomplete(&project.search("w", query, 10), &format!("\"w/a\" ({reason})"));
    }
    let project = Project::with_archive(&tar_gz(&[("w/a.so", b"\0\x80"), ("w/b.png", &large)]));
    assert_eq!(project.found("w")["complete"], true);
}

#[test]
fn a_query_that_no_line_could_hold_is_invalid() {
    let project = Project::with_archive(&small());
    assert_eq!(project.search("w", "a\nb", 10).status, ToolStatus::InvalidArguments);
    assert!(project.mock.paths().is_empty());
}

#[test]
fn long_lines_are_cut_around_the_match() {
    let padding = "é".repeat(5000);
    let text = format!("{padding}RETRY{padding}\n").repeat(20);
    let project = Project::with_archive(&tar_gz(&[("w/min.js", text.as_bytes())]));
    let result = project.search("w", "retry", 20);
    assert_incomplete(&result, "cut to fit");
    assert!(result.content.len() <= 12_000);
    assert!(content(&result)["matches"][0]["content"].as_str().unwrap().contains("RETRY"));
}

#[test]
fn long_names_and_files_behind_an_end_marker_are_found() {
    let path = format!("w/{}a.py", "folder/".repeat(40));
    let parts = [tar(&[("w/empty", b"")]), tar(&[(&path, b"retry")])];
    let project = Project::with_archive(&parts.map(|part| gzip(&part)).concat());
    assert_eq!(project.found("w")["matches"][0]["path"], path);
}

#[test]
fn an_archive_that_unpacks_to_too_much_is_given_up() {
    let zeros = vec![0; 30_000_001];
    let many_bytes = [("w/a", &zeros[..2_000_000]); 16];
    let many_files = [("w/a", &zeros[..0]); 12_001];
    for (archive, words) in [
        (tar_gz(&[("w/a", &zeros)]), "30000000 bytes"),
        (zip(&many_bytes), "30000000 bytes"),
        (tar_gz(&many_files), "12000 files"),
        (zip(&many_files), "12000 files"),
    ] {
        Project::with_archive(&archive).assert_fails("w", words);
    }
}

#[test]
fn an_archive_that_is_cut_short_proves_nothing() {
    let text = vec![b'a'; 5000];
    let files = [("w/a.py", &text[..])];
    let half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    for archive in [half(tar_gz(&files)), gzip(&half(tar(&files))), half(zip(&files)), Vec::new()] {
        Project::with_archive(&archive).assert_fails("w", "not a readable");
    }
}
