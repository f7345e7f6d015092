//! `retrial privacy`. Credentials are made up at run time, so that this file passes the check.

use serde_json::Value;

use crate::support::{Repo, Run};

fn token() -> String {
    format!("ghp_{}", "a1".repeat(18))
}

fn paths(repo: &Repo) -> Vec<String> {
    let audit = repo.run("privacy --format json").json(1);
    let path = |problem: &Value| problem["path"].as_str().unwrap().into();
    audit["problems"].as_array().unwrap().iter().map(path).collect()
}

#[test]
fn private_paths_are_found_at_any_depth_and_templates_pass() {
    let repo = Repo::empty();
    for path in [".env.example", "src/env.rs", "docs/private.md"] {
        repo.write(path, "");
    }
    repo.git(&["add", "."]);
    repo.write(".env", token());
    assert_eq!(repo.run("privacy --format json").ok()["tracked_files"], 3);

    let private = [".private/.env.example", "a/Own-Repo-Historical-PRs.json", "sub/.env.local"];
    for path in private {
        repo.write(path, "");
        repo.git(&["add", path]);
    }
    assert_eq!(paths(&repo), private);
}

#[test]
fn the_repositorys_own_list_replaces_the_built_in_one() {
    let repo = Repo::empty();
    repo.write(".private.gitignore", "\u{feff}/runs/\r\n*.csv\r\n!demo.csv\r\n");
    for path in [".env", "demo.csv", "labels.CSV", "runs/1.json", "src/runs/mod.rs"] {
        repo.write(path, "");
    }
    repo.commit();
    assert_eq!(paths(&repo), ["labels.CSV", "runs/1.json"]);
}

#[test]
fn credentials_are_named_by_file_and_line_and_never_printed() {
    let repo = Repo::empty();
    let secret = format!("first\nkey: {}\n", token());
    repo.write("committed.txt", &secret);
    repo.write("edited.txt", "");
    repo.commit();
    let packed = zstd::encode_all(secret.repeat(2).as_bytes(), 3).unwrap();
    repo.write("corpus.pack", &packed);
    repo.write("cut.zst", &packed[..packed.len() - 2]);
    repo.write(format!(".private/{}", token()), "");
    repo.write("staged.txt", &secret);
    repo.git(&["add", "."]);
    repo.write("staged.txt", "removed from the worktree only");
    repo.write("edited.txt", &secret);
    repo.write("committed.txt", secret + "more\n");

    let text = repo.run("privacy");
    let json = repo.run("privacy --format json");
    assert_eq!(text.code, 1);
    assert!(!format!("{text:?}{json:?}").contains(&token()));
    insta::assert_snapshot!(text.stdout);
}

#[test]
#[cfg(unix)]
fn as_a_hook_it_sees_the_index_that_is_about_to_be_committed() {
    use std::{fs, os::unix::fs::PermissionsExt};
    let repo = Repo::empty();
    repo.write(".env", "");
    repo.write("kept", "");
    repo.commit();
    let hook = repo.root.join(".git/hooks/pre-commit");
    repo.write(&hook, format!("#!/bin/sh\nexec '{}' privacy\n", env!("CARGO_BIN_EXE_retrial")));
    fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
    let commit = || Run::of(repo.command("git").args(["commit", "--all", "--message", "Change"]));
    repo.write("kept", "edited");
    assert!(commit().stderr.contains(".env: private path"));
    fs::remove_file(repo.root.join(".env")).unwrap();
    assert_eq!(commit().code, 0);
}

#[test]
fn code_that_handles_keys_passes_and_the_keys_themselves_do_not() {
    let repo = Repo::empty();
    let header = "-----BEGIN PRIVATE KEY-----";
    repo.write("start.sh", "OPENROUTER_API_KEY=load_key(path);run(user_input)\n");
    repo.write("parse.py", format!("if pem.startswith('{header}'):\n    run(pem)\n"));
    repo.commit();
    repo.run("privacy --format json").ok();

    let noise = |length| "Q7ZK2XW9".chars().cycle().take(length).collect::<String>();
    repo.write("aws", format!("AKIA{}", noise(16)));
    repo.write("google", format!("AIza{}", noise(35)));
    repo.write("pem", format!("{header}\n{}\n", noise(64)));
    repo.write("slack", format!("xoxb-12345-67890-{}", noise(24)));
    repo.commit();
    let audit = repo.run("privacy --format json").json(1);
    let kinds = Vec::from_iter(audit["problems"].as_array().unwrap().iter().map(|p| &p["kind"]));
    assert_eq!(kinds, ["aws_key", "google_key", "private_key", "slack_token"]);
}
