//! A comment or a review, whichever API it came from.

use jiff::Timestamp;
use retrial_harness::diff;

use super::{bots, markers, pulls::Pull};
use crate::model::{Finding, Signals};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum PostKind {
    /// The first comment of a thread on the diff.
    #[default]
    Inline,
    Reply,
    Review,
    IssueComment,
}

/// What the page that a post is on says about the pages after it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Page {
    #[default]
    Unstated,
    HasNext,
    Last,
}

#[derive(Clone, Default)]
pub(super) struct Author {
    /// The account that posted.
    pub(super) login: String,
    /// The account that wrote, which differs where a bot posts under a person's login.
    pub(super) account: String,
    pub(super) is_bot: bool,
    /// Whether it is only its text that says so.
    pub(super) is_only_signed: bool,
}

#[derive(Default)]
pub(super) struct Post {
    pub(super) file: usize,
    pub(super) pull: Pull,
    pub(super) page: Page,
    pub(super) kind: PostKind,
    /// Its id in the REST API.
    pub(super) id: Option<u64>,
    /// Its id in GraphQL, or that of the thread that it opens.
    pub(super) node: Option<String>,
    /// The review that an inline comment or a reply is part of.
    pub(super) review: Option<u64>,
    pub(super) reply_to: Option<u64>,
    pub(super) author: Author,
    /// A review's state, in capitals.
    pub(super) state: String,
    pub(super) commit: Option<String>,
    pub(super) created: Option<Timestamp>,
    pub(super) updated: Option<Timestamp>,
    pub(super) body: String,
    pub(super) path: Option<String>,
    pub(super) line: Option<u64>,
    pub(super) hunk: Option<String>,
    pub(super) signals: Signals,
    /// Whether its pull request is known to be merged.
    pub(super) is_merged: bool,
    /// What it says, if it is ours and so need not be made out from its words.
    pub(super) own: Option<Box<OwnPost>>,
}

pub(super) enum OwnPost {
    Finding(Finding),
    Round { has_review: bool, is_settled: bool },
}

impl Author {
    /// The author of `body`. `account_type` is `Bot` or `User`, where the export has it.
    pub(super) fn new(login: &str, account_type: Option<&str>, body: &str) -> Self {
        let account = bots::account(login);
        let is_bot_by_type = match account_type {
            Some(stated) => stated.eq_ignore_ascii_case("bot"),
            None => bots::known(&account).is_some(),
        };
        if is_bot_by_type || login.ends_with("[bot]") || login == "Copilot" {
            return Self { login: account.clone(), account, is_bot: true, is_only_signed: false };
        }
        let signer = markers::signed_by(body);
        let name = signer.and_then(|bot| bot.logins.first());
        Self {
            account: name.map_or_else(|| account.clone(), |&name| name.to_owned()),
            login: account,
            is_bot: signer.is_some(),
            is_only_signed: signer.is_some(),
        }
    }

    /// Whether both are one writer. A bot and the person whose login it uses are not.
    pub(super) fn is(&self, other: &Self) -> bool {
        self.account == other.account && self.is_bot == other.is_bot
    }
}

pub(super) fn end_of_hunk(hunk: Option<String>) -> Option<String> {
    hunk.filter(|hunk| !hunk.is_empty()).map(|hunk| diff::end_of_hunk(&hunk).to_owned())
}

pub(super) fn time(text: Option<String>) -> Option<Timestamp> {
    text?.parse().ok()
}
