//! Whether people did something about a comment. That says nothing sure about whether it is true.

use retrial_corpus::Finding;

/// How a reply opens that says the finding was dealt with, or that it was not.
const OPENINGS: [(&[&str], bool); 11] = [
    (&["fixed"], true),
    (&["done"], true),
    (&["addressed"], true),
    (&["resolved"], true),
    (&["applied"], true),
    (&["good", "catch", "fixed"], true),
    (&["thanks", "fixed"], true),
    (&["not"], false),
    (&["won't", "fix"], false),
    (&["wontfix"], false),
    (&["reverted"], false),
];

/// Whether it was resolved, outdated, answered as fixed or given a thumbs up. `None` if its source
/// records none of these.
pub fn acted_on(finding: &Finding) -> Option<bool> {
    let signals = &finding.comment.as_ref()?.signals;
    let has_replies = !signals.replies.is_empty();
    let known = [
        signals.resolved,
        signals.outdated,
        signals.thumbs_up.map(|thumbs| thumbs > 0),
        has_replies.then(|| is_answered_as_fixed(&signals.replies)),
    ];
    known.into_iter().flatten().reduce(|any, this| any || this)
}

/// A later reply takes back an earlier one.
fn is_answered_as_fixed(replies: &[String]) -> bool {
    replies.iter().rev().find_map(|reply| says_fixed(reply)).unwrap_or(false)
}

fn says_fixed(reply: &str) -> Option<bool> {
    // Tools that reply put their name in brackets first.
    let signed = reply.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let text = signed.map_or(reply, |(_, text)| text);
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|it| !it.is_empty());
    let opens_with = |opening: &[&str]| {
        let mut words = words.clone();
        opening.iter().all(|wanted| words.next().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
    };
    OPENINGS.iter().find(|(opening, _)| opens_with(opening)).map(|&(_, is_fixed)| is_fixed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_reply_that_says_either_decides() {
        let fixed = |replies: &[&str]| {
            is_answered_as_fixed(&replies.iter().map(ToString::to_string).collect::<Vec<_>>())
        };
        assert!(fixed(&["Fixed in 1a2b3c."]));
        assert!(fixed(&["[agent] **DONE**: moved", "Thank you"]));
        assert!(fixed(&["Not a bug.", "Good catch, fixed."]));
        assert!(!fixed(&["Fixed.", "Not done after all."]));
        assert!(!fixed(&["Acknowledged.", "This should be fixed upstream."]));
    }
}
