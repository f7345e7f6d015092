//! `loop submit` on what reviewers really print. All of it is synthetic.

use serde_json::{Value, json};

use crate::support::{Repo, finding, review, review_of};

const CLEAN: &str = "I found no actionable issues in this change.\n";

fn codex_text(priority: u8, repo: &Repo) -> String {
    format!(
        "The queue can lose an entry.\n\nReview comment:\n\n\
         - [P{priority}] Keep the entry until it is sent — {}/src/untouched.txt:40-42\n  \
         It is removed first.\n",
        repo.root.display()
    )
}

/// Codex's own JSON, in which a finding has no side.
fn codex_json(priority: u8) -> String {
    let mut off_the_diff = finding(priority, "src/untouched.txt", "RIGHT", 40);
    off_the_diff["code_location"].as_object_mut().unwrap().remove("side");
    review_of(vec![off_the_diff])
}

#[test]
fn codexs_text_drives_a_loop_to_a_verified_attestation() {
    let repo = Repo::with_policy("");
    assert_eq!(repo.submit_text(codex_text(1, &repo)).ok()["mode"], "findings-open");
    let shown = &repo.run("loop show").ok()["review"]["findings"][0];
    assert_eq!(shown["code_location"]["absolute_file_path"], "src/untouched.txt");
    repo.edit();
    assert_eq!(repo.submit_text(codex_text(2, &repo)).ok()["mode"], "converged");
    repo.run("loop seal").ok();
    repo.commit();
    assert_eq!(repo.run("loop verify").ok()["verified"], true);
    let replayed = &repo.replayed(".git/boatstack-review")[0];
    assert_eq!(replayed["priorities"], json!([[0, 1, 0, 0], [0, 0, 1, 0]]));
}

#[test]
fn every_form_gives_the_round_that_replay_reads() {
    let repo = Repo::with_policy("");
    let envelope =
        json!({"review": "Review", "codex": {"status": 0, "stdout": codex_text(0, &repo)}});
    let utf16 = format!("\u{feff}{}", review(&[1, 2]));
    let forms: [(Vec<u8>, _); 6] = [
        (codex_json(1).into(), [0, 1, 0, 0]),
        (envelope.to_string().into(), [1, 0, 0, 0]),
        (format!("```json\n{}```", review(&[3])).into(), [0, 0, 0, 1]),
        (utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(), [0, 1, 1, 0]),
        ("case,reviewer,title,severity\nc,lint,A leak,high\n".into(), [0, 1, 0, 0]),
        (CLEAN.into(), [0; 4]),
    ];
    for (text, priorities) in forms {
        assert_eq!(repo.submit_text(text).ok()["rounds"][0]["priorities"], json!(priorities));
        repo.run("loop reset --confirm").ok();
    }
}

#[test]
fn a_clean_round_is_stored_as_boatstacks_schema_wants_it() {
    let repo = Repo::with_policy("");
    repo.submit_text(CLEAN).ok();
    let schema: Value = repo.read(".github/codex/review-output-schema.json").parse().unwrap();
    jsonschema::validate(&schema, &repo.run("loop show").ok()["review"]).unwrap();
}

#[test]
fn an_unknown_round_is_refused() {
    let repo = Repo::with_policy("");
    for (text, reason) in [
        ("", ""),
        ("{}", ""),
        ("The change adds a cache, and the tests pass.", ""),
        ("I found no issues because I could not read the diff.", ""),
        (&review(&[1])[..200], ""),
        (
            r#"{"verdict": "needs-attention", "summary": "No.", "findings": []}"#,
            "no finding says why",
        ),
        ("case,reviewer,title\nc,lint,A leak\n", "set `severity.unrated`"),
        ("case,reviewer,round,title,severity\nc,lint,1,A leak,high\nc,lint,2,,\n", "2 reviews"),
    ] {
        let run = repo.submit_text(text);
        run.assert_refused("invalid_candidate");
        assert!(run.stderr.contains("unknown_round: ") && run.stderr.contains(reason), "{run:#?}");
    }
    assert_eq!(repo.rounds(), 0);
}

#[test]
fn the_bases_severity_table_grades_words() {
    let repo = Repo::with_policy("[severity]\nunrated = \"P1\"\nhigh = \"P2\"");
    let rows = "case,reviewer,title,severity\nc,lint,A leak,\nc,lint,A race,high\n";
    assert_eq!(repo.submit_text(rows).ok()["rounds"][0]["priorities"], json!([0, 1, 1, 0]));
}

#[test]
fn a_review_of_another_tree_stays_one_in_any_form() {
    let repo = Repo::with_policy("");
    let other = format!("Reviewed tree: {}\\nRead every", "1".repeat(40));
    let review = review(&[]).replace("Read every", &other);
    repo.submit_text(format!("```json\n{review}```")).assert_refused("other_tree");
    let utf16 = format!("\u{feff}{review}");
    let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.submit_text(utf16).assert_refused("other_tree");
}
