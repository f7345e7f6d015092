//! Steps through a conversation without doing any of its I/O.
//!
//! The rules are written as `async` functions so that they read from top to bottom. No runtime
//! is involved: each `await` hands one [`Need`] to whoever called [`Machine::step`].

use std::{
    cell::{Cell, RefCell, RefMut},
    future::poll_fn,
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use super::{Adapted, Budget, Event, ParsedResponse, PhaseName, Request, ToolCall};
use crate::{evidence::ToolResult, policy::Policy};

/// A phase or a whole review that is under way, and ends in a `T`.
pub struct Machine<'a, T> {
    rules: Pin<Box<dyn Future<Output = T> + 'a>>,
    port: Port,
}

/// Where a machine has got to.
pub enum MachineStep<T> {
    /// It waits for its driver.
    Need(Need),
    /// It has ended, and must not be stepped again.
    Done(T),
}

/// What a machine waits for.
pub enum Need {
    Model(PendingRequest),
    Tool(PendingCall),
    /// Nothing: it only reports what happened.
    Event(Event),
}

/// A provider attempt that the budget has allowed.
pub struct PendingRequest {
    pub request: Request,
    /// The review's clock when it could go out.
    sent_at_ms: u64,
    port: Port,
}

pub struct PendingCall {
    pub phase: PhaseName,
    pub call: Rc<ToolCall>,
    port: Port,
}

impl<'a, T> Machine<'a, T> {
    pub(crate) fn new<F>(policy: &Policy, rules: impl FnOnce(Port) -> F) -> Self
    where
        F: Future<Output = T> + 'a,
    {
        let port = Port(Rc::new(Shared {
            budget: RefCell::new(Budget::new(policy)),
            adapted: RefCell::default(),
            phase: RefCell::default(),
            is_taking_turns: Cell::new(false),
            has_given_way: Cell::new(false),
            need: Cell::new(None),
            response: Cell::new(None),
            result: Cell::new(None),
        }));
        Self { rules: Box::pin(rules(port.clone())), port }
    }

    /// Runs to the next need or to the end.
    ///
    /// # Panics
    /// If the last request or call was dropped without an answer.
    pub fn step(&mut self) -> MachineStep<T> {
        match self.rules.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => MachineStep::Done(result),
            Poll::Pending => {
                MachineStep::Need(self.port.0.need.take().expect("a pause names its need"))
            }
        }
    }

    pub fn budget(&self) -> Budget {
        *self.port.budget()
    }

    /// The phase whose turn it is, or was last. `budget().phase` is what it has spent.
    pub fn phase(&self) -> Option<PhaseName> {
        self.port.0.phase.borrow().clone()
    }
}

impl PendingRequest {
    /// Feeds in the response, which took `elapsed_ms` with any wait before it.
    pub fn answer(self, response: impl Into<ParsedResponse>, elapsed_ms: u64) {
        self.port.budget().pass_until(self.sent_at_ms.saturating_add(elapsed_ms));
        self.port.0.response.set(Some(response.into()));
    }
}

impl PendingCall {
    /// Feeds in the result, which took `elapsed_ms`.
    pub fn answer(self, result: Arc<ToolResult>, elapsed_ms: u64) {
        self.port.budget().pass(elapsed_ms);
        self.port.0.result.set(Some(result));
    }
}

/// The rules' side of a machine.
#[derive(Clone)]
pub(crate) struct Port(Rc<Shared>);

struct Shared {
    budget: RefCell<Budget>,
    adapted: RefCell<Adapted>,
    phase: RefCell<Option<PhaseName>>,
    is_taking_turns: Cell<bool>,
    has_given_way: Cell<bool>,
    need: Cell<Option<Need>>,
    response: Cell<Option<ParsedResponse>>,
    result: Cell<Option<Arc<ToolResult>>>,
}

impl Port {
    pub(crate) fn budget(&self) -> RefMut<'_, Budget> {
        self.0.budget.borrow_mut()
    }

    pub(crate) fn adapted(&self) -> RefMut<'_, Adapted> {
        self.0.adapted.borrow_mut()
    }

    pub(super) fn enter(&self, phase: &PhaseName) {
        self.0.phase.replace(Some(phase.clone()));
    }

    /// Runs `conversation` to its end, or until it gives way to the other phases.
    pub(super) async fn give_turn<T>(
        &self,
        phase: &PhaseName,
        mut conversation: Pin<&mut (dyn Future<Output = T> + '_)>,
    ) -> Option<T> {
        self.enter(phase);
        self.0.is_taking_turns.set(true);
        let ending = poll_fn(|context| match conversation.as_mut().poll(context) {
            Poll::Pending if self.0.has_given_way.take() => Poll::Ready(None),
            polled => polled.map(Some),
        });
        let ending = ending.await;
        self.0.is_taking_turns.set(false);
        ending
    }

    /// Ends the turn that [`Self::give_turn`] began.
    pub(super) async fn give_way(&self) {
        self.0.has_given_way.set(true);
        pause_once().await;
    }

    pub(super) async fn send(&self, request: Request) -> ParsedResponse {
        let sent_at_ms = self.budget().elapsed_ms;
        if self.0.is_taking_turns.get() {
            self.tell(Event::Ready(Rc::new(request.clone()))).await;
            self.give_way().await;
        }
        self.pause(Need::Model(PendingRequest { request, sent_at_ms, port: self.clone() })).await;
        self.0.response.take().expect("a request is answered before the next step")
    }

    pub(crate) async fn call(&self, phase: PhaseName, call: Rc<ToolCall>) -> Arc<ToolResult> {
        self.pause(Need::Tool(PendingCall { phase, call, port: self.clone() })).await;
        self.0.result.take().expect("a call is answered before the next step")
    }

    pub(crate) async fn tell(&self, event: Event) {
        self.pause(Need::Event(event)).await;
    }

    fn pause(&self, need: Need) -> impl Future<Output = ()> {
        self.0.need.set(Some(need));
        pause_once()
    }
}

fn pause_once() -> impl Future<Output = ()> {
    let mut paused = false;
    poll_fn(move |_| match std::mem::replace(&mut paused, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
}
