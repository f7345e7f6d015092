//! The settings that cases were recorded under.

use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use retrial_corpus::{Case, Note, Origin, SourceNote};
use retrial_harness::policy::{Setting, Settings};

/// Counts the cases of each format by the settings that they were recorded under.
#[derive(Default)]
pub(super) struct RecordedSettings {
    /// By the settings as text and the format: the first origin to have them, and their cases.
    counts: BTreeMap<(String, Cow<'static, str>), (Arc<Origin>, usize)>,
}

impl RecordedSettings {
    pub(super) fn count(&mut self, cases: &[Case]) {
        for of_origin in cases.chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin)) {
            let origin = &of_origin[0].origin;
            let key = (origin.settings.0.iter().join(" "), origin.format.clone());
            self.counts.entry(key).or_insert_with(|| (Arc::clone(origin), 0)).1 += of_origin.len();
        }
    }

    /// The settings that stand for all of the cases. Where they disagree, those of the most cases
    /// stand, and the others get a note.
    pub(super) fn prevailing(self, notes: &mut Vec<Note>) -> Settings {
        let most_cases_first = self.counts.values().sorted_by_key(|(_, cases)| Reverse(*cases));
        let mut leaders = BTreeMap::new();
        let mut standing = BTreeMap::new();
        for (origin, _) in most_cases_first {
            let leader = *leaders.entry(&origin.format).or_insert(origin);
            let differences = Settings::between(&leader.policy(), &origin.policy());
            if differences.is_empty() {
                for setting in &origin.settings {
                    standing.entry(setting.key()).or_insert(setting);
                }
            } else {
                let message =
                    SourceNote::OtherSettings { differences, leader: leader.path.clone() };
                notes.push(Note { file: origin.path.clone(), message });
            }
        }
        Settings(standing.into_values().map(Setting::clone).collect())
    }
}
