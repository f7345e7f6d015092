//! What a model would see of a request, without what differs between two runs of the same review.

use std::{borrow::Cow, collections::HashMap, sync::LazyLock};

use regex::Regex;
use retrial_corpus::capture::RunFolders;
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128, xxh3_128_with_seed};

use super::volatile::Volatile;

/// Members of a body that no model sees.
const UNSEEN: [&str; 7] = [
    "client_metadata",
    "metadata",
    "prompt_cache_key",
    "safety_identifier",
    "session_id",
    "store",
    "user",
];
const CALL_IDS: [&str; 3] = ["call_id", "tool_call_id", "tool_use_id"];

pub(super) type RequestKey = u128;

/// Requests that share this also share [`Matcher::key`].
pub(super) fn verbatim_key(method: &str, path: &str, body: &[u8]) -> RequestKey {
    xxh3_128_with_seed(body, xxh3_64(format!("{method} {}", endpoint(path)).as_bytes()))
}

/// Takes out of requests what is volatile.
pub struct Matcher(Volatile);

impl Matcher {
    /// `recorded_at` is in seconds since 1970.
    pub fn new<'a>(
        runs: impl IntoIterator<Item = &'a RunFolders>,
        recorded_at: Option<i64>,
        ignored: Vec<Regex>,
    ) -> Self {
        Self(Volatile::new(&Vec::from_iter(runs), recorded_at, ignored))
    }

    pub(super) fn key(&self, method: &str, path: &str, body: &str) -> RequestKey {
        xxh3_128(self.seen(method, path, body).to_string().as_bytes())
    }

    /// The request as lines, for a diff.
    pub(super) fn lines(&self, method: &str, path: &str, body: &str) -> String {
        let mut lines = String::new();
        write_lines(&self.seen(method, path, body), "", &mut lines);
        lines
    }

    fn seen(&self, method: &str, path: &str, body: &str) -> Value {
        let mut body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        if let Value::Object(members) = &mut body {
            members.retain(|name, _| !UNSEEN.contains(&name.as_str()));
            let mut numbers = HashMap::new();
            for list in ["messages", "input"] {
                let items = members.get_mut(list).and_then(Value::as_array_mut);
                items.into_iter().flatten().for_each(|item| number_ids(item, &mut numbers));
            }
        }
        self.mask_texts(&mut body);
        serde_json::json!({"": format!("{method} {}", endpoint(path)), "body": body})
    }

    fn mask_texts(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.0.masked(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_texts(item)),
            Value::Object(members) => members.values_mut().for_each(|it| self.mask_texts(it)),
            _ => {}
        }
    }
}

/// The path after its last version, since the base URL may hold that or not.
fn endpoint(path: &str) -> &str {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^.*/v\d+[a-z\d]*/").expect("the pattern is valid"));
    let path = path.split('?').next().unwrap_or(path);
    &path[VERSION.find(path).map_or(0, |found| found.end() - 1)..]
}

/// Drops the id of an item, and numbers those of tool calls, which still pair a call with its result.
fn number_ids(item: &mut Value, numbers: &mut HashMap<String, usize>) {
    let Value::Object(members) = item else { return };
    let is_call =
        members.contains_key("function") || members.get("type").is_some_and(|it| it == "tool_use");
    let is_reference = members.get("type").is_some_and(|it| it == "item_reference");
    if !is_call && !is_reference {
        members.remove("id");
    }
    for (name, value) in members {
        if CALL_IDS.contains(&name.as_str()) || is_call && name == "id" {
            let next = numbers.len();
            *value = (*numbers.entry(value.to_string()).or_insert(next)).into();
        } else if let ("content" | "tool_calls", Value::Array(parts)) = (name.as_str(), value) {
            parts.iter_mut().for_each(|part| number_ids(part, numbers));
        }
    }
}

