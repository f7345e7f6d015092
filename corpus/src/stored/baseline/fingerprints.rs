//! The hashes by which a baseline knows the policy and the labels that it was accepted under.

use std::collections::BTreeMap;

use itertools::Itertools;
use retrial_harness::{
    policy::{Key, Policy},
    sha256_hex,
};

use crate::{
    ids,
    model::labels::Labels,
    stored::{
        cases::{to_json, v2},
        conversion::Stored,
    },
};

/// The keys that version 2 of a stored policy added, with their names there.
const ADDED_IN_VERSION_2: [(Key, &str); 4] = [
    (Key::Strict, "strict"),
    (Key::InputPrice, "usd_per_million_input_tokens"),
    (Key::OutputPrice, "usd_per_million_output_tokens"),
    (Key::Ignore, "ignore"),
];

/// A short hash of `policy`, for inputs that were recorded under `recorded`.
///
/// A key that 0.1.0 lacked counts only where it differs from the inputs' own value, so that a
/// stored fingerprint stays true of unchanged inputs and settings.
pub fn policy_fingerprint(policy: &Policy, recorded: &Policy) -> String {
    let mut stored = v2::Policy::store(policy.clone());
    let later_keys = std::mem::take(&mut stored.later_keys);
    let mut json = serde_json::to_string(&stored).expect("a policy is plain data");
    for (key, name) in ADDED_IN_VERSION_2 {
        json = json.replacen(&format!(r#","{name}":{}"#, key.value_in(recorded)), "", 1);
    }
    let mut content = json.into_bytes();
    if later_keys != v2::Policy::store(recorded.clone()).later_keys {
        content.extend(to_json(&later_keys));
    }
    short_hash(content)
}

/// The order in which each case's known bugs are hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BugOrder {
    ById,
    /// As baselines of 0.1.0 have them.
    AsInFiles,
}

/// A short hash of the labels that are filled in, or `None` if there are none. `complete` is
/// whether a finding that no label covers is false.
pub fn labels_fingerprint(labels: &Labels, order: BugOrder, complete: bool) -> Option<String> {
    let judged = labels
        .judgements()
        .filter_map(|(case, finding, label)| Some((case, finding, label.real?)))
        .collect_vec();
    let mut bugs = BTreeMap::new();
    for (case, known) in &labels.bugs {
        let mut of_case = Vec::<v2::BugLabel>::store(known.bugs.clone());
        if order == BugOrder::ById {
            of_case.sort_by(|a, b| ids::natural(&a.id, &b.id));
        }
        bugs.insert(case, of_case);
    }
    let has_labels = !bugs.is_empty() || !judged.is_empty();
    has_labels.then(|| short_hash(to_json(&(bugs, judged, complete))))
}

fn short_hash(content: Vec<u8>) -> String {
    sha256_hex(content)[..16].to_owned()
}
