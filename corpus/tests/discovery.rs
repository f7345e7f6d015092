//! Folders, compression, unknown files and duplicates.

#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod reading;

use std::{io::Read, path::Path};

use reading::*;
use retrial_corpus::{Case, Inputs};

fn rounds(name: &str, p1: u32) -> String {
    format!(r#"{{"pull_requests":[{{"pr":"{name}","rounds":[{{"priorities":[0,{p1},0,0]}}]}}]}}"#)
}

fn ids(cases: &[Case]) -> Vec<&str> {
    cases.iter().map(|case| case.id.as_str()).collect()
}

fn names(paths: &[String]) -> Vec<&str> {
    paths.iter().map(|path| Path::new(path).file_name().unwrap().to_str().unwrap()).collect()
}

fn refusal(content: impl AsRef<[u8]>) -> String {
    let files = folder(&[("f", content)]);
    let error = match Inputs::open(&[files.path().join("f")], &[]) {
        Ok(inputs) => read_with(&inputs, &Default::default()).1.errors.remove(0),
        Err(error) => error,
    };
    format!("{}: {}", error.place.unwrap_or_default(), error.message)
}

#[test]
fn a_folder_is_read_in_natural_order_and_a_damaged_file_hides_no_other() {
    let compressed = zstd::encode_all(&utf16(&rounds("b", 1))[..], 1).unwrap();
    let files = folder(&[
        ("run10.json", rounds("c", 1).into_bytes()),
        ("run2.json.zst", compressed.clone()),
        ("run1.json", rounds("a", 1).into()),
        ("run3.json.zst", compressed[..30].into()),
        ("run4.json", rounds("d", 1)[..30].into()),
        (".git/objects/run.json", rounds("e", 1).into()),
        ("logo.png", vec![0x89, 0, 0]),
        ("settings.json", "{\n\"a\": 1,,".into()),
    ]);
    let (cases, inventory) = read_paths(&[files.path().into()]);
    assert_eq!(ids(&cases), ["a", "b", "c"]);
    assert_eq!(names(&inventory.ignored), [".git", "logo.png", "settings.json"]);
    let damaged: Vec<_> = inventory.errors.into_iter().map(|error| error.file).collect();
    assert_eq!(names(&damaged), ["run3.json.zst", "run4.json"]);
    assert!(inventory.notes[0].message.to_string().starts_with("line 2, column 8: not valid JSON"));
}

#[test]
fn only_a_recording_may_end_within_a_frame() {
    let opens_when_cut = |first_line: &str| {
        let frame = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
        let files = folder(&[("f.zst", [frame(first_line), frame("{}\n")[..7].into()].concat())]);
        Inputs::open(&[files.path().join("f.zst")], &[]).is_ok()
    };
    assert!(opens_when_cut("{\"retrial_recording\":1}\n"));
    assert!(!opens_when_cut("{\"retrial_cases\":1}\n"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_once() {
    let files = folder(&[("runs/run.json", rounds("a", 1))]);
    for (target, link) in [("..", "runs/up"), ("runs", "latest"), ("gone", "broken")] {
        std::os::unix::fs::symlink(target, files.path().join(link)).unwrap();
    }
    let (cases, inventory) = read_paths(&[files.path().into()]);
    assert_eq!(ids(&cases), ["a"]);
    assert!(cases[0].origin.path.ends_with("runs/run.json"));
    assert!(inventory.errors[0].file.ends_with("broken"));
}

#[test]
fn a_named_file_of_no_use_is_explained() {
    for (content, expected) in [
        ("", ": the file is empty"),
        ("hello", ": not a known kind of file"),
        ("{\"a\": [1,\n 2 3]}", "line 2, column 4: not valid JSON"),
        ("PK\x03\x04", ": this is a workbook"),
        ("pr,finding,confidence,label\n", ": a table of findings has the columns"),
    ] {
        assert!(refusal(content).starts_with(expected), "{}", refusal(content));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless_row = b"case,finding,confidence\n\"".chain(std::io::repeat(b'a').take(17 << 20));
    assert!(refusal(zstd::encode_all(endless_row, 1).unwrap()).contains("limit of 16 MiB"));
    // A zstd frame that declares a terabyte.
    let bomb = [&[0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0][..], &(1_u64 << 40).to_le_bytes()].concat();
    assert!(refusal(bomb).contains("limit of 256 MiB"));
    assert!(refusal("[".repeat(100_000)).contains("the JSON ends early"));
}

#[test]
fn a_refusal_names_the_limit_that_caused_it() {
    let late_key = format!(r#"{{"note": "{}", "pull_requests": []}}"#, "a".repeat(300 << 10));
    assert!(refusal(late_key).contains("limit of the first 256 KiB"));
    let late_header = "A title\n".repeat(30) + "case,finding,confidence\na,b,1\n";
    assert!(refusal(late_header).contains("line 31 is the header of a table, but the limit is 20"));

    let padding = "Some output of a command.\n".repeat(100);
    for start in ["Review comment:\n- [P1] Leak — a.rs:1\n", "OpenAI Codex v0.1\n", "Hello.\n"] {
        let files = folder(&[("r1.log", start.to_owned() + &padding)]);
        let path = files.path().join("r1.log");
        // The rest is a hole, which takes no room on disk.
        std::fs::File::options().write(true).open(&path).unwrap().set_len(257 << 20).unwrap();
        let error = match Inputs::open(&[path], &[]) {
            Ok(inputs) => read_with(&inputs, &Default::default()).1.errors.remove(0),
            Err(error) => error,
        };
        assert!(error.message.contains("larger than the limit of 256 MiB"), "{error}");
    }
}

#[test]
fn the_draft_of_a_killed_write_is_not_read() {
    let files = folder(&[
        ("run.json", &*rounds("a", 1)),
        (".retrial-draft-Ab3dE9", &rounds("cut", 1)[..30]),
        (".tmpAb3dE9", &rounds("whole", 1)),
        (".tmp.json", &rounds("hidden", 1)),
    ]);
    // A write that is under way looks the same as one that was killed.
    let read_meanwhile = |out: &mut dyn std::io::Write| {
        out.write_all(rounds("unfinished", 1).as_bytes())?;
        out.flush()?;
        let (cases, inventory) = read_paths(&[files.path().into()]);
        assert_eq!(ids(&cases), ["hidden", "a"]);
        assert_eq!((inventory.errors.len(), inventory.ignored.len()), (0, 3));
        Ok(())
    };
    retrial_corpus::atomic::write(&files.path().join("new.json"), read_meanwhile).unwrap();
}

#[test]
fn the_same_case_counts_once_and_a_different_one_is_kept() {
    let files = folder(&[
        ("1.json", rounds("x", 1)),
        ("2.json", rounds("x", 1)),
        ("3.json", rounds("x", 2)),
    ]);
    let (cases, inventory) = read_paths(&[files.path().into(), files.path().join("1.json")]);
    assert_eq!((ids(&cases), cases[1].name()), (vec!["x", "x~take2"], "x"));
    let [named_twice, same, different] = &inventory.notes[..] else { panic!() };
    assert!(named_twice.message.to_string().ends_with("is read once"));
    assert!(same.file.ends_with("2.json") && same.message.to_string().ends_with("counts once: x"));
    assert!(different.message.to_string().ends_with("renamed: x~take2"));
}

#[test]
fn cases_of_different_kinds_may_share_an_id() {
    let files =
        folder(&[("a.json", &*rounds("x", 1)), ("b.csv", "case,finding,confidence\nx,f,1")]);
    assert_eq!(ids(&read_paths(&[files.path().into()]).0), ["x", "x"]);
}
