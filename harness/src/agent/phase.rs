//! The course of a phase, from its first request to its answer.

use std::{borrow::Cow, cell::RefCell, collections::HashSet, fmt, rc::Rc};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Adapted, AnswerFormat, Event, Failure, Machine, Offer, Port, Request, RequestKind, Signature,
    Spent, Stop, Toolbox, TurnRule,
    answer::PhaseAnswer,
    cut_prompt,
    history::{HistoryMessage, MessageHistory},
    response::Reply,
    retry,
    tool_turn::{ExecutedCall, MOST_CALLS},
};
use crate::{
    evidence::Tool,
    model_text::{ParseError, ParsedFindings, check_sole_answer},
    policy::{AgentPolicy, Policy},
};

const FIRST_OUTPUT_LIMIT: u64 = 32_000;

/// Which part of a review asks: `discovery`, `lane:auth-security`, `verification:2` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PhaseName(Cow<'static, str>);

impl PhaseName {
    pub(crate) fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for PhaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// How a phase begins.
#[derive(Clone)]
pub struct Phase {
    pub(crate) name: PhaseName,
    pub(crate) system: &'static str,
    pub(crate) prompt: String,
    pub(crate) policy: AgentPolicy,
    /// With none, the phase is one request for the answer.
    pub(crate) tools: &'static [Tool],
    /// Whether the first attempt gets the whole output ceiling.
    pub(crate) starts_at_ceiling: bool,
    pub(crate) format: AnswerFormat,
    pub(crate) scrutiny: Scrutiny,
    /// Whether it adapts to a refused output limit, and looks for prompts that the server cut.
    pub(crate) watches_the_provider: bool,
    /// Whether it stops where it would spend the money that is kept for answers.
    pub(crate) is_expendable: bool,
}

/// The end of a phase that went well.
pub(crate) struct Answered<A> {
    pub(crate) answer: A,
    /// The input tokens of the first request that the server cut short, if it cut any.
    pub(crate) prompt_cut_to: Option<u64>,
}

/// Which replies a phase refuses to take for an answer. Each level includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scrutiny {
    /// Only those that do not parse, as in Gaston.
    Parsing,
    /// Those that were broken off or hold several answers, as in version 1 recordings.
    WholeAnswers,
    /// Streams that report an error in any form.
    Strict,
}

impl Scrutiny {
    /// The level of `policy`, for a kind of phase that has the level `lenient` without the strict rules.
    pub(crate) fn of(policy: &Policy, lenient: Self) -> Self {
        if policy.verification.strict { Self::Strict } else { lenient }
    }
}

impl Phase {
    /// A discovery phase on its own, as a transcript records one. Its prompt is not known.
    pub fn alone(policy: &Policy, mut toolbox: Toolbox) -> Machine<'static, LonePhaseResult> {
        let phase = Self {
            name: PhaseName::new("discovery"),
            system: "",
            prompt: String::new(),
            policy: policy.agent,
            tools: Tool::ALL,
            starts_at_ceiling: false,
            format: AnswerFormat::FindingsV1,
            scrutiny: Scrutiny::of(policy, Scrutiny::Parsing),
            watches_the_provider: false,
            is_expendable: false,
        };
        Machine::new(policy, async move |port| {
            let ending = run(&port, phase, &mut toolbox).await;
            (ending.map(|answered| answered.answer), toolbox)
        })
    }
}

/// A lone phase's answer, and its toolbox afterwards.
type LonePhaseResult = (Result<ParsedFindings, Stop>, Toolbox);

/// Runs a phase to its answer.
pub(crate) async fn run<A: PhaseAnswer>(
    port: &Port,
    phase: Phase,
    toolbox: &mut Toolbox,
) -> Result<Answered<A>, Stop> {
    let shared = RefCell::new(std::mem::take(toolbox));
    let ending = run_sharing(port, phase, &shared).await;
    *toolbox = shared.into_inner();
    ending
}

