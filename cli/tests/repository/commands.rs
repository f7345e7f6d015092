//! A loop from its first round to its seal.

use serde_json::json;

use crate::support::{Repo, Run, finding, review, review_of};

#[test]
fn a_loop_converges_on_residuals_and_its_attestation_verifies() {
    let repo = Repo::with_policy("");
    assert_eq!(repo.submit(&[0, 2]).ok()["mode"], "findings-open");
    repo.run("loop seal").assert_refused("not_converged");
    repo.run("loop reopen --actor me").assert_refused("still_open");
    repo.run("loop recover --actor me").assert_refused("nothing_to_recover");
    repo.edit();
    let converged = repo.submit(&[3]).ok();
    assert_eq!((&converged["mode"], &converged["warnings"]), (&json!("converged"), &json!([])));
    repo.submit(&[]).assert_refused("converged");
    assert_eq!(repo.run("loop show --round 1").ok()["review"]["findings"][1]["priority"], 2);
    repo.run("loop show --round 3").assert_refused("no_such_round");

    let sealed = repo.run("loop seal").ok();
    assert_eq!(sealed["reviewed_tree"], repo.git(&["rev-parse", "HEAD^{tree}"]));
    repo.commit();
    let verified = repo.run("loop verify").ok();
    assert_eq!(verified["receipt_path"], ".github/reviews/fix-queue.receipt.json");

    // The review's `<` and `&` are stored escaped, and the receipt must still check out.
    let receipt = ".git/boatstack-review/fix-queue/sealed-receipt.json";
    assert!(repo.read(receipt).contains(r"a \u003c b \u0026\u0026"));
    let stored: retrial_harness::review_loop::FullReceipt =
        serde_json::from_str(&repo.read(receipt)).unwrap();
    assert_eq!(stored.check(), Ok(()));

    repo.edit();
    repo.run("loop seal").assert_refused("tree_moved");
    repo.run("loop reopen --actor me").ok();
    assert_eq!(repo.run("loop status").ok()["observation"]["generation"], 2);
    repo.run("loop show").assert_refused("nothing_to_show");
    repo.attest();
    repo.run("loop verify").ok();
}

#[test]
fn the_bounds_are_the_bases_whatever_the_branch_says() {
    let repo = Repo::with_policy("stall_window = 2");
    repo.write("retrial.toml", "[convergence]\nblocking = [\"P3\"]\n");
    repo.write(".github/codex/review-output-schema.json", "{}");
    repo.commit();
    let note = &repo.run("loop resolve").ok()["instructions"]["policy_note"];
    assert!(note.as_str().unwrap().contains("review-output-schema.json, retrial.toml"));
    repo.submit_text(review(&[]).replace("0.9", "9")).assert_refused("invalid_candidate");
    repo.submit(&[1]).ok();
    assert_eq!(repo.submit(&[1]).ok()["escalation_reason"], "stall");
    repo.submit(&[]).assert_refused("escalated");
    repo.run("loop status --set convergence.stall_window=9").assert_bad_input("--set");
}

#[test]
fn a_new_policy_makes_a_store_stale_until_it_is_archived() {
    let repo = Repo::with_policy("");
    repo.run("loop reset --confirm").assert_refused("no_store");
    repo.submit(&[1]).ok();
    repo.write("retrial.toml", "[convergence]\nmax_rounds = 4\n");
    repo.commit();
    repo.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    repo.edit();
    assert_eq!(repo.run("loop status").ok()["program_stale"], true);
    repo.submit(&[]).assert_refused("stale_program");
    repo.run("loop reset").assert_bad_input("--confirm");
    for _ in 0..2 {
        repo.run("loop reset --confirm").ok();
        repo.submit(&[1]).ok();
    }
    let loops = repo.replayed(".git/boatstack-review");
    let ids: std::collections::BTreeSet<_> = loops.iter().map(|l| l["id"].as_str()).collect();
    assert_eq!(ids.len(), 3);
    assert!(ids.contains(&Some("fix-queue#1")));
}

#[test]
fn a_base_without_a_usable_policy_is_named() {
    for (path, content, message) in [
        (".github/codex/review-prompt.md", "", "review-prompt.md: missing or empty"),
        (".github/codex/review-output-schema.json", "", "schema.json: missing or empty"),
        (".github/codex/review-output-schema.json", "{", "schema.json: not JSON"),
        ("retrial.toml", "[convergence]\nmax_rounds = 0", "HEAD:retrial.toml: line 2"),
    ] {
        let repo = Repo::with_policy("");
        repo.write(path, content);
        repo.commit();
        repo.run("loop submit --base HEAD --actor me --findings -").assert_bad_input(message);
    }
}

