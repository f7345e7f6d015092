//! Synthetic replies in each dialect, and how a conversation that holds one is sent back.

use retrial_wire::{
    Completion, Dialect, Effort, Message, ModelRequest, PastCall, Provider, ReplyFormat, Role,
    read_completion, read_completion_as_version_1, read_usage,
};
use serde_json::{Value, json};

fn read(body: Value) -> Completion {
    read_completion(&body.to_string()).expect("it is JSON")
}

fn stream(events: &[Value]) -> Option<Completion> {
    let event = |event: &Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or("message"))
    };
    read_completion(&events.iter().map(event).collect::<String>())
}

/// The request that follows `reply`, with each of its calls answered.
fn next_request(dialect: Dialect, reply: &Completion, schema: &str) -> String {
    let calls = reply.calls.iter();
    let calls = calls.map(|c| PastCall { id: &c.id, name: &c.name, arguments: &c.arguments });
    let assistant = Role::Assistant { calls: calls.collect(), reasoning: &reply.reasoning };
    let mut messages = vec![(Role::System, "rules"), (Role::User, "go"), (assistant, &reply.text)];
    messages.extend(reply.calls.iter().map(|call| (Role::Tool { call_id: &call.id }, "result")));
    messages.push((Role::User, "answer"));
    let messages = messages.into_iter().map(|(role, text)| Message { role, text: text.into() });
    let request = ModelRequest {
        messages: messages.collect(),
        reply_format: ReplyFormat::Json { name: "n", schema },
        output_limit: 9,
        conversation_id: "c".into(),
        avoided_providers: &[],
    };
    dialect.request_body(&request, &Provider { effort: Some(Effort::Low), ..Provider::default() })
}

fn sent_back(dialect: Dialect, reply: Value) -> Value {
    serde_json::from_str(&next_request(dialect, &read(reply), "{}")).expect("it is JSON")
}

#[test]
fn the_input_is_all_of_it_in_every_dialect() {
    for usage in [
        json!({"prompt_tokens": 111, "completion_tokens": 5, "cache_creation_input_tokens": 10,
            "prompt_tokens_details": {"cached_tokens": 100}}),
        json!({"input_tokens": 111, "output_tokens": 5,
            "input_tokens_details": {"cached_tokens": 100}}),
        json!({"input_tokens": 111, "output_tokens": 5, "cached_input_tokens": 100}),
        json!({"input_tokens": 1, "output_tokens": 5,
            "cache_read_input_tokens": 100, "cache_creation_input_tokens": 10}),
    ] {
        let billed = read_usage(&usage);
        assert_eq!((billed.input_tokens, billed.output_tokens), (Some(111), Some(5)), "{usage}");
        assert_eq!(read(json!({"usage": usage})).cached_input_tokens, Some(100));
    }
    assert_eq!(read_usage(&json!({"cache_read_input_tokens": 9})).input_tokens, None);
}

#[test]
fn an_error_gives_the_providers_words_in_any_shape() {
    let upstream = json!({"error": {"message": "too long"}}).to_string();
    for body in [
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": "too long"}}),
        json!([{"error": {"code": 400, "message": "too long"}}]),
        json!({"object": "error", "message": "too long"}),
        json!({"detail": "too long"}),
        json!({"error": {"message": "Provider returned error", "metadata": {"raw": upstream}}}),
    ] {
        assert!(read(body.clone()).error.unwrap().message.ends_with("too long"), "{body}");
    }
}

#[test]
fn a_response_that_is_not_whole_says_so() {
    let ended = |status: &str, reason: Value| {
        read(json!({"output": [], "status": status, "incomplete_details": {"reason": reason}}))
    };
    assert!(ended("incomplete", "max_output_tokens".into()).is_cut(u64::MAX));
    assert!(ended("incomplete", "content_filter".into()).broken_off().is_some());
    assert!(ended("in_progress", Value::Null).generation_error.is_some());
    assert_eq!(ended("completed", Value::Null).generation_error, None);
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    assert!(read(json!({"output": [refusal], "status": "completed"})).broken_off().is_some());
    let full = json!({"type": "message", "stop_reason": "model_context_window_exceeded"});
    assert!(read(full).is_cut(u64::MAX));
}

