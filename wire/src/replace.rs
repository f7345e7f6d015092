//! Replaces a text in a reply, even where a stream spreads it over several events.

use std::collections::BTreeMap;

use serde_json::Value;

/// `body` with `new` for `old` in all that the model wrote. Neither may need escaping in JSON.
pub fn replace_in_reply(body: &str, old: &str, new: &str) -> String {
    let event = |line: &str| serde_json::from_str::<Value>(line.strip_prefix("data:")?).ok();
    let mut lines: Vec<_> = body.split('\n').map(|line| (line, event(line))).collect();
    let mut texts = BTreeMap::<String, Vec<&mut String>>::new();
    for (name, piece) in lines.iter_mut().filter_map(|(_, event)| event.as_mut()).flat_map(pieces) {
        texts.entry(name).or_default().push(piece);
    }
    for mut pieces in texts.into_values() {
        let whole: String = pieces.iter().map(|piece| piece.as_str()).collect();
        if whole.contains(old) {
            pieces.iter_mut().for_each(|piece| piece.clear());
            *pieces[0] = whole;
        }
    }
    let line = |(line, event): (&str, Option<Value>)| {
        event.map_or(line.to_owned(), |it| format!("data: {it}"))
    };
    lines.into_iter().map(line).collect::<Vec<_>>().join("\n").replace(old, new)
}

/// The pieces of tool arguments in one event, each with a name for its call.
fn pieces(event: &mut Value) -> Vec<(String, &mut String)> {
    fn text(value: Option<&mut Value>) -> Option<&mut String> {
        match value? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }
    match event["type"].as_str() {
        Some("content_block_delta") => {
            let name = event["index"].to_string();
            Vec::from_iter(text(event.pointer_mut("/delta/partial_json")).map(|it| (name, it)))
        }
        Some("response.function_call_arguments.delta") => {
            let name = event["output_index"].to_string();
            Vec::from_iter(text(event.get_mut("delta")).map(|it| (name, it)))
        }
        _ => {
            let calls =
                event.pointer_mut("/choices/0/delta/tool_calls").and_then(Value::as_array_mut);
            let calls = calls.into_iter().flatten();
            calls
                .filter_map(|call| {
                    Some((
                        call["index"].to_string(),
                        text(call.pointer_mut("/function/arguments"))?,
                    ))
                })
                .collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::read_completion;

    #[test]
    fn a_path_that_is_split_over_events_is_replaced() {
        let chat = |piece: &str| {
            let call =
                json!({"index": 0, "id": "1", "function": {"name": "read", "arguments": piece}});
            json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})
        };
        let messages = |piece: &str| {
            let delta = json!({"type": "input_json_delta", "partial_json": piece});
            json!({"type": "content_block_delta", "index": 0, "delta": delta})
        };
        let block = json!({"type": "tool_use", "id": "1", "name": "read", "input": {}});
        let opening = [
            json!({"type": "message_start", "message": {"type": "message"}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
        ];
        let parts = [r#"{"path":"/ol"#, "d/sh", r#"op/a.py"}"#];
        for events in
            [parts.map(chat).to_vec(), [opening.to_vec(), parts.map(messages).to_vec()].concat()]
        {
            let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
            let reply = read_completion(&replace_in_reply(&body, "/old/shop", "/new")).unwrap();
            assert_eq!(reply.calls[0].arguments, r#"{"path":"/new/a.py"}"#);
        }
    }
}
