//! Event streams, as servers send them and as they get them wrong.

use retrial_wire::{read_completion, read_completion_as_version_1};
use serde_json::json;

const DONE: &str = "data: [DONE]";

fn chunk(text: &str) -> String {
    format!("data: {}", json!({"choices": [{"delta": {"content": text}}]}))
}

/// The text of a stream that has ended and reports no error.
fn text_of(stream: &str) -> Option<String> {
    let completion = read_completion(stream)?;
    assert_eq!(completion.stream_error, None, "{stream:?}");
    Some(completion.text)
}

/// The error that `lines` report in the middle of a stream.
fn error_in(lines: &str) -> Option<String> {
    let stream = format!("{}\n\n{lines}\n\n{}\n\n{DONE}\n\n", chunk("a"), chunk("b"));
    let completion = read_completion(&stream).expect("the stream ends");
    assert_eq!(completion.text, "ab", "{lines:?}");
    completion.stream_error
}

#[test]
fn each_data_line_is_a_chunk_with_or_without_a_blank_line_after_it() {
    for separator in ["\n\n", "\r\n\r\n", "\n", "\r\n", "\n \t\n", " \r\r\n"] {
        for end in ["", "\r", "\n", separator] {
            let stream = [&chunk("a"), &chunk("é"), DONE].join(separator) + end;
            assert_eq!(text_of(&stream).as_deref(), Some("aé"), "{stream:?}");
        }
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    assert_eq!(text_of(&[&chunk("a"), DONE].join("\r\r")).as_deref(), Some("a"));
}

#[test]
fn a_stream_ends_with_its_last_word_or_a_finish_reason_or_an_error() {
    let ended_by = |last: &str| text_of(&format!("{}\n\n{last}", chunk("a")));
    assert_eq!(ended_by(""), None);
    for last in [
        "data:[DONE]",
        r#"data: {"choices": [{"finish_reason": "stop"}]}"#,
        r#"data: {"error": {"code": 502}}"#,
    ] {
        assert_eq!(ended_by(last).as_deref(), Some("a"), "{last}");
    }
}

#[test]
fn a_chunk_may_span_the_data_lines_of_one_event() {
    let spanning = "data: {\"choices\":\ndata: [{\"delta\":\ndata: {\"content\": \"b\"}}]}";
    let stream = [&chunk("a"), spanning, DONE].join("\n\n");
    assert_eq!(text_of(&stream).as_deref(), Some("ab"));
    assert_eq!(read_completion_as_version_1(&stream), None);
}

#[test]
fn an_error_event_that_ends_a_stream_gives_its_words_and_no_text() {
    for data in ["busy", r#"{"message": "busy"}"#] {
        let stream = format!("{}\n\nevent: error\ndata: {data}\n\n", chunk("a"));
        let completion = read_completion(&stream).unwrap();
        assert_eq!(completion.generation_error.unwrap().message, "busy");
        assert_eq!(completion.text, "");
    }
}

#[test]
fn data_that_is_not_json_spoils_the_stream() {
    for data in ["data: overloaded", "data: {\"choices\":\n\ndata: []}"] {
        assert_eq!(text_of(&format!("{}\n\n{data}\n\n{DONE}\n\n", chunk("a"))), None, "{data}");
    }
}

#[test]
fn comments_and_the_other_fields_of_an_event_are_no_errors() {
    for lines in [": error", " : error", "event: ping", "id: 1\nretry: 5", "data", "data:", "id "] {
        assert_eq!(error_in(lines), None, "{lines:?}");
    }
}

#[test]
fn an_error_event_gives_the_data_that_follows_it_or_else_its_name() {
    for (lines, error) in [
        ("event: error\ndata: {\"why\": 1} ", "{\"why\": 1}"),
        ("event: error\n\ndata: {}", "{}"),
        ("event:Response.Failed\n: ping", "Response.Failed"),
        ("event: error\ndata", "error"),
        (" event: error\n data: busy", "busy"),
    ] {
        assert_eq!(error_in(lines).as_deref(), Some(error), "{lines:?}");
    }
}

#[test]
fn a_stray_line_is_an_error_and_the_first_error_is_kept() {
    for line in ["Bad Gateway", "error: busy", r#"{"error": "busy"}"#, "data : {}", "\u{feff}id"] {
        assert_eq!(error_in(&format!(" {line} \nlater")).as_deref(), Some(line));
    }
}

#[test]
fn a_chunk_that_is_no_part_of_a_completion_is_an_error() {
    for data in ["[1]", r#"{"type": "error"}"#, r#"{"object": "failure"}"#, r#"{"detail": "x"}"#] {
        assert_eq!(error_in(&format!("data: {data}")).as_deref(), Some(data));
    }
    assert_eq!(error_in(r#"data: {"message": "x", "choices": []}"#), None);
}

#[test]
fn indented_data_can_report_an_error_but_adds_no_text() {
    assert_eq!(error_in(&format!(" {}", chunk("x"))), None);
    assert_eq!(error_in(" data: not JSON"), None);
    assert_eq!(error_in(" data: [1]").as_deref(), Some("[1]"));
}

#[test]
fn a_tool_call_is_joined_from_its_pieces() {
    let piece = |function| {
        let delta = json!({"tool_calls": [{"index": 0, "function": function}]});
        format!("data: {}", json!({"choices": [{"delta": delta}]}))
    };
    let opening = piece(json!({"name": "read_file", "arguments": "{"}));
    let rest = piece(json!({"arguments": "}"}));
    let stream = [&chunk("a"), &opening, &chunk("b"), &rest, DONE].join("\n\n");
    let whole = read_completion(&stream).unwrap();
    let call = &whole.calls[0];
    assert_eq!([&whole.text, &call.name, &call.arguments], ["ab", "read_file", "{}"]);
}
