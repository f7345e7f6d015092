//! Forms loops from the repository, the branch and the time of each review.

use std::collections::{BTreeMap, HashSet};

use jiff::SignedDuration;

use super::rollout::{Rollout, SessionMeta, SessionReview};
use crate::model::{Loop, LoopNote, Review};

/// Unrelated changes follow one another on these, where other branches hold one change each.
const SHARED_BRANCHES: [&str; 5] = ["main", "master", "trunk", "develop", "dev"];
const LONGEST_PAUSE_ON_A_SHARED_BRANCH: SignedDuration = SignedDuration::from_hours(2);
/// After this long, the name of a branch is more likely to have been used again.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Where reviews took place.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Workplace {
    repository: String,
    branch: Option<String>,
    /// Without a branch, nothing shows that two sessions worked on the same change.
    session: Option<String>,
}

/// Each loop, with its id.
pub(super) fn form(mut sessions: Vec<Rollout>) -> Vec<(String, Loop)> {
    drop_inherited_reviews(&mut sessions);
    let mut by_workplace = BTreeMap::<Workplace, Vec<SessionReview>>::new();
    for Rollout { session, mut reviews, .. } in sessions {
        // A session records only the commit that it began on.
        if let [only] = &mut reviews[..] {
            only.review.head = session.git.as_ref().and_then(|git| git.commit_hash.clone());
        }
        by_workplace.entry(Workplace::of(session)).or_default().extend(reviews);
    }
    let mut loops = Vec::new();
    for (workplace, mut reviews) in by_workplace {
        reviews.sort_by_key(|review| review.started);
        for rounds in reviews.chunk_by(|a, b| workplace.continues(a, b)) {
            loops.push((workplace.loop_id(&rounds[0]), workplace.loop_of(rounds)));
        }
    }
    loops
}

/// A fork begins with a copy of the session that it was forked from.
fn drop_inherited_reviews(sessions: &mut [Rollout]) {
    let reviews_of = |it: &Rollout| -> Vec<_> {
        it.reviews.iter().map(|review| (it.session.id.clone(), review.output.clone())).collect()
    };
    let all: HashSet<_> = sessions.iter().flat_map(reviews_of).collect();
    for Rollout { session, reviews, .. } in sessions {
        let Some(original) = &session.forked_from_id else { continue };
        let is_inherited =
            |it: &&SessionReview| all.contains(&(original.clone(), it.output.clone()));
        let inherited = reviews.iter().take_while(is_inherited).count();
        reviews.drain(..inherited);
    }
}

impl Workplace {
    fn of(session: SessionMeta) -> Self {
        let git = session.git.unwrap_or_default();
        Self {
            repository: git.repository_url.unwrap_or(session.cwd),
            session: git.branch.is_none().then_some(session.id),
            branch: git.branch,
        }
    }

    fn is_shared(&self) -> bool {
        self.branch.as_ref().is_some_and(|branch| SHARED_BRANCHES.contains(&branch.as_str()))
    }

    fn continues(&self, review: &SessionReview, next: &SessionReview) -> bool {
        let longest =
            if self.is_shared() { LONGEST_PAUSE_ON_A_SHARED_BRANCH } else { LONGEST_PAUSE };
        next.started.duration_since(review.started) <= longest
    }

    /// It has the time of the first round, so that it stays the same as more sessions are added.
    fn loop_id(&self, first: &SessionReview) -> String {
        // Only the last part of an address, since the rest may hold a credential.
        let address = self.repository.trim_end_matches(['/', '\\']).trim_end_matches(".git");
        let name = address.rsplit(['/', '\\', ':', '@']).next().unwrap_or_default();
        let branch = self.branch.as_ref().map(|branch| format!("/{branch}")).unwrap_or_default();
        format!("{name}{branch}@{}", first.started.strftime("%Y-%m-%dT%H:%M"))
    }

    fn loop_of(&self, rounds: &[SessionReview]) -> Loop {
        let mut found = Loop::default();
        for (number, round) in (1..).zip(rounds) {
            found.reviews.push(Review { reviewer: Some("codex".into()), ..round.review.clone() });
            found.notes.extend(round.note.clone().map(|note| LoopNote::on_round(number, note)));
        }
        if self.is_shared() && rounds.len() > 1 {
            found.notes.push(LoopNote::SharedBranch);
        }
        found
    }
}