/// The same with a toolbox that phases side by side may share.
pub(super) async fn run_sharing<A: PhaseAnswer>(
    port: &Port,
    mut phase: Phase,
    toolbox: &RefCell<Toolbox>,
) -> Result<Answered<A>, Stop> {
    port.enter(&phase.name);
    port.budget().phase = Spent::default();
    port.tell(Event::Started(phase.name.clone())).await;
    let mut history = MessageHistory::default();
    history.push(HistoryMessage::System(phase.system.into()));
    history.push(HistoryMessage::User(std::mem::take(&mut phase.prompt).into()));
    let history = Rc::new(history);
    let state = PhaseState::default();
    let mut conversation = Conversation { port, phase, toolbox, history, state };
    let answer = conversation.answer::<A>().await;
    let answer = answer.map_err(|stop| port.budget().check().map_or_else(Stop::from, |()| stop));
    let keys = answer.as_ref().map(|answer| answer.findings().iter().map(|f| f.key()).collect());
    port.tell(Event::Ended(keys.map_err(Stop::clone))).await;
    answer.map(|answer| Answered { answer, prompt_cut_to: conversation.state.prompt_cut_to })
}

pub(super) struct Conversation<'a> {
    pub(super) port: &'a Port,
    pub(super) phase: Phase,
    pub(super) toolbox: &'a RefCell<Toolbox>,
    history: Rc<MessageHistory>,
    pub(super) state: PhaseState,
}

#[derive(Default)]
pub(super) struct PhaseState {
    /// Replies that had tool calls.
    pub(super) turns: u32,
    /// Turns granted to recover evidence.
    pub(super) rounds: u32,
    pub(super) executed: Vec<ExecutedCall>,
    pub(super) seen: HashSet<Signature>,
    pub(super) is_recovering: bool,
    pub(super) allowed_paths: Option<Vec<String>>,
    pub(super) allowed_calls: Option<Vec<Signature>>,
    was_nudged: bool,
    sent: usize,
    prompt_cut_to: Option<u64>,
    /// Every unusable answer so far, and the fault of the last.
    unusable: Vec<String>,
    fault: String,
}

