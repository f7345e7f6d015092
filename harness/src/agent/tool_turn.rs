//! One reply's tool calls, and the turn that their results earn.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;
use serde_json::json;

use super::{
    Event, Failure, Handling, Signature, Stop, ToolCall, Toolbox, TurnRule,
    history::{CallWithId, HistoryMessage},
    phase::Conversation,
    response::Reply,
};
use crate::{
    evidence::{Tool, ToolResult, ToolStatus},
    model_text::parse_json,
    text::trim,
};

/// The most calls that one phase executes.
pub(super) const MOST_CALLS: usize = 8;

pub(super) struct ExecutedCall {
    call: Rc<ToolCall>,
    pub(super) result: Arc<ToolResult>,
    /// Whether no earlier call of the phase gave the same result.
    is_new: bool,
}

#[derive(Default)]
struct ToolTurn {
    /// Where its calls begin among those that the phase has executed.
    first: usize,
    has_capped_call: bool,
    has_trouble: bool,
}

impl Conversation<'_> {
    /// Answers every call of `reply`, and says what comes next.
    pub(super) async fn run_calls(
        &mut self,
        reply: Reply,
        offered: &[Tool],
    ) -> Result<TurnRule, Stop> {
        self.state.turns += 1;
        let turn_number = self.state.turns;
        let completion = *reply.completion;
        let calls = completion.calls.into_iter().enumerate().map(|(index, raw)| CallWithId {
            call: Rc::new(ToolCall::repaired(&raw.name, &raw.arguments, reply.is_cut)),
            id: if raw.id.is_empty() { format!("call_{turn_number}_{index}") } else { raw.id },
        });
        let calls: Vec<_> = calls.collect();
        self.state.seen.extend(calls.iter().map(|each| each.call.signature.clone()));
        let text = completion.text;
        let reasoning = completion.reasoning;
        self.say(HistoryMessage::Assistant { text, calls: calls.clone(), reasoning });

        let mut turn = ToolTurn { first: self.state.executed.len(), ..ToolTurn::default() };
        let slots = if turn_number == 1 && !self.state.is_recovering { 4 } else { 2 };
        let cap = MOST_CALLS.min(turn.first + slots);
        for CallWithId { id, call } in calls {
            let (handling, result) = self.handle(&call, offered, cap).await?;
            turn.has_capped_call |= handling == Handling::Capped;
            turn.has_trouble |=
                matches!(result.status, ToolStatus::Truncated | ToolStatus::InvalidArguments);
            self.port.tell(Event::Called(call, handling)).await;
            self.say(HistoryMessage::Tool { id, result });
        }
        self.toolbox.borrow_mut().number_handles();
        Ok(self.next_turn(&turn)?)
    }

    async fn handle(
        &mut self,
        call: &Rc<ToolCall>,
        offered: &[Tool],
        cap: usize,
    ) -> Result<(Handling, Arc<ToolResult>), Stop> {
        let refuse = |code, why| Arc::new(ToolResult::error(ToolStatus::PermanentError, code, why));
        let executed = &self.state.executed;
        if !self.is_offered(call, offered) {
            let why = "This call is not open to you in this turn.";
            return Ok((Handling::NotOffered, refuse("tool_not_offered", why)));
        }
        if let Some(earlier) = executed.iter().find(|e| e.call.signature == call.signature) {
            return Ok((Handling::Cached, Arc::clone(&earlier.result)));
        }
        if executed.len() >= cap {
            let why = "No tool call is left in this turn.";
            return Ok((Handling::Capped, refuse("tool_budget_exhausted", why)));
        }
        self.port.budget().check()?;
        let result = Toolbox::run_shared(self.toolbox, self.port, &self.phase.name, call).await;
        self.port.budget().count_tool_call();
        self.port.budget().check()?;
        let is_new = executed.iter().all(|earlier| earlier.result != result);
        let call = Rc::clone(call);
        let status = result.status;
        self.state.executed.push(ExecutedCall { call, result: Arc::clone(&result), is_new });
        Ok((Handling::Executed(status), result))
    }

    fn is_offered(&self, call: &ToolCall, offered: &[Tool]) -> bool {
        let path = || call.arguments.as_ref().ok()?["path"].as_str();
        let paths = &self.state.allowed_paths;
        let calls = &self.state.allowed_calls;
        call.tool().is_some_and(|tool| offered.contains(&tool))
            && paths.as_ref().is_none_or(|paths| paths.iter().any(|p| Some(p.as_str()) == path()))
            && calls.as_ref().is_none_or(|calls| calls.contains(&call.signature))
    }

    fn next_turn(&mut self, turn: &ToolTurn) -> Result<TurnRule, Failure> {
        let state = &self.state;
        let budget = *self.port.budget();
        let results = &state.executed[turn.first..];
        let has_trouble = turn.has_trouble || self.toolbox.borrow().needs_patches();
        let is_opening = state.turns == 1 && !state.is_recovering;
        let has_turns = state.turns < self.phase.policy.max_exploration_turns;
        let may_continue = state.is_recovering || state.allowed_paths.is_some();
        let is_affordable = budget.affords_a_turn();
        if is_affordable && !turn.has_capped_call {
            if is_opening && let Some(paths) = self.inventory(results) {
                self.state.allowed_paths = Some(paths);
                return Ok(TurnRule::Inventory);
            }
            if is_opening && has_trouble {
                return Ok(TurnRule::Trouble);
            }
            if may_continue
                && state.rounds < 2
                && let Some(calls) = self.continuations(results)
            {
                self.state.allowed_calls = Some(calls);
                return Ok(TurnRule::Continuation);
            }
            if has_turns && !state.is_recovering && results.iter().any(|result| result.is_new) {
                return Ok(TurnRule::NewEvidence);
            }
        }
        if has_turns && has_trouble && !turn.has_capped_call && !budget.should_wrap_up(3) {
            Ok(TurnRule::SpareTurn)
        } else if self.needs_evidence() {
            Err(Failure::NoEvidence)
        } else if turn.has_capped_call {
            Ok(TurnRule::Capped)
        } else {
            Ok(if is_affordable { TurnRule::Explored } else { TurnRule::WrapUp })
        }
    }

    /// The listed files that have a patch which has not been read.
    fn inventory(&self, results: &[ExecutedCall]) -> Option<Vec<String>> {
        let listings = results.iter().filter(|each| each.call.tool() == Some(Tool::ChangedFiles));
        let listings = listings.filter(|each| each.result.succeeded());
        let listings: Vec<_> = listings.flat_map(|each| parse_json(&each.result.content)).collect();
        let paths = (listings.iter().filter_map(|listing| listing["files"].as_array()).flatten())
            .filter(|file| file["patchAvailable"] != false)
            .filter_map(|file| file["path"].as_str().map(trim))
            .filter(|path| !path.is_empty() && !self.toolbox.borrow().has_inspected(path));
        Some(paths.unique().map_into().collect_vec()).filter(|paths| !paths.is_empty())
    }

    /// The calls that would read on where a patch was cut.
    fn continuations(&self, results: &[ExecutedCall]) -> Option<Vec<Signature>> {
        let calls = (results.iter())
            .filter(|each| each.is_new && each.result.status == ToolStatus::Truncated)
            .filter_map(|each| each.result.evidence.as_ref()?.next_slice())
            .filter(|(path, lines)| !self.toolbox.borrow().has_read(path, lines))
            .map(|(path, lines)| {
                json!({"path": path, "patch_start_line": lines.start, "patch_end_line": lines.end - 1})
            })
            .map(|arguments| ToolCall::new(Tool::DiffForFile, arguments).signature)
            .filter(|signature| !self.state.seen.contains(signature));
        let room = (MOST_CALLS - self.state.executed.len()).min(2);
        Some(calls.unique().take(room).collect_vec()).filter(|calls| !calls.is_empty())
    }
}
