//! No reader panics, whatever has happened to a file.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{fs, sync::LazyLock};

use proptest::{prelude::*, sample::Index};
use reading::*;
use retrial_corpus::{Detail, Inputs, ReadOptions};

const LOG: &str = "OpenAI Codex v0.1\nuser\ngo\nexec\nls succeeded in 1ms:\ncodex\nÉtat.\n\n\
    Full review comments:\n\n- [P1] É — a.rs:1-2\n  Body.\n- **[P2] B** — b.rs:3\ntokens used\n5\n";
const ROLLOUT: &str = r#"{"type":"event_msg","payload":{"type":"entered_review_mode"}}
{"type":"event_msg","payload":{"type":"exited_review_mode","review_output":{"findings":[{"priority":1}]}}}"#;

/// A file of each format, by name.
static SAMPLES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let sources = fixture("packs/sources").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = sources
        .chain(["packs/v1.pack", "packs/v1.jsonl", "tables/label-sheet-v1.csv"].map(fixture));
    let mut samples: Vec<_> = paths
        .map(|path| (path.file_name().unwrap().display().to_string(), fs::read(path).unwrap()))
        .collect();
    samples.extend([
        ("log-r1.txt".into(), LOG.into()),
        ("log-r1.txt.zst".into(), zstd::encode_all(LOG.as_bytes(), 1).unwrap()),
        ("log-r2.txt".into(), utf16(LOG)),
        ("rollout.jsonl".into(), ROLLOUT.into()),
    ]);
    samples.sort();
    samples
});

/// Replaces up to this many bytes at a place.
fn edit() -> impl Strategy<Value = (Index, usize, Vec<u8>)> {
    let pieces = [
        "",
        "\"",
        "\n",
        "\r",
        ",",
        "[",
        "]",
        "{",
        "}",
        "é",
        "—",
        "\\ud83d",
        "-1",
        "1e999",
        "null",
        "99999999999999999999",
        "4294967295",
        "```",
        "[P",
        "\ncodex\n",
        "\nReview comment:\n",
    ];
    let piece = prop::sample::select(pieces.to_vec()).prop_map(Vec::from);
    let length = prop_oneof![4 => 0..3usize, 2 => 0..40usize, 1 => Just(usize::MAX)];
    (any::<Index>(), length, prop_oneof![3 => piece, 1 => prop::collection::vec(any::<u8>(), 1..4)])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_file_is_read_or_named(sample: Index, edits in prop::collection::vec(edit(), 1..4), prose: bool) {
        let (name, mut bytes) = sample.get(&SAMPLES).clone();
        for (place, length, piece) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start.saturating_add(length)), piece);
        }
        if let Ok(inputs) = Inputs::from_memory([(name, bytes)]) {
            let detail = if prose { Detail::Prose } else { Detail::Outcomes };
            let (_, inventory) = read_with(&inputs, &ReadOptions { detail, ..Default::default() });
            inputs.manifests().for_each(drop);
            prop_assert!(inventory.sources.len() + inventory.ignored.len() + inventory.errors.len() > 0);
        }
    }

    #[test]
    fn every_file_of_any_name_is_accounted_for(
        names in prop::collection::btree_set("(é|a|pr|r|round|notes|1|2|10|[-_./ ]){1,6}", 1..6),
    ) {
        let contents = ["- [P1] A — a.rs:1\n", "No issues.", ""].into_iter().cycle();
        let files = names.iter().zip(contents).map(|(name, text)| (format!("in/{name}x.md"), text.into()));
        let (_, inventory) = read_with(&Inputs::from_memory(files).unwrap(), &ReadOptions::default());
        let read: usize = inventory.sources.iter().map(|source| source.files.len().max(1)).sum();
        prop_assert_eq!(read + inventory.ignored.len(), names.len());
    }
}
