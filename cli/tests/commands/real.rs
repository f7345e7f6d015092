//! Other people's files, which are not in this repository.

use rand::{SeedableRng, seq::SliceRandom};
use serde_json::{Value, json};

use crate::support::Folder;

fn real(name: &str) -> String {
    format!("{}/../../shared/real/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
#[ignore = "reads ../shared"]
fn loops_with_priorities_give_no_advice_but_name_a_window_of_4() {
    let report = Folder::new().json(&format!("calibrate {}", real("loops/review_rounds.json")))["convergence"].clone();
    let now = &report["current"];
    let wrong = &report["false_convergence"];
    assert_eq!(
        json!([now["converged"], now["escalated"], now["open"], now["rounds"], report["at_risk"]]),
        json!([57, 2, 2, 84, 17])
    );
    let cut = &report["gave_up_too_soon"];
    assert_eq!(
        json!([
            report["recommended"],
            cut["stall_window"],
            cut["max_rounds"],
            cut["effect"]["rounds"]
        ]),
        json!([null, 4, 16, 88])
    );
    let next = &report["confirming_round"];
    assert_eq!(
        json!([
            next["found_serious"]["count"],
            next["found_serious"]["of"],
            next["serious_findings"]
        ]),
        json!([7, 52, 11])
    );
    assert_eq!(json!([wrong["count"], wrong["of"]]), json!([9, 51]));
    assert_eq!(
        report["weights"]["too_rare"],
        json!([{"priority": "P0", "findings": 1, "loops": 1}])
    );
}

#[test]
#[ignore = "reads ../shared"]
fn verdicts_alone_settle_nothing() {
    let command = format!("calibrate {}", real("boatstack/review_rounds.json"));
    assert_eq!(Folder::new().json(&command)["convergence"]["recommended"], Value::Null);
    let text = Folder::new().ok(&format!("{command} --details"));
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        [
            "cannot settle a stall window",
            "cannot settle weights",
            "the longest has 14 rounds",
            "\"priorities\""
        ]
        .iter()
        .all(|said| text.contains(said))
    );
}

#[test]
#[ignore = "reads ../shared"]
fn real_confidences_get_a_threshold_and_shuffled_labels_get_no_stricter_one() {
    let folder = Folder::new();
    let path = real("confidence/martian-judge-agreement.csv");
    assert_eq!(folder.json(&format!("calibrate {path}"))["confidence"]["recommended"], 0.85);
    let rows: Vec<_> =
        csv::Reader::from_path(path).unwrap().records().map(Result::unwrap).collect();
    let mut labels: Vec<_> = rows.iter().map(|row| &row[3]).collect();
    for seed in 0..20 {
        labels.shuffle(&mut rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        let lines: String = rows
            .iter()
            .zip(&labels)
            .map(|(row, label)| format!("{},{},{},{label}\n", &row[0], &row[1], &row[2]))
            .collect();
        let report = folder
            .write("shuffled.csv", format!("case,finding,confidence,label\n{lines}"))
            .json("calibrate shuffled.csv");
        assert!(report["confidence"]["recommended"].as_f64() <= Some(0.8), "{seed}");
    }
}

#[test]
#[ignore = "reads ../shared"]
fn the_benchmark_table_is_the_published_one() {
    let folder = Folder::new();
    let path = real("martian/evaluations.json");
    let report = folder.json(&format!("calibrate {path}"));
    let rows = report["tools"].as_array().unwrap().iter().map(|t| {
        let [precision, recall, f1] =
            ["precision", "recall", "f1"].map(|key| t[key]["rate"].as_f64().unwrap() * 100.0);
        format!(
            "{},{},{},{},{},{precision:.1},{recall:.1},{f1:.1}",
            t["tool"].as_str().unwrap(),
            t["prs"],
            t["tp"],
            t["fp"],
            t["fn"]
        )
    });
    let expected = std::fs::read_to_string(real("martian/expected-per-tool.csv")).unwrap();
    assert_eq!(rows.collect::<Vec<_>>(), expected.lines().skip(1).collect::<Vec<_>>());
    assert_eq!(report["confidence"]["n"], 0);
    let recall = &folder.json(&format!("diff {path} --tools graphite,augment"))["comparisons"][0];
    assert_eq!(
        json!([recall["before"], recall["after"], recall["significant"]]),
        json!([12.0 / 137.0, 86.0 / 137.0, true])
    );
}

/// The scorecard of the rows that a recipe in the manual makes of the files in `source`.
fn reviewers_by_recipe(source: &str, file: &str) -> Value {
    let manual = include_str!("../../../docs/findings.md");
    let blocks = manual.split("```sh\n").filter_map(|rest| rest.split("```").next());
    let recipe = blocks.skip(1).find(|recipe| recipe.contains(file)).unwrap();
    let (command, output) = recipe.trim().rsplit_once(" > ").unwrap();
    let mut shell = std::process::Command::new("sh");
    let rows = shell.args(["-c", command]).current_dir(real(source)).output().unwrap();
    assert!(rows.status.success(), "{rows:?}");
    let folder = Folder::new();
    folder.write(output, String::from_utf8(rows.stdout).unwrap());
    folder.json(&format!("calibrate {output}"))["reviewers"].clone()
}

fn label_counts(reviewers: &Value) -> Value {
    let counts = |it: &Value| json!([it["true"], it["false"], it["unlabelled"]]);
    let reviewers = reviewers.as_array().unwrap().iter();
    reviewers.map(|it| (it["reviewer"].as_str().unwrap(), counts(it))).collect()
}

#[test]
#[ignore = "reads ../shared"]
fn the_recipes_give_each_benchmark_its_own_counts() {
    assert_eq!(
        label_counts(&reviewers_by_recipe("aacr-bench", "positive_samples.json")),
        json!({
            "Claude-Code/Claude-4.5-Sonnet": [106, 49, 0], "Deepseek-V3.2": [52, 21, 0], "GLM-4.7": [107, 21, 0],
            "GPT-5.2": [193, 97, 0], "Gemini-3-Pro": [42, 8, 0], "Qwen-Coder-480B": [86, 50, 0],
        })
    );
    assert_eq!(
        label_counts(&reviewers_by_recipe("pr-review-bench", "findings_anonymized.csv")),
        json!({"coderabbitai": [119, 3, 2], "cursor": [43, 2, 0], "greptile": [61, 0, 1], "seer": [68, 4, 0]})
    );
    let runs = reviewers_by_recipe("code-review-bench", "repeated-runs.json");
    assert_eq!(label_counts(&runs), json!({"codex-sol-high-writable": [26, 3, 13]}));
    assert_eq!(
        json!([runs[0]["pull_requests"], runs[0]["per_pull_request"]]),
        json!([12, 42.0 / 36.0])
    );
}

/// The trace of one file, as `[requests, tool calls, input, output, cost in hundredths of a cent]`.
fn spent(file: &str) -> Value {
    let replay = Folder::new().json(&format!("replay {}", real(file)));
    let trace = &replay["traces"][0];
    let cost = trace["cost_usd"].as_f64().map(|cost| (cost * 1e4).round() as u64);
    json!([
        trace["model_requests"],
        trace["tool_calls"],
        trace["input_tokens"],
        trace["output_tokens"],
        cost
    ])
}

#[test]
#[ignore = "reads ../shared"]
fn transcripts_and_cassettes_give_what_their_sources_state() {
    for (file, expected) in [
        ("lastlight/discourse-1.jsonl", json!([26, 30, 52 + 627_103 + 59_069, 11_001, 3832])),
        ("lastlight/discourse-5.jsonl", json!([19, 25, 38 + 425_779 + 24_023, 6350, 2088])),
        (
            "provider-apis/cassettes/multiple_parallel_tool_calls.yaml",
            json!([2, 4, 1194, 279, null]),
        ),
        (
            "provider-apis/cassettes/anthropic_native_tool_search_streaming.yaml",
            json!([2, 1, 2598, 234, null]),
        ),
        ("provider-apis/cassettes/openai_responses_stream.yaml", json!([2, 1, 533, 25, null])),
        ("pydantic-ai/cassettes/openrouter_google_nested_schema.yaml", json!([2, 2, 806, 124, 6])),
        (
            "ruby-llm/cassettes/mistral_hybrid_reasoning_replays_thinking_chunks_across_turns.yaml",
            json!([2, 0, 144, 124, null]),
        ),
    ] {
        assert_eq!(spent(file), expected, "{file}");
    }
    // Their last answers only sum up findings that are in a file, so they are no reviews.
    assert_eq!(Folder::new().json(&format!("replay {}", real("lastlight")))["tables"], Value::Null);
}
