//! What a batch of reviews may spend, and how it stops and goes on.

use serde_json::{Value, json};

use crate::support::{
    Repo, RunOutput, Server, ServerAction, call, found, judged, nothing_found, refuse, reply,
};

const PRICES: &str = "--set budget.usd_per_million_input_tokens=10 \
                      --set budget.usd_per_million_output_tokens=10";

/// A repository with a corpus of these cases, which are all its one change.
pub fn repo_with_cases(ids: &[&str]) -> Repo {
    let repo = Repo::new();
    let base = repo.git("rev-parse main");
    let head = repo.git("rev-parse HEAD");
    let cases = ids.iter().map(|id| {
        json!({"id": id, "repository": "acme/shop", "labels": [], "baseSha": base, "headSha": head})
    });
    repo.write("corpus.json", &json!({"cases": cases.collect::<Value>()}).to_string());
    repo
}

/// Runs the batch, and counts its requests.
fn run(repo: &Repo, server: Server, more: &str) -> (RunOutput, usize) {
    let mut command =
        repo.review_command(&server, &format!("--cases corpus.json --record out {more}"));
    (command.output().unwrap().into(), server.seen().len())
}

/// A model that finds nothing, behind a provider that reports this usage.
fn reporting(usage: Value) -> Server {
    let content = json!({"summary": "Clean.", "findings": []}).to_string();
    let body = json!({"choices": [{"message": {"content": content}}], "usage": usage});
    Server::answering(move |_| ServerAction::Send(200, String::new(), body.to_string()))
}

fn only_tokens() -> Server {
    reporting(json!({"prompt_tokens": 900, "completion_tokens": 100}))
}

#[test]
fn a_batch_stops_at_its_total_cost_and_resumes_under_a_higher_one() {
    let repo = repo_with_cases(&["a", "b", "../c"]);
    let search = call(&[("search_code", json!({"query": "price"}))]);
    let (ran, requests) =
        run(&repo, Server::start([nothing_found(), search]), "--max-total-cost-usd 0.02");
    assert!(ran.code == 1 && ran.err.contains("2 cases to go") && requests == 2, "{ran:?}");
    let (ran, requests) = run(&repo, Server::start([nothing_found(), nothing_found()]), "--resume");
    assert_eq!((ran.code, requests), (0, 2), "{ran:?}");
    assert_eq!(std::fs::read_dir(repo.path("out")).unwrap().count(), 3);
}

#[test]
fn without_a_cost_or_a_price_a_batch_stops_after_one_case_until_it_has_prices() {
    let repo = repo_with_cases(&["a", "b", "c", "d"]);
    let (ran, requests) = run(&repo, only_tokens(), "");
    assert!(ran.code == 1 && requests == 1 && ran.err.contains("3 cases to go"), "{ran:?}");
    assert!(ran.err.contains("budget.usd_per_million_input_tokens"), "{ran:?}");
    assert_eq!(run(&repo, only_tokens(), "--resume").1, 0);

    // Each case costs a cent at these prices, and the first one counts too.
    let (ran, requests) =
        run(&repo, only_tokens(), &format!("--resume {PRICES} --max-total-cost-usd 0.03"));
    assert!(ran.code == 1 && requests == 2 && ran.err.contains("$0.0300"), "{ran:?}");
    assert_eq!(repo.json("replay out/b.jsonl.zst")["transcripts"][0]["cost_usd"], 0.01);
}

#[test]
fn a_local_model_is_free_even_without_token_counts() {
    let ids = ["a", "b", "c"];
    let (ran, requests) =
        run(&repo_with_cases(&ids), reporting(Value::Null), &PRICES.replace("10", "0"));
    assert!(ran.code == 0 && requests == 3 && !ran.err.contains("enforced"), "{ran:?}");
    let (ran, requests) = run(&repo_with_cases(&ids), reporting(Value::Null), PRICES);
    assert!(requests == 1 && ran.err.contains("neither a cost nor token counts"), "{ran:?}");
    let one_price = "--set budget.usd_per_million_input_tokens=1";
    assert_eq!(run(&repo_with_cases(&ids), only_tokens(), one_price).0.code, 2);
}

#[test]
fn a_missing_cost_is_told_at_the_first_reply() {
    let unpriced = json!({"choices": [{"message": {"content": "not JSON"}}]}).to_string();
    let server = Server::start([ServerAction::Send(200, String::new(), unpriced), nothing_found()]);
    let ran = Repo::new().review(&server, "");
    let (before_second_request, _) = ran.err.split_once("request 2").unwrap();
    assert!(before_second_request.contains("cost limits cannot be enforced"), "{ran:?}");
}

