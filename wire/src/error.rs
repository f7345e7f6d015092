//! The error inside a body, which has nearly the same shape in every dialect.

use serde_json::Value;

use crate::{
    ProviderError,
    json::{parse_json, text_of},
};

/// OpenRouter's words for errors that pass.
const TRANSIENT_ERRORS: [&str; 6] = [
    "rate_limit_exceeded",
    "timeout",
    "provider_overloaded",
    "provider_unavailable",
    "server",
    "server_error",
];

/// Reads the value of an `error` member.
pub(crate) fn provider_error(error: &Value) -> Option<ProviderError> {
    let is_absent = error.is_null() || error == false || error == "";
    (!is_absent).then(|| ProviderError {
        code: error["code"].as_f64().map(|code| code as u16),
        is_transient: TRANSIENT_ERRORS.contains(&text_of(&error["metadata"]["error_type"])),
        message: error["message"].as_str().or(error.as_str()).unwrap_or_default().to_owned(),
    })
}

/// An error whose words are not, or not all, in `error.message`.
pub(crate) fn in_other_shape(body: &Value) -> Option<ProviderError> {
    if let Some(mut error) = provider_error(&body["error"]) {
        // OpenRouter says only that the provider behind it failed, and encloses what that said.
        let enclosed = from_event(body["error"]["metadata"]["raw"].as_str()?);
        error.message = format!("{}: {}", error.message, enclosed.message);
        return Some(error);
    }
    // Gemini wraps it in a list.
    if let Some(error) = provider_error(&body[0]["error"]) {
        return Some(error);
    }
    // Mistral, vLLM and servers on FastAPI have no `error` member.
    let words = [&body["message"], &body["detail"]].into_iter().find(|words| !words.is_null())?;
    let message = words.as_str().map_or_else(|| words.to_string(), String::from);
    let is_reply = !body["choices"].is_null() || !words["role"].is_null();
    (!is_reply).then(|| ProviderError { message, ..ProviderError::default() })
}

/// The error that the data of an `error` event gives, whether or not that is JSON.
pub(crate) fn from_event(data: &str) -> ProviderError {
    let event = parse_json(data).unwrap_or_default();
    let error = in_other_shape(&event).or_else(|| provider_error(&event["error"]));
    error.unwrap_or_else(|| ProviderError { message: data.into(), ..ProviderError::default() })
}