#[test]
fn a_stream_of_either_dialect_needs_its_ending_and_an_error_is_one() {
    let item = json!({"type": "message", "content": [{"type": "output_text", "text": "a"}]});
    let responses = [
        json!({"type": "response.created", "response": {"status": "in_progress"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "r"}}),
    ];
    let messages = [
        json!({"type": "message_start", "message": {"usage": {"output_tokens": 1}}}),
        json!({"type": "content_block_start", "content_block": {"type": "text", "text": "a"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
    ];
    for mut events in [responses, messages] {
        let whole = stream(&events).unwrap();
        assert_eq!((&*whole.text, whole.generation_error, whole.stream_error), ("a", None, None));
        assert_eq!(stream(&events[..2]), None);
        events[2] = json!({"type": "error", "error": {"message": "Overloaded"}});
        let failed = stream(&events).unwrap();
        assert_eq!(failed.generation_error.unwrap().message, "Overloaded");
        assert_eq!(failed.billed.output_tokens, None);
    }
}

#[test]
fn the_text_of_a_response_is_its_answer_without_the_commentary() {
    let message = |phase: &str| {
        let content = json!([{"type": "output_text", "text": phase}]);
        json!({"type": "message", "phase": phase, "content": content})
    };
    let output =
        [message("commentary"), json!({"type": "web_search_call"}), message("final_answer")];
    let completion = read(json!({"output": output}));
    assert_eq!((&*completion.text, completion.calls.len()), ("final_answer", 0));
}

#[test]
fn responses_gets_back_only_the_reasoning_that_it_need_not_look_up() {
    let sealed =
        json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "x", "summary": []});
    let call = json!({"type": "function_call", "call_id": "c", "name": "t", "arguments": "{}"});
    let output = json!([sealed, {"type": "reasoning", "id": "rs_2"}, call]);
    let request = sent_back(Dialect::Responses, json!({"output": output}));
    let result = json!({"type": "function_call_output", "call_id": "c", "output": "result"});
    assert_eq!(request["input"].as_array().unwrap()[2..5], [sealed, call, result]);
    assert_eq!(request["store"], false);
}

#[test]
fn messages_gets_back_its_thinking_and_all_results_in_one_turn() {
    let thinking = json!({"type": "thinking", "thinking": "hm", "signature": "s"});
    let call = |id| json!({"type": "tool_use", "id": id, "name": "t", "input": {"k": 1}});
    let content = json!([thinking, {"type": "text", "text": "\n"}, call("a"), call("b")]);
    let request = sent_back(Dialect::Messages, json!({"type": "message", "content": content}));
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": "result"});
    let text = |text| json!({"type": "text", "text": text});
    let turns = json!([
        {"role": "user", "content": [text("go")]},
        {"role": "assistant", "content": [thinking, call("a"), call("b")]},
        {"role": "user", "content": [result("a"), result("b"), text("answer")]},
    ]);
    assert_eq!((&request["system"], &request["messages"]), (&json!("rules"), &turns));
}

#[test]
fn messages_gets_alternatives_for_a_nullable_enum_in_the_schemas_own_order() {
    let schema = |gap| format!(r#"{{"properties":{{"z":{{"items":{gap}}},"a":{{}}}}}}"#);
    let nullable = schema(r#"{"type":["string","null"],"enum":["x",null]}"#);
    let request = next_request(Dialect::Messages, &Completion::default(), &nullable);
    let alternatives = schema(r#"{"anyOf":[{"enum":["x"],"type":"string"},{"type":"null"}]}"#);
    assert!(request.contains(&alternatives), "{request}");
}

#[test]
fn gemini_gets_back_its_signatures_and_mistral_its_parts() {
    let signed = |signature| json!({"google": {"thought_signature": signature}});
    let call = json!({"id": "c", "type": "function", "extra_content": signed("on the call"),
        "function": {"name": "t", "arguments": "{}"}});
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]});
    let message = json!({"role": "assistant", "extra_content": signed("on the message"),
        "content": [thinking, {"type": "text", "text": "a"}], "tool_calls": [call]});
    let reply = json!({"choices": [{"message": message}]});
    assert_eq!(sent_back(Dialect::ChatCompletions, reply.clone())["messages"][2], message);
    assert_eq!(read_completion_as_version_1(&reply.to_string()).unwrap().text, "");

    let chunk = json!({"choices": [{"delta": message, "finish_reason": "tool_calls"}]});
    assert_eq!(stream(&[chunk]).unwrap().reasoning, read(reply).reasoning);
}
