//! Scripted providers that refuse what the real ones refuse.

use retrial_replay::recording::replay;
use serde_json::{Value, json};

use crate::support::{
    KEY, ReceivedRequest, Repo, RunOutput, Server, ServerAction, finding, found, nothing_found,
    refuse, verdict,
};

fn send(status: u16, body: Value) -> ServerAction {
    ServerAction::Send(status, "retry-after: 0\r\n".into(), body.to_string())
}

/// Reviews and records, and checks that the recording replays to the same end.
fn review(repo: &Repo, server: &Server, more: &str) -> RunOutput {
    let ran = repo.review(server, &format!("--record run.jsonl {more}"));
    let recording = repo.recording("run.jsonl");
    let result = replay(&recording, &recording.header.policy);
    assert_eq!((result.repeats_live_run, result.unused_responses), (Some(true), 0), "{ran:?}");
    std::fs::remove_file(repo.path("run.jsonl")).unwrap();
    ran
}

/// The answer of a model that finds the bug in the cart, and then confirms it.
fn answer_to(request: &ReceivedRequest) -> String {
    let is_verifier = request.body.to_string().contains("<candidates>");
    if is_verifier { verdict("confirmed") } else { finding("src/cart.py", 2, "high") }.to_string()
}

fn has_enum_of_several_types(schema: &Value) -> bool {
    schema["enum"].is_array() && schema["type"].is_array()
        || schema.as_object().into_iter().flatten().any(|(_, it)| has_enum_of_several_types(it))
}

/// Calls a tool whenever one is offered.
fn anthropic(request: &ReceivedRequest) -> ServerAction {
    let ReceivedRequest { headers, body } = request;
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "signed"});
    let turns = body["messages"].as_array().unwrap();
    let mut replies = turns.iter().filter(|turn| turn["role"] == "assistant");
    let objections = [
        (!headers.starts_with("POST /v1/messages "), "no such path"),
        (!headers.contains(&format!("x-api-key: {KEY}")), "x-api-key is required"),
        (!headers.contains("anthropic-version: "), "anthropic-version is required"),
        (turns.iter().any(|turn| turn["role"] == "system"), "unexpected role"),
        (replies.any(|turn| turn["content"][0] != thinking), "thinking must come back"),
        (body["tool_choice"]["type"] == "any", "thinking rules out a forced call"),
        (has_enum_of_several_types(&body["output_config"]), "enum does not match its type"),
        (body["max_tokens"].as_u64() > Some(8192), "max_tokens: 32000 > 8192, the maximum"),
    ];
    if let Some((_, why)) = objections.iter().find(|(holds, _)| *holds) {
        return refuse(400, why);
    }
    let block = match body.get("tools") {
        Some(_) => json!({"type": "tool_use", "id": format!("toolu_{}", turns.len()),
            "name": "search_code", "input": {"query": "price"}}),
        None => json!({"type": "text", "text": answer_to(request)}),
    };
    let usage = json!({"input_tokens": 7, "cache_read_input_tokens": 1500, "output_tokens": 9});
    send(200, json!({"type": "message", "content": [thinking, block], "usage": usage}))
}

/// The same for a model of OpenAI's that reasons.
fn openai(request: &ReceivedRequest) -> ServerAction {
    let ReceivedRequest { headers, body } = request;
    if !headers.starts_with("POST /v1/responses ") {
        return match body["reasoning_effort"] == "none" {
            true => nothing_found(),
            false => refuse(400, "Function tools with reasoning_effort need /v1/responses."),
        };
    }
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "sealed"});
    let input = body["input"].as_array().unwrap();
    let lacks_reasoning =
        |pair: &[Value]| pair[1]["type"] == "function_call" && pair[0] != reasoning;
    if input.windows(2).any(lacks_reasoning) || body["include"][0] != "reasoning.encrypted_content"
    {
        return refuse(400, "A function_call came without its reasoning item.");
    }
    let item = match body.get("tools") {
        Some(_) => json!({"type": "function_call", "call_id": format!("call_{}", input.len()),
            "name": "search_code", "arguments": r#"{"query": "price"}"#}),
        None => json!({"type": "message",
            "content": [{"type": "output_text", "text": answer_to(request)}]}),
    };
    send(200, json!({"object": "response", "status": "completed", "output": [reasoning, item]}))
}

#[test]
fn anthropic_gets_its_headers_its_thinking_and_a_schema_that_it_accepts() {
    let server = Server::answering(anthropic);
    let more = "--dialect messages --effort high --set agent.require_initial_tool_call=true";
    let ran = review(&Repo::new(), &server, more);
    assert!(ran.out.contains("1 finding published") && ran.out.contains("4521"), "{ran:?}");
    let last = server.seen().pop().unwrap();
    assert!(last.body["output_config"].to_string().contains("anyOf"));
    assert!(!last.headers.contains("authorization"));
}

#[test]
fn openai_takes_tools_with_reasoning_only_as_responses() {
    let repo = Repo::new();
    let server = Server::answering(openai);
    let ran = review(&repo, &server, "--dialect responses --effort minimal");
    assert!(ran.out.contains("1 finding published"), "{ran:?}");
    assert_eq!(server.seen()[0].body["reasoning"]["effort"], "minimal");
    let ran = review(&repo, &server, "--effort high");
    assert!(ran.code == 1 && ran.out.contains("need /v1/responses"), "{ran:?}");
    assert!(review(&repo, &server, "--effort none").out.contains("Merge verdict: success"));
}

#[test]
fn a_refused_name_and_a_refused_limit_are_each_adapted_once_and_cost_no_budget() {
    let repo = Repo::new();
    repo.write("auth/login.py", "pass\n");
    repo.commit("Login");
    let server =
        Server::answering(|request| match request.body["max_completion_tokens"].as_u64() {
            None => {
                refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
            }
            Some(4097..) => {
                refuse(400, "max_tokens is too large. This model supports at most 4096.")
            }
            Some(_) if request.prompt().contains("cart.py") => {
                request.verdicts(|_| ("confirmed", 0.9)).unwrap_or_else(found)
            }
            Some(_) => nothing_found(),
        });
    let ran = review(&repo, &server, "--set budget.max_model_requests=9");
    assert!(ran.out.contains("1 finding published") && !ran.out.contains("Lost"), "{ran:?}");
    assert!(ran.out.contains("at most 4096") && ran.out.contains("the other one"), "{ran:?}");
    // Discovery and its lane are each refused twice, and the verifier never.
    assert_eq!(server.seen().len(), 7);
}

#[test]
fn a_provider_that_is_never_content_is_obeyed_once() {
    let server = Server::answering(|request| {
        let half = request.body["max_tokens"].as_u64().unwrap() / 2;
        refuse(400, &format!("max_tokens must be at most {half}"))
    });
    let ran = review(&Repo::new(), &server, "");
    assert!(ran.code == 1 && ran.out.contains("8000") && server.seen().len() == 2, "{ran:?}");
}

#[test]
fn gemini_gets_its_signature_back_and_mistral_may_answer_in_parts() {
    let signature = json!({"google": {"thought_signature": "signed"}});
    let server = Server::answering(move |request| {
        let message = match request.body["messages"].get(2) {
            None => json!({"tool_calls": [{"id": "", "extra_content": signature,
                "function": {"name": "changed_files", "arguments": "{}"}}]}),
            Some(reply) if reply["tool_calls"][0]["extra_content"] != signature => {
                return send(400, json!([{"error": {"message": "A signature is missing."}}]));
            }
            Some(_) => json!({"content": [
                {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]},
                {"type": "text", "text": answer_to(request)},
            ]}),
        };
        send(200, json!({"choices": [{"message": message}]}))
    });
    let ran = review(&Repo::new(), &server, "");
    assert!(ran.out.contains("1 finding published"), "{ran:?}");
}

