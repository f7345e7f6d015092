//! Runs phases side by side, in an order that does not depend on when their replies arrive.
//!
//! The phases take turns. A turn lasts until the phase has sent a request, and its next turn begins
//! with the reply. So replies are taken in the order of their requests, and the budget, the clock
//! and the verifier's handles have one history, which a replay repeats.

use std::{cell::RefCell, collections::VecDeque, pin::Pin};

use super::{
    Answered, Phase, PhaseName, Port, Spent, Stop, Toolbox, answer::PhaseAnswer, phase::run_sharing,
};

/// Tools usually add this many requests to a phase, and each sends the prompt again.
pub(crate) const REQUESTS_FOR_TOOLS: usize = 2;

pub(crate) type PhaseEnding<A> = Result<Answered<A>, Stop>;

pub(crate) struct SideBySide<'a, A> {
    port: &'a Port,
    most_at_once: usize,
    /// In the order of their turns.
    running: VecDeque<RunningPhase<'a, A>>,
    /// In the order of their start.
    endings: Vec<Option<PhaseEnding<A>>>,
}

struct RunningPhase<'a, A> {
    position: usize,
    name: PhaseName,
    spent: Spent,
    forecast: Forecast,
    conversation: Pin<Box<dyn Future<Output = PhaseEnding<A>> + 'a>>,
}

/// What a phase is likely to ask for.
#[derive(Clone, Copy)]
struct Forecast {
    requests: u64,
    bytes_each: usize,
}

impl<'a, A: PhaseAnswer + 'a> SideBySide<'a, A> {
    pub(crate) fn new(port: &'a Port, most_at_once: usize) -> Self {
        Self { port, most_at_once, running: VecDeque::new(), endings: Vec::new() }
    }

    /// Lets the running phases go on until there is a place for another.
    pub(crate) async fn wait_for_a_place(&mut self) {
        while self.running.len() >= self.most_at_once {
            self.give_next_turn().await;
        }
    }

    /// Lets them go on until the budget has room for them all, for `phase` and for `kept_requests`
    /// more, or else until they have ended. So a tight budget goes to the earlier phases first.
    pub(crate) async fn wait_for_room(&mut self, phase: &Phase, kept_requests: u64) {
        self.wait_for_a_place().await;
        while !self.running.is_empty() && !self.has_room_for(Forecast::of(phase), kept_requests) {
            self.give_next_turn().await;
        }
    }

    pub(crate) async fn start(&mut self, phase: Phase, toolbox: &'a RefCell<Toolbox>) {
        self.running.push_front(RunningPhase {
            position: self.endings.len(),
            name: phase.name.clone(),
            spent: Spent::default(),
            forecast: Forecast::of(&phase),
            conversation: Box::pin(run_sharing(self.port, phase, toolbox)),
        });
        self.endings.push(None);
        self.give_next_turn().await;
    }

    /// The phases that have ended without an answer so far, by their position in order of start.
    pub(crate) fn stops(&self) -> impl Iterator<Item = (usize, &Stop)> {
        let endings = self.endings.iter().enumerate();
        endings.filter_map(|(position, ending)| Some((position, ending.as_ref()?.as_ref().err()?)))
    }

    /// How each phase ended, in order of start.
    pub(crate) async fn finish(mut self) -> Vec<PhaseEnding<A>> {
        while !self.running.is_empty() {
            self.give_next_turn().await;
        }
        self.endings.into_iter().flatten().collect()
    }

    fn has_room_for(&self, newcomer: Forecast, kept_requests: u64) -> bool {
        let still_to_send = self.running.iter().map(|phase| Forecast {
            requests: phase.forecast.requests.saturating_sub(phase.spent.model_requests),
            ..phase.forecast
        });
        let mut requests = 0;
        let mut bytes = 0;
        for forecast in still_to_send.chain([newcomer]) {
            requests += forecast.requests;
            bytes += forecast.requests as usize * forecast.bytes_each;
        }
        let budget = self.port.budget();
        budget.has_room_for(requests + kept_requests, bytes)
            && budget.can_pay_for(requests, bytes, newcomer.bytes_each)
    }

    async fn give_next_turn(&mut self) {
        let Some(mut phase) = self.running.pop_front() else { return };
        self.port.budget().phase = phase.spent;
        match self.port.give_turn(&phase.name, phase.conversation.as_mut()).await {
            Some(ending) => self.endings[phase.position] = Some(ending),
            None => {
                phase.spent = self.port.budget().phase;
                self.running.push_back(phase);
            }
        }
    }
}

impl Forecast {
    fn of(phase: &Phase) -> Self {
        let for_tools = if phase.tools.is_empty() { 0 } else { REQUESTS_FOR_TOOLS };
        Self { requests: 1 + for_tools as u64, bytes_each: phase.system.len() + phase.prompt.len() }
    }
}
