//! Shows a model the diff cut to fit one prompt, as version 1 recordings did.

use itertools::Itertools;

use super::DiscoveryState;
use crate::{
    agent::{self, PhaseName, Toolbox},
    review::{
        RunningReview, Shortfall, Stopped,
        prompts::{self, Brief},
    },
    verification::UnreadCause,
};

impl RunningReview<'_> {
    /// Shows the whole diff in one phase. Returns whether it was cut.
    pub(super) async fn read_with_cuts(
        &mut self,
        search: &mut DiscoveryState,
    ) -> Result<bool, Stopped> {
        let files = self.change.files.iter().collect_vec();
        let diff = prompts::fit_diff(&files);
        let is_cut = diff.is_cut;
        let brief = Brief { focus: String::new(), files: &files, diff: &diff.text, is_cut };
        let name = PhaseName::new("discovery");
        let mut phase = self.finder_phase(name.clone(), search, &brief, u64::MAX);
        let mut toolbox = Toolbox::tracked(&self.gaps(&files, is_cut));
        if self.policy.review.direct_discovery && toolbox.coverage().sufficient {
            phase.tools = &[];
        }
        let ending = agent::run(&self.port, phase, &mut toolbox).await;
        let answered = ending.map_err(|stop| Stopped { phase: name.clone(), stop })?;
        self.take_answer(search, &name, answered, toolbox.coverage());
        let cut = files.iter().filter(|file| diff.cut_paths.contains(file.path.as_str()));
        search.leave_unread(cut.copied(), UnreadCause::DiffCut);
        Ok(is_cut)
    }

    /// Credits the patches that tools then showed in full.
    pub(super) fn account_for_cuts(&mut self, search: &mut DiscoveryState, is_cut: bool) {
        let coverage = search.coverage().clone();
        search.make_up_for_cuts(|path| coverage.inspected_changed_paths.iter().any(|p| p == path));
        let read = coverage.inspected_changed_files;
        let files = coverage.total_changed_files;
        self.shortfalls
            .extend((is_cut && read < files).then_some(Shortfall::DiffCut { read, files }));
    }
}
