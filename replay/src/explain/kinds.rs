//! How each kind of case is explained.

use retrial_corpus::{Usage, transcript::Transcript};
use retrial_harness::policy::{Key, RequestChangesOn, Settings};
use serde_json::{Value, json};
use strum::VariantArray;

use super::{CaseSteps, Explainable, flips::FlipSearch, steps};
use crate::{
    cases::{LoopCase, Named, RecordingCase, ReviewCase, SkippedCase, TableCase},
    recording,
    run::TranscriptRow,
    transcript,
};

impl Explainable for Named<ReviewCase> {
    fn steps(&self, overrides: &Settings) -> CaseSteps {
        steps::of_review(self, overrides)
    }

    fn search_flips(&self, search: &mut FlipSearch) {
        let confirmed = self.case.verified.candidates.iter().filter(|c| c.is_confirmed());
        search.thresholds(confirmed.clone().map(|c| (c.confidence, Some(c.severity))));
        search.whole_number(Key::MaxFindings, 1, confirmed.count() as u64);
        let severities = RequestChangesOn::VARIANTS.iter().map(|on| json!(on.to_string()));
        search.nearest(Key::RequestChangesOn, severities);
        search.nearest(Key::IncompleteEvidenceMinConfidence, [Value::Null]);
        search.nearest(Key::Strict, [false, true].map(Value::from));
    }
}

impl Explainable for Named<TableCase> {
    fn steps(&self, overrides: &Settings) -> CaseSteps {
        steps::of_table(self, overrides)
    }

    fn search_flips(&self, search: &mut FlipSearch) {
        search.thresholds(self.case.rated_rows().map(|(_, row, rating)| (rating, row.severity())));
    }
}

impl Explainable for Named<SkippedCase> {
    fn steps(&self, _: &Settings) -> CaseSteps {
        CaseSteps::Skipped
    }

    fn search_flips(&self, _: &mut FlipSearch) {}
}

impl Explainable for Named<Usage> {
    fn steps(&self, _: &Settings) -> CaseSteps {
        CaseSteps::Trace { usage: self.case }
    }

    fn search_flips(&self, _: &mut FlipSearch) {}
}

impl Explainable for Named<LoopCase> {
    fn steps(&self, overrides: &Settings) -> CaseSteps {
        steps::of_loop(self, overrides)
    }

    fn search_flips(&self, search: &mut FlipSearch) {
        search.convergence(&self.case);
    }
}

impl Explainable for Named<Box<Transcript>> {
    fn steps(&self, overrides: &Settings) -> CaseSteps {
        CaseSteps::Transcript {
            row: TranscriptRow::new(self, overrides),
            steps: transcript::steps(&self.case, &self.recorded_policy(), &self.policy(overrides)),
        }
    }

    fn search_flips(&self, search: &mut FlipSearch) {
        search.agent();
    }

    fn is_slow_to_explain(&self) -> bool {
        true
    }
}

impl Explainable for Named<RecordingCase> {
    fn steps(&self, overrides: &Settings) -> CaseSteps {
        let no_review = self.replay(overrides).review.err();
        let requests = no_review.as_ref().and_then(|why| why.requests());
        CaseSteps::Recording {
            steps: recording::steps(&self.case.recording, &self.policy(overrides)),
            requests: requests.map(|(recorded, replayed)| (recorded.into(), replayed.into())),
        }
    }

    fn search_flips(&self, search: &mut FlipSearch) {
        search.agent();
        search.nearest(Key::Rescue, [false, true].map(Value::from));
        search.whole_number(Key::RiskLanes, 0, 2);
    }
}
