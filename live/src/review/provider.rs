//! How a model is asked at one endpoint.

use retrial_wire::{Dialect, Effort, Provider, Routing};

use super::{Endpoint, EndpointError, endpoint::Gateway};

/// What the user chooses. The endpoint's host settles the rest.
pub struct ModelOptions {
    pub model: String,
    /// By default, the one that the URL points to.
    pub dialect: Option<Dialect>,
    pub effort: Option<Effort>,
    /// Whether to ask for any JSON object, where a schema is not supported.
    pub json_object: bool,
    /// Only OpenRouter takes any but the default.
    pub routing: Routing,
}

impl ModelOptions {
    pub fn at(self, endpoint: &Endpoint) -> Result<Provider, EndpointError> {
        let Self { model, dialect, effort, json_object, routing } = self;
        let dialect = dialect.unwrap_or_else(|| endpoint.usual_dialect());
        let is_routed = endpoint.gateway() == Some(Gateway::OpenRouter);
        if !is_routed && routing != Routing::default() {
            return Err(EndpointError::NotOpenRouter);
        }
        if is_routed && dialect != Dialect::ChatCompletions {
            return Err(EndpointError::DialectWithoutRouting);
        }
        Ok(Provider {
            model,
            dialect,
            effort,
            json_object,
            completion_tokens: endpoint.gateway() == Some(Gateway::OpenAi),
            routing: is_routed.then_some(routing),
        })
    }
}
