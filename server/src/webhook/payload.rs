//! Finds the request in each event's payload.

use retrial_harness::{command::asks_for_review, text::clip};
use retrial_live::{git::ObjectId, github::pull_request_of_check};
use serde_json::Value;

use super::{Announced, Request, Trigger, Webhook};

const LONGEST_TITLE: usize = 1000;
const LONGEST_BODY: usize = 20_000;

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Event {
    PullRequest,
    IssueComment,
    PullRequestReviewThread,
    CheckRun,
    CheckSuite,
}

impl Webhook<'_> {
    pub(super) fn request(&self, delivery: &str, event: Event, payload: &Value) -> Option<Request> {
        let (number, trigger) = self.trigger(event, payload)?;
        let request = Request {
            delivery_id: delivery.into(),
            installation_id: payload["installation"]["id"].as_u64()?,
            owner: text(&payload["repository"]["owner"]["login"])?,
            repo: text(&payload["repository"]["name"])?,
            pull_number: number.try_into().ok()?,
            trigger,
        };
        request.pull_request().is_some().then_some(request)
    }

    /// With the number of its pull request.
    fn trigger(&self, event: Event, payload: &Value) -> Option<(u64, Trigger)> {
        let pull = payload["pull_request"]["number"].as_u64();
        let has_new_base = payload["changes"]["base"].is_object();
        match (event, payload["action"].as_str()?) {
            (Event::PullRequest, "opened" | "reopened" | "ready_for_review" | "synchronize") => {
                pull.zip(automatic(payload))
            }
            (Event::PullRequest, "edited") if has_new_base => pull.zip(automatic(payload)),
            (Event::PullRequest, "closed") => Some((pull?, Trigger::Changed)),
            (Event::PullRequestReviewThread, "resolved" | "unresolved") => {
                Some((pull?, Trigger::Thread))
            }
            (Event::IssueComment, "created") if payload["issue"]["pull_request"].is_object() => {
                payload["issue"]["number"].as_u64().zip(self.command(&payload["comment"]))
            }
            (Event::CheckRun, "rerequested") => {
                let check = &payload["check_run"];
                // A check lists no pull request from a fork.
                pull_request_of_check(check["external_id"].as_str()?)
                    .zip(self.rerun(check, payload))
            }
            (Event::CheckSuite, "rerequested") => {
                let suite = &payload["check_suite"];
                suite["pull_requests"][0]["number"].as_u64().zip(self.rerun(suite, payload))
            }
            _ => None,
        }
    }

    /// The author comes first, so that a stranger's text is never scanned.
    fn command(&self, comment: &Value) -> Option<Trigger> {
        let association = comment["author_association"].as_str()?;
        if !["OWNER", "MEMBER", "COLLABORATOR"].contains(&association)
            || comment["user"]["type"] == "Bot"
        {
            return None;
        }
        let body = comment["body"].as_str()?;
        let may_be_command =
            self.mentions.map_or(body.contains('@'), |mentions| asks_for_review(body, mentions));
        let comment_id = comment["id"].as_u64().filter(|&id| id > 0 && may_be_command)?;
        Some(Trigger::Manual { comment_id, requested_by: text(&comment["user"]["login"])? })
    }

    fn rerun(&self, check: &Value, payload: &Value) -> Option<Trigger> {
        let requested_by = text(&payload["sender"]["login"])?;
        (check["app"]["id"] == self.app_id).then_some(Trigger::Rerun { requested_by })
    }
}

fn automatic(payload: &Value) -> Option<Trigger> {
    let pull = &payload["pull_request"];
    let prose = |name, most| clip(pull[name].as_str().unwrap_or_default(), most).to_owned();
    let announced = Announced {
        title: prose("title", LONGEST_TITLE),
        body: prose("body", LONGEST_BODY),
        base_ref: text(&pull["base"]["ref"])?,
        base_sha: commit(&pull["base"]["sha"])?,
        head_sha: commit(&pull["head"]["sha"])?,
        before_sha: commit(&payload["before"]).filter(|_| payload["action"] == "synchronize"),
    };
    (pull["draft"] != true).then_some(Trigger::Automatic(announced))
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(Into::into)
}

fn commit(value: &Value) -> Option<String> {
    text(value).filter(|name| ObjectId::parse(name).is_some())
}
