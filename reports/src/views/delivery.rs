//! What a review posted on a pull request, or would have.

use itertools::Itertools;
use retrial_replay::delivery::DeliveredVerdict;
use serde_json::Value;

use super::live_review;
use crate::{Document, document::Section, words::count};

pub struct Outcome<'a> {
    pub verdict: &'a DeliveredVerdict,
    pub open: usize,
    pub posted: usize,
    pub is_dry_run: bool,
}

/// `writes` are the calls that a dry run held back, with their bodies.
pub fn document<'a>(
    pull_request: &str,
    outcome: Outcome,
    writes: impl Iterator<Item = (&'a str, &'a Value)>,
) -> Document {
    let verdict = match outcome.verdict {
        DeliveredVerdict::Pass => "The verdict is a pass.".to_owned(),
        DeliveredVerdict::Fail => "The verdict is a failure.".to_owned(),
        DeliveredVerdict::Doubt(cause) => {
            format!("There is no verdict, because {}.", live_review::doubt(*cause))
        }
        DeliveredVerdict::NoReview(reason) => format!("There is no review: {reason}."),
    };
    let verb = if outcome.is_dry_run { "Would post" } else { "Posted" };
    let mut opening = Section::new("");
    opening.say(format!(
        "{verb} {}, which leaves {} open. {verdict}",
        count(outcome.posted, "new finding"),
        outcome.open
    ));
    let writes = writes.map(|(call, body)| {
        let mut section = Section::new(call);
        section.code(lines("", body).join("\n"));
        section
    });
    Document::new(format!("Review of {pull_request}"), [opening].into_iter().chain(writes))
}

/// A text is shown as it would be read, without the marker that opens it.
fn lines(name: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) => {
            let short_first =
                members.iter().sorted_by_key(|(_, it)| it.to_string().contains("\\n"));
            short_first.flat_map(|(name, member)| lines(name, member)).collect()
        }
        Value::Array(items) => items
            .iter()
            .flat_map(|item| [vec![String::new()], lines(name, item)].concat())
            .collect(),
        Value::String(text) if text.contains('\n') => {
            let shown = text.lines().filter(|line| !line.starts_with("<!--"));
            [format!("{name}:")].into_iter().chain(shown.map(|line| format!("  {line}"))).collect()
        }
        Value::String(text) => vec![format!("{name}: {text}")],
        other => vec![format!("{name}: {other}")],
    }
}
