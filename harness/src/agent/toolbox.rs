//! The tools as one or more phases share them: memoised, tracked and, for a verifier, disguised.

use std::{cell::RefCell, collections::HashMap, ops::Range, rc::Rc, sync::Arc};

use super::{PhaseName, Port, Signature, ToolCall};
use crate::evidence::{Coverage, Handles, Tool, ToolResult, ToolStatus, Tracker, TrackerOptions};

/// What stands between a phase and its tools. The default passes results through untouched.
#[derive(Debug, Default)]
pub struct Toolbox {
    tracker: Option<Tracker>,
    handles: Option<Handles>,
    /// Every tracked call with its result as the model sees it, in call order.
    results: Vec<(Rc<ToolCall>, Arc<ToolResult>)>,
    positions: HashMap<Signature, usize>,
}

impl Toolbox {
    /// Tools that keep account of coverage.
    pub fn tracked(options: &TrackerOptions) -> Self {
        Self { tracker: Some(Tracker::new(options)), ..Self::default() }
    }

    /// Tracked tools that show handles in place of scopes.
    pub fn for_verifier(options: &TrackerOptions) -> Self {
        Self { handles: Some(Handles::default()), ..Self::tracked(options) }
    }

    pub(crate) async fn run(
        &mut self,
        port: &Port,
        phase: &PhaseName,
        call: &Rc<ToolCall>,
    ) -> Arc<ToolResult> {
        let shared = RefCell::new(std::mem::take(self));
        let result = Self::run_shared(&shared, port, phase, call).await;
        *self = shared.into_inner();
        result
    }

    /// The same for a toolbox that phases side by side may share.
    pub(crate) async fn run_shared(
        toolbox: &RefCell<Self>,
        port: &Port,
        phase: &PhaseName,
        call: &Rc<ToolCall>,
    ) -> Arc<ToolResult> {
        if let Some(result) = toolbox.borrow().earlier_result(call) {
            return result;
        }
        let result = port.call(phase.clone(), Rc::clone(call)).await;
        toolbox.borrow_mut().record(Rc::clone(call), result)
    }

    fn earlier_result(&self, call: &ToolCall) -> Option<Arc<ToolResult>> {
        self.positions.get(&call.signature).map(|&position| Arc::clone(&self.results[position].1))
    }

    /// Takes account of a result, and returns it as the model is to see it.
    pub fn record(&mut self, call: Rc<ToolCall>, mut result: Arc<ToolResult>) -> Arc<ToolResult> {
        if let (Some(tracker), Some(tool)) = (&mut self.tracker, call.tool()) {
            tracker.record(tool, &result);
            if let Some(handles) = &mut self.handles {
                handles.disguise(Arc::make_mut(&mut result));
            }
            self.positions.insert(call.signature.clone(), self.results.len());
            self.results.push((call, Arc::clone(&result)));
        }
        result
    }

    /// What has been read. A verifier's scopes come as handles.
    pub fn coverage(&mut self) -> Coverage {
        let mut coverage = self.tracker.clone().unwrap_or_default().into_coverage();
        self.handles.iter_mut().for_each(|handles| handles.translate(&mut coverage));
        coverage
    }

    /// The latest call and result that the verifier was shown under this proof handle.
    pub fn proof(&self, handle: &str) -> Option<(&ToolCall, &ToolResult)> {
        self.handles.as_ref()?.shown.get(handle)?;
        let mut latest = self.results.iter().rev().map(|(call, result)| (&**call, &**result));
        latest.find(|(_, result)| result.scope() == Some(handle))
    }

    /// Whether `tool` has given a whole result, or `None` if it is untried.
    pub fn has_worked(&self, tool: Tool) -> Option<bool> {
        let own = self.results.iter().filter(|(call, _)| call.tool() == Some(tool));
        own.map(|(_, result)| result.status == ToolStatus::Ok).max()
    }

    /// Numbers the scopes that have no handle yet, as a reading of [`Self::coverage`] would.
    pub(crate) fn number_handles(&mut self) {
        if let (Some(handles), Some(tracker)) = (&mut self.handles, &self.tracker) {
            handles.number(tracker);
        }
    }

    pub(crate) fn needs_patches(&self) -> bool {
        self.tracker.as_ref().is_some_and(Tracker::needs_patches)
    }

    pub(crate) fn has_inspected(&self, path: &str) -> bool {
        self.tracker.as_ref().is_some_and(|tracker| tracker.has_inspected(path))
    }

    pub(crate) fn has_read(&self, path: &str, lines: &Range<u64>) -> bool {
        self.tracker.as_ref().is_some_and(|tracker| tracker.has_read(path, lines))
    }
}
