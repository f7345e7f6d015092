//! How a model is asked at one endpoint.

use retrial_wire::{Effort, Provider, Routing};

use super::{Endpoint, EndpointError, endpoint::Gateway};

/// What the user chooses. The endpoint's host settles the rest.
pub struct ModelOptions {
    pub model: String,
    pub effort: Option<Effort>,
    /// Whether to ask for any JSON object, where a schema is not supported.
    pub json_object: bool,
    /// Only OpenRouter takes any but the default.
    pub routing: Routing,
}

impl ModelOptions {
    pub fn at(self, endpoint: &Endpoint) -> Result<Provider, EndpointError> {
        let Self { model, effort, json_object, routing } = self;
        let is_routed = endpoint.gateway() == Some(Gateway::OpenRouter);
        if !is_routed && routing != Routing::default() {
            return Err(EndpointError::NotOpenRouter);
        }
        Ok(Provider {
            model,
            effort,
            json_object,
            completion_tokens: endpoint.gateway() == Some(Gateway::OpenAi),
            routing: is_routed.then_some(routing),
        })
    }
}
