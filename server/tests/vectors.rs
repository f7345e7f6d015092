//! Gaston's vectors for the webhook and for commands.

use axum::http::{HeaderMap, HeaderName, StatusCode};
use retrial_harness::command::asks_for_review;
use retrial_server::webhook::{Trigger, Webhook};
use serde_json::{Value, json};

fn vectors(name: &str) -> Vec<Value> {
    let path = format!("{}/tests/vectors/{name}.jsonl.zst", env!("CARGO_MANIFEST_DIR"));
    let lines =
        zstd::decode_all(std::fs::File::open(path).expect("it exists")).expect("it is zstd");
    let vectors: Result<Vec<_>, _> =
        serde_json::Deserializer::from_slice(&lines).into_iter().collect();
    vectors.ok().filter(|all| !all.is_empty()).expect("each line is a vector")
}

fn text(value: &Value) -> &str {
    value.as_str().expect("it is a text")
}

#[test]
fn commands() {
    for vector in vectors("review-command") {
        let input = &vector["input"];
        let mut mentions = retrial_live::github::mentions(Some(text(&input["slug"])));
        mentions.push(format!("@{}", text(&input["name"])));
        let is_command = asks_for_review(text(&input["body"]), &mentions);
        assert_eq!(is_command, vector["expected"]["command"], "{}", vector["name"]);
    }
}

#[test]
fn deliveries() {
    // The router answers other methods, which the service's own tests show.
    for vector in vectors("webhook").into_iter().filter(|it| it["input"]["method"] == "POST") {
        let input = &vector["input"];
        let headers = input["headers"].as_object().unwrap().iter();
        let headers: HeaderMap = headers
            .map(|(name, value)| {
                (name.parse::<HeaderName>().unwrap(), text(value).parse().unwrap())
            })
            .collect();
        let mut body = text(&input["body"]).as_bytes().to_vec();
        body.resize(input["pad_to"].as_u64().map_or(body.len(), |size| size as usize), b' ');
        let mentions = ["@gaston".into()];
        let webhook =
            Webhook { secret: text(&input["secret"]), app_id: 1, mentions: Some(&mentions) };

        let (status, job) = match webhook.read(&headers, Some(&body)) {
            // Gaston ignores a closing. Here it stops the review that is running, and starts none.
            Ok(request) if vector["name"] == "action-closed" => {
                assert!(matches!(request.trigger, Trigger::Changed));
                (StatusCode::ACCEPTED, None)
            }
            Ok(request) => (StatusCode::ACCEPTED, Some(request)),
            Err(no_job) => (no_job.status(), None),
        };
        let answer = json!({"status": status.as_u16(), "job": job});
        assert_eq!(answer, vector["expected"], "{}", vector["name"]);
    }
}
