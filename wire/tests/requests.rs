//! The bytes of a request. Recordings hold their length and their hash.

use retrial_wire::{
    Dialect, Effort, Message, ModelRequest, PastCall, Provider, Reasoning, ReplyFormat, Role,
    Routing, ToolDefinition, canonical,
};
use serde_json::json;

fn request<'a>(role: Role<'a>, reply_format: ReplyFormat<'a>) -> ModelRequest<'a> {
    ModelRequest {
        messages: vec![Message { role, text: "hi".into() }],
        reply_format,
        output_limit: 9,
        conversation_id: "c".into(),
        avoided_providers: &[],
    }
}

#[test]
fn a_schema_keeps_its_order_and_a_gateway_gets_its_routing() {
    let request = request(Role::User, ReplyFormat::Json { name: "n", schema: r#"{"z":1,"a":2}"# });
    let provider = Provider {
        model: "m".into(),
        effort: Some(Effort::High),
        routing: Some(Routing { zero_data_retention: true, ..Routing::default() }),
        ..Provider::default()
    };
    let body = concat!(
        r#"{"max_tokens":9,"messages":[{"content":"hi","role":"user"}],"model":"m","#,
        r#""provider":{"allow_fallbacks":true,"data_collection":"deny","#,
        r#""require_parameters":true,"zdr":true},"reasoning":{"effort":"high"},"session_id":"c","#,
        r#""response_format":{"type":"json_schema","#,
        r#""json_schema":{"name":"n","strict":true,"schema":{"z":1,"a":2}}}}"#,
    );
    assert_eq!(Dialect::ChatCompletions.request_body(&request, &provider), body);
}

#[test]
fn what_is_hashed_has_one_spelling() {
    let tool = ToolDefinition { name: "t", description: "d", parameters: json!({}) };
    let calls = vec![PastCall { id: "1", name: "t", arguments: "{}" }];
    let reasoning = Reasoning::default();
    let role = Role::Assistant { calls, reasoning: &reasoning };
    let request = request(role, ReplyFormat::Tools { tools: vec![&tool], required: true });
    let input = concat!(
        r#"[[{"role":"assistant","content":"hi","tool_calls":"#,
        r#"[{"id":"1","type":"function","function":{"name":"t","arguments":"{}"}}]}],"#,
        r#"[[{"function":{"description":"d","name":"t","parameters":{}},"type":"function"}],true]]"#,
    );
    assert_eq!(canonical::model_input(&request.messages, &request.reply_format), input.as_bytes());
}