#[test]
fn the_providers_own_words_are_shown() {
    let repo = Repo::new();
    for body in [
        r#"[{"error": {"message": "Unknown model"}}]"#,
        r#"{"detail": "Unknown model"}"#,
        "Unknown model\n",
    ] {
        let server = Server::start([ServerAction::Send(404, String::new(), body.into())]);
        let ran = review(&repo, &server, "");
        assert!(ran.code == 1 && ran.out.contains("404 (Unknown model)"), "{ran:?}");
    }
}

/// A server that reads the first `context` tokens of a prompt, at three bytes to a token.
fn with_context(context: usize) -> Server {
    Server::answering(move |request| {
        let content = json!({"summary": "Clean.", "findings": []}).to_string();
        let tokens = context.min(request.body.to_string().len() / 3);
        let usage = json!({"prompt_tokens": tokens, "completion_tokens": 9});
        send(200, json!({"choices": [{"message": {"content": content}}], "usage": usage}))
    })
}

#[test]
fn a_prompt_that_the_server_cut_cannot_pass() {
    for (lines, context) in [(700, 4096), (700, 3000), (220, 4096)] {
        let repo = Repo::new();
        let text: String =
            (0..lines).map(|line| format!("the line number {line} is here\n")).collect();
        repo.write("notes.txt", &text);
        repo.commit("Notes");
        let ran = review(&repo, &with_context(context), "");
        assert!(
            ran.out.contains("neutral") && ran.out.contains(&format!("only {context} tokens")),
            "{ran:?}"
        );
        assert!(review(&repo, &with_context(1 << 20), "").out.contains("Merge verdict: success"));
    }
}

#[test]
fn a_verifier_whose_prompt_was_cut_cannot_clear_a_finding() {
    let repo = Repo::new();
    repo.git("switch --quiet main");
    repo.write("AGENTS.md", &"a 1 ".repeat(1400));
    repo.commit("Guidance");
    repo.git("switch --quiet discount");
    let choice = json!({"message": {"content": verdict("refuted").to_string()}});
    let cut = send(200, json!({"choices": [choice], "usage": {"prompt_tokens": 2048}}));
    let ran = review(&repo, &Server::start([found(), cut]), "");
    assert!(ran.out.contains("neutral") && ran.out.contains("prompt in verification"), "{ran:?}");
}

#[test]
fn the_advice_for_a_partial_clone_works() {
    for filter in ["blob:none", "tree:0"] {
        let repo = Repo::new();
        repo.git("config uploadpack.allowFilter true");
        let origin = repo.path("").display().to_string();
        repo.git(&format!("clone --quiet --no-checkout --filter={filter} file://{origin} clone"));
        let review = || {
            let server = Server::answering(|_| nothing_found());
            let arguments = "--repo clone --base origin/main --head origin/discount";
            RunOutput::from(repo.review_command(&server, arguments).output().unwrap())
        };
        let ran = review();
        let (_, advice) = ran.err.split_once("`git ").unwrap_or_else(|| panic!("{ran:?}"));
        repo.git(&format!("-C clone {}", advice.split('`').next().unwrap()));
        assert!(review().out.contains("Merge verdict: success"));
    }
}