#[test]
fn the_bases_policy_file_may_have_any_byte_order_mark() {
    let text = "\u{feff}[convergence]\r\nstall_window = 7\r\n";
    let wide = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for content in [text.into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        let repo = Repo::with_policy("");
        repo.write("retrial.toml", content);
        repo.commit();
        assert_eq!(repo.run("loop status --base HEAD").ok()["policy"]["stall_window"], 7);
    }
}

#[test]
fn bad_usage_writes_nothing() {
    let repo = Repo::with_policy("");
    repo.write("../review.json", review(&[]));
    let submit = |flags| repo.run(&format!("loop submit --findings ../review.json {flags}"));
    submit("").assert_bad_input("--actor");
    submit("--actor ' '").assert_bad_input("expected a name");
    submit("--actor me --delivery ../up").assert_bad_input("cannot name a loop");
    submit("--actor me --base nowhere").assert_bad_input("`nowhere` names no commit");
    submit("--actor me --repo ..").assert_bad_input("not a git repository");
    repo.git(&["checkout", "--detach"]);
    submit("--actor me").assert_bad_input("--delivery");
    assert!(!repo.root.join(".git/boatstack-review").exists());
    submit("--actor me --delivery named").ok();
}

#[test]
fn convergence_without_a_fix_is_flagged() {
    let warning = |run: Run| run.ok()["warnings"][0].as_str().unwrap().to_owned();
    let repo = Repo::with_policy("");
    repo.submit(&[1]).ok();
    assert!(warning(repo.submit(&[])).starts_with("unchanged_tree: "));
    assert!(warning(repo.run("loop seal")).starts_with("unchanged_tree: "));
    repo.run("loop reopen --actor me").ok();
    repo.git(&["commit", "--allow-empty", "--message", "Nothing"]);
    assert!(warning(repo.submit(&[])).contains("round 1 of generation 1"));

    let repo = Repo::with_policy("clean_rounds = 2");
    assert_eq!(repo.submit(&[]).ok()["mode"], "findings-open");
    assert!(warning(repo.submit(&[])).starts_with("repeated_review: "));
}

#[test]
fn init_installs_skills_and_overwrites_nothing() {
    let repo = Repo::empty();
    repo.write(".github/codex/review-prompt.md", "ours");
    let installed = repo.run("loop init --agent claude,Codex --agent cursor").ok();
    assert_eq!(installed["kept"], json!([".github/codex/review-prompt.md"]));
    assert_eq!(installed["written"].as_array().unwrap().len(), 10);
    assert_eq!(repo.read(".github/codex/review-prompt.md"), "ours");
    for skill in [
        ".claude/skills/retrial-review",
        ".agents/skills/retrial-solve",
        ".cursor/skills/retrial-open-pr",
    ] {
        let opening = format!("---\nname: {}\ndescription: ", skill.rsplit('/').next().unwrap());
        assert!(repo.read(&format!("{skill}/SKILL.md")).starts_with(&opening));
    }
}

#[test]
fn a_terminal_gets_text() {
    let repo = Repo::with_policy("");
    let mut text = String::new();
    let mut run = |command: &str| {
        let run = repo.run(&format!("loop {command} --format text"));
        text += &format!("$ retrial loop {command}\n{}{}\n", run.stdout, run.stderr);
    };
    let submit = "submit --actor me --findings ../review.json";
    repo.write("../review.json", review(&[1, 3]).replace("is lost", r"is \u001b[31mlost"));
    ["resolve", submit].into_iter().for_each(&mut run);
    repo.write("../review.json", review_of(vec![finding(1, "src/queue.txt", "RIGHT", 2)]));
    [submit, "status", "show"].into_iter().for_each(&mut run);
    repo.edit();
    repo.write("../review.json", review(&[]));
    [submit, "seal", "verify"].into_iter().for_each(&mut run);
    repo.commit();
    ["verify", "reopen --actor me"].into_iter().for_each(&mut run);
    // Ids depend on the text of the built-in prompt, so they are blanked.
    let is_id = |word: &str| word.len() >= 12 && word.chars().all(|c| c.is_ascii_hexdigit());
    let text = text.replace(repo.root.to_str().unwrap(), "[repo]");
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).map(|piece| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        if is_id(word) { piece.replace(word, &"0".repeat(word.len())) } else { piece.into() }
    });
    insta::assert_snapshot!(words.collect::<String>());
}