#[test]
fn spend_on_the_users_own_key_counts() {
    let details = json!({"upstream_inference_cost": 0.05});
    let server = reporting(json!({"cost": 0, "is_byok": true, "cost_details": details}));
    let (ran, requests) =
        run(&repo_with_cases(&["a", "b", "c"]), server, "--max-total-cost-usd 0.1");
    assert!(ran.code == 1 && requests == 2 && ran.err.contains("$0.1000"), "{ran:?}");
}

#[test]
fn a_refused_key_stops_the_batch_and_resuming_retries_only_what_failed() {
    let repo = repo_with_cases(&["a", "b", "c"]);
    let (ran, requests) =
        run(&repo, Server::start([nothing_found(), found(), refuse(401, "expired")]), "");
    assert!(ran.code == 1 && requests == 3 && ran.err.contains("2 cases to go"), "{ran:?}");

    let (ran, requests) =
        run(&repo, Server::start([judged("confirmed"), nothing_found()]), "--resume");
    assert_eq!((ran.code, requests), (0, 2), "{ran:?}");
    let replay = repo.json("replay out");
    assert_eq!(replay["reviews"][1]["published"], json!(["GASTON-CANDIDATE-1"]));
    assert_eq!(replay["skipped"], json!([]));
    assert_eq!(repo.recording("out/b.jsonl.zst").abandoned.len(), 1);
}

#[test]
fn a_case_that_the_model_failed_is_retried_and_what_it_cost_still_counts() {
    let repo = repo_with_cases(&["a", "b"]);
    let garbled = || reply(json!({"content": "not JSON"}));
    let (ran, _) =
        run(&repo, Server::start([garbled(), garbled(), garbled(), nothing_found()]), "");
    assert!(ran.code == 1 && ran.out.contains("unusable answer three times"), "{ran:?}");
    assert_eq!(run(&repo, only_tokens(), "--resume --max-total-cost-usd 0.04").1, 0);
    let (ran, requests) = run(&repo, Server::start([nothing_found()]), "--resume");
    assert_eq!((ran.code, requests), (0, 1), "{ran:?}");
    let recorded = repo.recording("out/a.jsonl.zst");
    assert_eq!((recorded.attempts.len(), recorded.abandoned.len()), (1, 3));
}

#[test]
fn usage_that_one_reply_lacks_is_unknown_and_no_budget_is_fitted_to_the_rest() {
    let repo = Repo::new();
    let silent = json!({"choices": [{"message": {"content": "not JSON"}}]}).to_string();
    repo.review(
        &Server::start([ServerAction::Send(200, String::new(), silent), nothing_found()]),
        "",
    );
    let phase = &repo.json("replay .private")["transcripts"][0];
    assert_eq!(json!([phase["output_tokens"], phase["cost_usd"]]), json!([null, null]));
    let budgets = &repo.json("calibrate .private")["budgets"];
    assert_eq!(budgets["reviews"]["output_tokens"], Value::Null);
    assert_eq!(budgets["tightest"]["settings"], json!({"budget.max_model_requests": 2}));
}

#[test]
fn a_reply_that_was_broken_off_has_a_cost_too() {
    let choice = json!({"finish_reason": "content_filter", "message": {"content": "{"}});
    let body = json!({"choices": [choice], "usage": {"prompt_tokens": 900}}).to_string();
    let server = Server::answering(move |_| {
        ServerAction::Send(200, "retry-after: 0\r\n".into(), body.clone())
    });
    let (ran, requests) = run(&repo_with_cases(&["a", "b"]), server, "");
    assert!(requests == 3 && ran.err.contains("reports no cost"), "{ran:?}");
}

#[test]
fn prices_that_come_with_a_resumed_run_hold_it_to_its_own_limit() {
    let repo = Repo::new();
    repo.review(&Server::start([refuse(401, "expired")]), "--record run.jsonl");
    let usage = json!({"prompt_tokens": 50_000, "completion_tokens": 1});
    let body = json!({"choices": [{"message": {"content": "not JSON"}}], "usage": usage});
    let server =
        Server::answering(move |_| ServerAction::Send(200, String::new(), body.to_string()));
    let ran = repo.review(&server, &format!("--record run.jsonl --resume {PRICES}"));
    assert!(ran.out.contains("budget.max_cost_usd") && server.seen().len() == 1, "{ran:?}");
    assert_eq!(repo.json("replay run.jsonl")["transcripts"][0]["outcome"], "budget_exhausted");
}
