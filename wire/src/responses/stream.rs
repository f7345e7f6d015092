//! Folds server-sent events into the one response that they spell out.
//!
//! Text and arguments come in pieces and then again whole, so the pieces are passed over.

use serde_json::Value;

use super::completion;
use crate::{
    Completion, ProviderError,
    error::from_event,
    json::{JsonObject, items, text_of},
};

#[derive(Default)]
pub(crate) struct JoinedEvents {
    has_begun: bool,
    has_ended: bool,
    error: Option<ProviderError>,
    /// The response as the latest event gave it.
    response: JsonObject,
    finished_items: Vec<Value>,
}

impl JoinedEvents {
    pub(crate) fn add(&mut self, event: &Value) {
        let kind = text_of(&event["type"]);
        if kind == "error" {
            self.error = Some(from_event(&event.to_string()));
        }
        let Some(kind) = kind.strip_prefix("response.") else { return };
        self.has_begun = true;
        if let Some(response) = event["response"].as_object() {
            self.response.extend(response.clone());
        }
        match kind {
            "output_item.done" => self.finished_items.push(event["item"].clone()),
            "completed" | "incomplete" | "failed" => {
                self.has_ended = true;
                let status = event["response"]["status"].as_str().unwrap_or(kind);
                self.response.insert("status".into(), status.into());
            }
            _ => {}
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// `None` if the stream broke off before its end.
    pub(crate) fn into_completion(self) -> Option<Completion> {
        let mut body = Value::Object(self.response);
        // Some servers do not repeat the items in their last event.
        if items(&body["output"]).is_empty() {
            body["output"] = self.finished_items.into();
        }
        let completion = completion(body);
        match self.error {
            Some(error) => Some(Completion { generation_error: Some(error), ..completion }),
            None => self.has_ended.then_some(completion),
        }
    }
}