impl Conversation<'_> {
    async fn answer<A: PhaseAnswer>(&mut self) -> Result<A, Stop> {
        let has_tools = !self.phase.tools.is_empty();
        let mut kind = if has_tools { RequestKind::Explore } else { RequestKind::Direct };
        loop {
            let offer =
                if kind.offers_tools() { self.tools() } else { Offer::Answer(self.phase.format) };
            let reply = self.request(kind, offer).await?;
            let rule = match offer {
                Offer::Tools { tools, .. } if !reply.completion.calls.is_empty() => {
                    self.run_calls(reply, tools).await?
                }
                _ => {
                    let text = reply.completion.text;
                    let reasoning = reply.completion.reasoning;
                    let rule = match self.objection(kind, &text)? {
                        Some(rule) => rule,
                        None => match self.parse(&text, reply.is_cut) {
                            Ok(answer) => return Ok(answer),
                            Err(fault) => self.reject(&text, fault).await?,
                        },
                    };
                    self.say(HistoryMessage::Assistant { text, calls: Vec::new(), reasoning });
                    rule
                }
            };
            self.port.tell(Event::Decided(rule)).await;
            self.follow(rule);
            kind = rule.next();
        }
    }

    fn parse<A: PhaseAnswer>(&self, text: &str, is_cut: bool) -> Result<A, ParseError> {
        let answer = A::parse(text)?;
        if self.phase.scrutiny >= Scrutiny::WholeAnswers {
            check_sole_answer(text, &self.phase.format.to_string(), is_cut)?;
        }
        Ok(answer)
    }

    async fn request(&mut self, kind: RequestKind, offer: Offer) -> Result<Reply, Stop> {
        let ceiling = self.phase.policy.max_request_output_tokens;
        let first_limit = if self.phase.starts_at_ceiling { ceiling } else { FIRST_OUTPUT_LIMIT };
        let request = Request {
            phase: self.phase.name.clone(),
            kind,
            attempt: 1,
            offer,
            output_limit: first_limit.min(ceiling),
            avoided_providers: Vec::new(),
            adapted: Adapted::default(),
            timeout_ms: 0,
            time_left_ms: 0,
            history: Rc::clone(&self.history),
            sent_before: std::mem::replace(&mut self.state.sent, self.history.messages.len()),
        };
        let watched = self.phase.watches_the_provider.then(|| request.clone());
        let reply = retry::send(self.port, request, &self.phase).await?;
        // No prompt is empty, so a zero comes from a server that does not count.
        if let (Some(request), Some(tokens @ 1..)) = (watched, reply.completion.billed.input_tokens)
            && cut_prompt::was_cut(&request, tokens)
        {
            self.state.prompt_cut_to.get_or_insert(tokens);
        }
        Ok(reply)
    }

    fn tools(&self) -> Offer {
        let PhaseState { allowed_paths, allowed_calls, is_recovering, .. } = &self.state;
        let only_patches = allowed_paths.is_some()
            || allowed_calls.is_some()
            || *is_recovering && self.toolbox.borrow().needs_patches();
        let tools = if only_patches { &[Tool::DiffForFile] } else { self.phase.tools };
        Offer::Tools { tools, required: self.needs_evidence() }
    }

    /// The rule, if any, that keeps a reply without tool calls from being the answer.
    fn objection(&mut self, kind: RequestKind, text: &str) -> Result<Option<TurnRule>, Failure> {
        if !kind.offers_tools() {
            return if text.is_empty() { Err(Failure::NoText) } else { Ok(None) };
        }
        if self.needs_evidence() {
            let is_first = !self.state.was_nudged;
            return is_first.then_some(Some(TurnRule::NeedsEvidence)).ok_or(Failure::NoEvidence);
        }
        self.toolbox.borrow_mut().number_handles();
        let may_recover = !self.state.is_recovering && self.toolbox.borrow().needs_patches();
        Ok((may_recover && self.port.budget().affords_a_turn()).then_some(TurnRule::NeedsPatches))
    }

    async fn reject(&mut self, text: &str, fault: ParseError) -> Result<TurnRule, Failure> {
        let PhaseState { unusable, fault: last_fault, .. } = &mut self.state;
        *last_fault = fault.to_string();
        self.port.tell(Event::Unusable(last_fault.clone())).await;
        if unusable.last_chunk().is_some_and(|[a, b]| a == text && b == text) {
            return Err(Failure::Repeated(last_fault.clone()));
        }
        if self.phase.policy.max_repairs.is_some_and(|most| unusable.len() >= most as usize) {
            return Err(Failure::OutOfRepairs(last_fault.clone()));
        }
        unusable.push(text.to_owned());
        Ok(TurnRule::Repair)
    }

    /// Takes the turn that `rule` grants, and tells the model what it may do now.
    fn follow(&mut self, rule: TurnRule) {
        let state = &mut self.state;
        state.was_nudged |= rule == TurnRule::NeedsEvidence;
        if matches!(rule.next(), RequestKind::Recovery | RequestKind::Continuation) {
            state.is_recovering = true;
            state.rounds += 1;
        }
        if let Some(instruction) = self.instruction(rule) {
            self.say(HistoryMessage::User(instruction));
        }
    }

    /// No instruction quotes a policy limit, so that a recording still answers under another.
    fn instruction(&self, rule: TurnRule) -> Option<Cow<'static, str>> {
        let calls = (MOST_CALLS - self.state.executed.len()).min(2);
        let offer = |what: fmt::Arguments| {
            format!("{what} You have {calls} more tool calls. If you need none, answer now.").into()
        };
        Some(match rule.next() {
            RequestKind::Nudge => "Read the code with at least one tool before you answer.".into(),
            RequestKind::Recovery if self.toolbox.borrow().needs_patches() => offer(format_args!(
                "You were shown only part of the diff. Read the riskiest patches in full with \
                 diff_for_file."
            )),
            RequestKind::Recovery => offer(format_args!(
                "A result was cut or a call was invalid. Correct or narrow the calls that matter."
            )),
            RequestKind::Inventory => offer(format_args!(
                "Use diff_for_file on the riskiest of the files that were listed, such as: {}.",
                self.state.allowed_paths.iter().flatten().take(20).join(", ")
            )),
            RequestKind::Continuation => offer(format_args!(
                "Only these exact calls are open, to read on where a patch was cut: {}.",
                self.state.allowed_calls.iter().flatten().join("; ")
            )),
            RequestKind::Targeted => {
                offer(format_args!("Check the one fact most likely to change your answer."))
            }
            RequestKind::Finalize => {
                "The tools are closed. Answer now with the JSON object, from what you have read."
                    .into()
            }
            RequestKind::Repair => {
                format!("That cannot be used: {}. Send only the JSON object.", self.state.fault)
                    .into()
            }
            RequestKind::Explore | RequestKind::Direct | RequestKind::Free => return None,
        })
    }

    pub(super) fn needs_evidence(&self) -> bool {
        self.phase.policy.require_initial_tool_call
            && !self.state.executed.iter().any(|executed| executed.result.succeeded())
    }

    pub(super) fn say(&mut self, message: HistoryMessage) {
        Rc::make_mut(&mut self.history).push(message);
    }
}
