//! The results that Gaston gives.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use retrial_harness::evidence::ToolStatus;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::project::{Project, content};

/// These have Gaston's matches, but we call them `truncated` where it says `complete`.
const INCOMPLETE: [(&str, &str); 4] = [
    ("search-limit-1", "There are more matches"),
    ("search-limit-2", "There are more matches"),
    ("patch-shares-limit", "There are more matches"),
    ("search-unsafe-paths", "Skipped files may hold more matches"),
];

#[derive(Deserialize)]
struct Vector {
    name: String,
    input: Input,
    expected: Value,
}

#[derive(Deserialize)]
struct Input {
    files: HashMap<String, String>,
    package: String,
    query: String,
    limit: usize,
    archive_base64: String,
    registry_integrity: String,
}

fn project(input: &Input) -> Project {
    let mut project = Project::new();
    for (path, text) in &input.files {
        project.write(path, text.replace("https://pypi.invalid", &project.url("/pypi")));
    }
    let archive = BASE64_STANDARD.decode(&input.archive_base64).unwrap();
    let record = json!({"dist": {"integrity": input.registry_integrity}}).to_string();
    for name in ["w", "a", "w-core", "wcore", "w.get", "w-get", "py-widget", "Py_Widget", "@acme/w"]
    {
        for version in ["1.2.0", "2.0.0", "2.0.0-rc.1"] {
            let file = format!("{}-{version}", name.trim_start_matches("@acme/"));
            project.mock.serve(&format!("/pypi/{file}.tar.gz"), &archive);
            project.mock.serve(&format!("/npm/{name}/-/{file}.tgz"), &archive);
            project.mock.serve(&format!("/npm/{name}/{version}"), record.as_bytes());
        }
    }
    project
}

#[test]
fn searches_give_what_the_vectors_say() {
    let lines = zstd::decode_all(&include_bytes!("../vectors/dependency-source.jsonl.zst")[..]);
    let lines = lines.unwrap();
    let vectors = serde_json::Deserializer::from_slice(&lines).into_iter::<Vector>();
    let vectors: Vec<_> = vectors.map(Result::unwrap).collect();
    assert_eq!(vectors.len(), 64);
    for Vector { name, input, expected } in vectors {
        let result = project(&input).search(&input.package, &input.query, input.limit);
        if expected["error"] == true {
            assert_eq!(result.status, ToolStatus::PermanentError, "{name}");
            assert!(
                !result.content.contains("registry does not have"),
                "{name}: a gap in the mock"
            );
            continue;
        }
        match INCOMPLETE.iter().find(|(incomplete, _)| *incomplete == name) {
            Some((_, reason)) => {
                assert_eq!(result.status, ToolStatus::Truncated, "{name}");
                assert!(result.suggested_action.as_ref().unwrap().contains(reason), "{name}");
            }
            None => assert_eq!(result.status, ToolStatus::Ok, "{name}: {}", result.content),
        }
        let mut content = content(&result);
        for key in ["requestedPackage", "artifactUrl", "query", "complete"] {
            assert!(content.as_object_mut().unwrap().remove(key).is_some(), "{name}: {key}");
        }
        assert_eq!(content, expected, "{name}");
    }
}
