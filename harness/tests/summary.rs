//! Summaries that report a failed review, and ordinary ones. All are synthetic and model-labelled.

use retrial_harness::summary::reports_failure;

#[test]
fn a_review_that_failed_or_had_nothing_to_read_is_recognised() {
    let summaries = include_str!("summaries/failed.txt").lines();
    let missed: Vec<_> = summaries.filter(|summary| !reports_failure(summary)).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn error_handling_and_tests_that_were_not_run_are_no_failure() {
    let summaries = include_str!("summaries/ordinary.txt").lines();
    let mistaken: Vec<_> = summaries.filter(|summary| reports_failure(summary)).collect();
    assert!(mistaken.is_empty(), "{mistaken:#?}");
}

#[test]
fn line_ends_hide_no_failure() {
    assert!(reports_failure("No findings, since I could not\r\nread the diff."));
    assert!(reports_failure("## Summary\r\nThe diff is empty\r\n\r\n- No findings"));
}
