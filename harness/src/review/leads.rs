//! Where the names that a change touches are used elsewhere.

use std::{cmp::Reverse, collections::HashMap, rc::Rc};

use itertools::Itertools;
use serde_json::json;

use super::{ChangeUnderReview, RunningReview, tools::matches_in};
use crate::{
    agent::{PhaseName, ToolCall},
    evidence::Tool,
};

const MOST_LEADS: usize = 6;
const HITS_PER_LEAD: usize = 6;

const DECLARERS: &str = "class const def enum fn fun func function interface let static struct \
                         trait type val var";
const KEYWORDS: &str = "and assert async await bool boolean break case catch continue crate \
                        default elif else err error except export extends false final finally \
                        for from impl import int len match mod mut new nil none not null number \
                        object option package private protected pub public raise range result \
                        return self some str string super switch the this throw true try \
                        undefined use vec void while with yield";

impl RunningReview<'_> {
    /// One line for each name that other files use. They are hints, so no coverage records them.
    pub(super) async fn leads(&self) -> String {
        let change = self.change;
        let mut leads = Vec::new();
        for (name, source) in touched_names(change) {
            let search = ToolCall::new(Tool::SearchCode, json!({"query": name, "limit": 20}));
            let result = self.port.call(PhaseName::new("leads"), Rc::new(search)).await;
            let hits = matches_in(&result).into_iter().filter(|(path, _)| path != source);
            let hits = hits.take(HITS_PER_LEAD).map(|(path, line)| format!("{path}:{line}"));
            let hits = hits.collect_vec();
            leads.extend((!hits.is_empty()).then(|| format!("{name}: {}", hits.join(", "))));
        }
        leads.join("\n")
    }
}

/// The best mention ranks first, or in a large change common words would crowd out declarations.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Relevance {
    best: usize,
    total: usize,
}

/// The identifiers that matter most in the changed lines, each with the first file it is in.
fn touched_names(change: &ChangeUnderReview) -> Vec<(&str, &str)> {
    let declarers = DECLARERS.split(' ').collect_vec();
    let mut scores = HashMap::<&str, (Relevance, &str)>::new();
    for file in &change.files {
        for line in file.edits() {
            let mut is_declared = false;
            for word in identifiers(line) {
                let is_type = word.starts_with(|c: char| c.is_ascii_uppercase());
                let points = if is_declared { 5 } else { 1 + usize::from(is_type) };
                is_declared = declarers.contains(&word);
                if !is_declared && (3..=100).contains(&word.len()) {
                    let (score, _) =
                        scores.entry(word).or_insert((Relevance::default(), &file.path));
                    *score =
                        Relevance { best: score.best.max(points), total: score.total + points };
                }
            }
        }
    }
    let ranked = scores.into_iter().filter(|(_, (score, _))| score.total >= 2);
    (ranked.sorted_unstable_by_key(|&(name, (score, _))| (Reverse(score), name)))
        .filter(|(name, _)| !KEYWORDS.split(' ').any(|word| word.eq_ignore_ascii_case(name)))
        .map(|(name, (_, source))| (name, source))
        .take(MOST_LEADS)
        .collect()
}

/// The matches of `[A-Za-z_$][A-Za-z0-9_$]*`.
pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$');
    words
        .map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit()))
        .filter(|w| !w.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::ChangedFile;

    #[test]
    fn declarations_outrank_types_and_a_single_mention_is_no_lead() {
        let patch = "@@ -1 +1,2 @@\n-return once\n+pub fn settle(cart: Cart) {\n+return untold";
        let file =
            ChangedFile { path: "a.rs".into(), patch: Some(patch.into()), ..Default::default() };
        let change = ChangeUnderReview { files: vec![file], ..ChangeUnderReview::default() };
        assert_eq!(touched_names(&change), [("settle", "a.rs"), ("Cart", "a.rs")]);
    }
}