fn write_lines(value: &Value, place: &str, lines: &mut String) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                let place = format!("{place}.{name}");
                write_lines(
                    member,
                    place.trim_start_matches('.').trim_start_matches("body."),
                    lines,
                );
            }
        }
        Value::Array(items) => {
            (0..)
                .zip(items)
                .for_each(|(at, item)| write_lines(item, &format!("{place}[{at}]"), lines));
        }
        Value::String(text) if text.contains('\n') => {
            lines.extend([place, ":\n"]);
            text.split('\n').for_each(|line| lines.extend(["  ", line, "\n"]));
        }
        Value::String(text) if place.is_empty() => lines.extend([text, "\n"]),
        other => lines.extend([place, ": ", &other.to_string(), "\n"]),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn matches(bodies: [Value; 2]) -> bool {
        let run =
            |home: &str| RunFolders { working: format!("{home}/shop"), others: vec![home.into()] };
        let matcher = Matcher::new(&[run("/home/a"), run("/srv/b")], None, Vec::new());
        let [first, second] =
            bodies.map(|body| matcher.key("POST", "/responses", &body.to_string()));
        first == second
    }

    fn prompts_match(prompts: [&str; 2]) -> bool {
        matches(prompts.map(|prompt| json!({"input": [{"content": prompt}]})))
    }

    #[test]
    fn what_differs_between_two_runs_is_ignored() {
        for prompts in [
            ["Today's Date: 2026-01-02", "Today's Date: 2027-11-30"],
            ["Today is Monday, January 4, 2027.", "Today is Friday, May 7, 2027."],
            ["Current time: 2027-01-04T10:00:01+09:00", "Current time: 2027-01-05 11:00 UTC"],
            ["<current_date>2026-01-02</current_date>", "<current_date>2026-01-03</current_date>"],
            ["<timezone>Etc/UTC</timezone>", "<timezone>America/Argentina/Salta</timezone>"],
            [
                "- **Current date:** Mon Jan  4 17:00:01 UTC 2027",
                "- **Current date:** Tue Jan  5 02:00:09 JST 2027",
            ],
            ["Today: 2027-01-04 (time zone: UTC)", "Today: 2027-01-05 (time zone: Asia/Tokyo)"],
            ["Time zone: UTC", "Time zone: +09:00"],
            ["Original token count: 49", "Original token count: 54"],
            ["Chunk ID: a1\nWall time: 0.1 seconds", "Chunk ID: 9f\nWall time: 2.50 seconds"],
            [
                "<cwd>/home/a/shop</cwd>\n- /home/a/.codex",
                "<cwd>/srv/b/shop</cwd>\n- /srv/b/.codex",
            ],
        ] {
            assert!(prompts_match(prompts), "{prompts:?}");
        }
        let with_ids = |id: &str| {
            let call = json!({"type": "function_call", "id": id, "call_id": id});
            json!({"prompt_cache_key": id, "input": [call, {"call_id": id, "output": "x"}]})
        };
        assert!(matches(["a", "b"].map(with_ids)));
    }

    #[test]
    fn a_change_to_the_code_is_never_ignored() {
        for prompts in [
            ["+# Today: 2026-01-02", "+# Today: 2026-01-03"],
            ["12 +# Today: 2026-01-02", "12 +# Today: 2026-01-03"],
            [r"a\n+Today: 2026-01-02", r"a\n+Today: 2026-01-03"],
            ["def f(timezone: tzinfo):", "def f(timezone: int):"],
            ["timezone: UTC", "timezone: Asia/Tokyo"],
            ["Date: 2024-01-01", "Date: 2099-01-01"],
            ["See that the timezone is ignored.", "See that the timezone is validated."],
            ["p = /home/a/x", "p = /home/a/shop/x"],
            ["+timezone: UTC", "+timezone: Asia/Tokyo"],
            ["expires = \"2026-01-02\"", "expires = \"2026-01-03\""],
            [
                "+id = 6f1c0e9a-1b2c-4d3e-8f40-000000000001",
                "+id = 6f1c0e9a-1b2c-4d3e-8f40-000000000002",
            ],
            ["open(/home/a/shop/a)", "open(/home/a/shop/b)"],
            ["/home/ab", "/srv/bb"],
        ] {
            assert!(!prompts_match(prompts), "{prompts:?}");
        }
        let argument =
            |id| json!({"messages": [{"content": [{"type": "tool_use", "input": {"id": id}}]}]});
        assert!(!matches([1, 2].map(argument)));
        assert!(!matches(["a", "b"].map(|model| json!({"model": model}))));
    }
}
