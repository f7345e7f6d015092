//! What `retrial privacy` found.

use retrial_corpus::secrets::{Audit, LeakCause, PRIVATE_PATHS_FILE, Problem};

use crate::{Document, document::Section, words::count};

/// The audit in words. It never holds a secret.
pub fn document(audit: &Audit) -> Document {
    let list = if audit.built_in_list { "the built-in list" } else { PRIVATE_PATHS_FILE };
    let files = count(audit.tracked_files, "tracked file");
    if audit.passed {
        let title = format!("Privacy check passed: {files}, no credential, no path on {list}");
        return Document::new(title, []);
    }
    let mut found = Section::new("");
    found.code(audit.problems.iter().map(|p| line(p, list) + "\n").collect::<String>());
    let mut remedies = Section::new("What to do");
    let mut advice: Vec<_> = audit.problems.iter().map(|problem| remedy(&problem.cause)).collect();
    advice.sort_unstable();
    advice.dedup();
    remedies.list(advice.into_iter().map(String::from));
    let problems = count(audit.problems.len(), "problem");
    Document::new(format!("Privacy check failed: {problems} in {files}"), [found, remedies])
}

fn line(Problem { path, cause }: &Problem, list: &str) -> String {
    let path = path.replace('\n', "\\n");
    match cause {
        LeakCause::PrivatePath { pattern } => {
            format!("{path}: private path (`{pattern}` in {list})")
        }
        LeakCause::Credential(leak) => format!("{path}:{}: {}", leak.line, leak.kind),
        LeakCause::UnstagedCredential(leak) => {
            format!("{path}:{}: {} (not staged)", leak.line, leak.kind)
        }
        LeakCause::Unreadable { reason } => format!("{path}: cannot be searched: {reason}"),
    }
}

fn remedy(cause: &LeakCause) -> &'static str {
    match cause {
        LeakCause::PrivatePath { .. } => {
            "Untrack each private path with `git rm --cached`, and add it to .gitignore."
        }
        LeakCause::Credential(_) | LeakCause::UnstagedCredential(_) => {
            "Remove each credential and stage the file again. Revoke any that was ever pushed."
        }
        LeakCause::Unreadable { .. } => "Repair or untrack each file that cannot be searched.",
    }
}
