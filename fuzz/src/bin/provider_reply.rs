//! A provider's body or event stream in any dialect, and the request that sends it back.
#![no_main]

use retrial_wire::{
    Adaptation, Dialect, Message, ModelRequest, PastCall, Provider, ReplyFormat, Role,
    read_completion, read_completion_as_version_1,
};
use serde_json::value::RawValue;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(Adaptation::LowerLimit(limit)) = Adaptation::asked_for(text, 32_000) {
        assert!((1..32_000).contains(&limit));
    }
    read_completion_as_version_1(text);
    let Some(reply) = read_completion(text) else { return };
    reply.reasoning.text();

    let calls = reply.calls.iter();
    let calls = calls.map(|c| PastCall { id: &c.id, name: &c.name, arguments: &c.arguments });
    let role = Role::Assistant { calls: calls.collect(), reasoning: &reply.reasoning };
    let request = ModelRequest {
        messages: vec![Message { role, text: reply.text.as_str().into() }],
        reply_format: ReplyFormat::Json { name: "answer", schema: "{}" },
        output_limit: 1,
        conversation_id: String::new(),
        avoided_providers: &[],
    };
    for dialect in [Dialect::ChatCompletions, Dialect::Responses, Dialect::Messages] {
        let body = dialect.request_body(&request, &Provider::default());
        serde_json::from_str::<&RawValue>(&body).unwrap();
    }
});
