//! The simulated terminal, against the vectors and against the real programs.

#[allow(dead_code)]
mod support;

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use retrial_harness::{
    agent::ToolCall,
    evidence::{Tool, ToolResult, ToolStatus, Tracker, TrackerOptions},
    review::{
        ChangeUnderReview,
        tools::{self, Commit, LARGEST_FILE, Repository, TreeEntry, terminal},
    },
};
use serde_json::json;
use support::{assert_json, read, vectors};

const SAMPLE_FILES: &[(&str, &str)] = &[
    (".env.py", "TODO = 'hidden'\n"),
    (".github/workflows/ci.yml", "name: CI\n# TODO: cache\n"),
    ("README.md", "# Sample\n\nTODO: write this.\nSee src/app.py (or a|b), {x} and $5 + 2*3.\n"),
    ("data/bom.txt", "\u{feff}first\nsecond\n"),
    ("data/crlf.txt", "one\r\ntwo\r\n"),
    ("data/empty.txt", ""),
    ("data/my file.txt", "größe matters\nGRÖSSE\nback\\slash\n"),
    ("data/numbers.txt", "10\n9\n-3\n2.5\n2.50\n-0\nabc\n  7\n007\n-12.5\n100\n\n9\n"),
    ("data/open.txt", "no newline\nat the end"),
    ("data/people.csv", "name,age,city\nbo,31,Oslo\nal,4,Rome\nCy,31,Bern\nplain\nal,4,Rome\n"),
    ("data/table.txt", "b  2\tx\na 10\ty\n c 2\tz\nB 1\tx\n"),
    ("data/words.txt", "a\na\nA\nb\nc\nc\nc\na\n"),
    ("logo.png", "PNG\0\0\0"),
    ("src-old/app.py", "def main():\n    pass  # TODO\n"),
    ("src/app.py", APP),
    ("src/app/views.py", "from app import main\n\ndef view(user):\n    return user.name\n"),
    ("src/lib.rs", "pub fn main() {\n    let user_id = 42; // todo\n}\n\nfn helper() {}\n"),
    ("src/web/Index.TS", "export const user = 1;\n"),
    ("src/web/api.ts", "export function getUser(id) {\n  return fetch(`/users/${id}`);\n}\n"),
    ("tests/test_app.py", "import app\n\ndef test_main():\n    assert app.main() == 0\n"),
];
const APP: &str = "\
import os
import sys

class User:
    def __init__(self, name):
        self.name = name

    def greet(self):
        return 'hello ' + self.name  # TODO: translate

def load_user(user_id):
    user = User(os.environ['USER'])
    return user

def main():
    print(load_user(42).greet())
    return 0
";

#[derive(Default)]
struct FakeRepository {
    entries: Vec<TreeEntry>,
    texts: BTreeMap<String, String>,
    files_scanned: usize,
}

impl FakeRepository {
    fn new(files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let texts: BTreeMap<String, String> =
            files.into_iter().map(|(path, text)| (path.into(), text.into())).collect();
        let entry = |(path, text): (&String, &String)| TreeEntry {
            path: path.clone(),
            kind: "file",
            size: text.len(),
        };
        Self { entries: texts.iter().map(entry).collect(), texts, files_scanned: 0 }
    }

    fn sample() -> Self {
        Self::new(SAMPLE_FILES.iter().copied()).with("link.py", "link")
    }

    fn with(mut self, path: &str, kind: &'static str) -> Self {
        self.entries.push(TreeEntry { path: path.into(), kind, size: 0 });
        self.entries.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }

    fn call(&mut self, call: &ToolCall) -> ToolResult {
        let Ok(result) = tools::run(call, &ChangeUnderReview::default(), self);
        result
    }

    fn result(&mut self, command: &str) -> ToolResult {
        self.call(&ToolCall::new(Tool::RepositoryTerminal, json!({"command": command})))
    }

    fn run(&mut self, command: &str) -> Ran {
        let ToolResult { status, content, .. } = self.result(command);
        assert_eq!(status, ToolStatus::Ok, "{command}: {content}");
        let (_, rest) = content.split_once("\nexit code: ").expect("there is an exit code");
        let (exit_code, rest) = rest.split_once("\nstdout:\n").expect("there is a stdout");
        let (stdout, stderr) = rest.split_once("\nstderr:\n").unwrap_or((rest, ""));
        let exit_code = exit_code.parse().expect("the exit code is a number");
        Ran { exit_code, stdout: stdout.into(), stderr: stderr.into() }
    }
}

struct Ran {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

impl Repository for FakeRepository {
    type Error = Infallible;

    fn file(&mut self, _: Commit, path: &str) -> Result<Option<String>, Infallible> {
        panic!("the terminal scans, and {path} was read alone")
    }

    fn tree(&mut self) -> Result<&[TreeEntry], Infallible> {
        Ok(&self.entries)
    }

    fn scan(
        &mut self,
        is_wanted: &dyn Fn(&str) -> bool,
        visit: &mut dyn FnMut(&str, &str) -> bool,
    ) -> Result<(), Infallible> {
        for (path, text) in &self.texts {
            if text.len() <= LARGEST_FILE && is_wanted(path) {
                self.files_scanned += 1;
                if !visit(path, if text.contains('\0') { "" } else { text }) {
                    break;
                }
            }
        }
        Ok(())
    }
}

#[test]
fn the_parser_matches_the_vectors() {
    for vector in vectors("terminal-command") {
        let texts = |words: &Vec<terminal::Word>| words.iter().map(|w| w.to_string()).collect_vec();
        let got = match terminal::parse(&read::<String>(&vector.input["command"])) {
            Ok(stages) => json!({"stages": stages.iter().map(texts).collect_vec()}),
            Err(_) => json!({"error": true}),
        };
        assert_json(got, &vector.expected, &vector.name);
    }
}

#[test]
fn no_result_can_be_cited_or_leaves_a_gap() {
    let mut repository = FakeRepository::sample();
    let mut tracker = Tracker::new(&TrackerOptions::default());
    let arguments = [
        r#"{"command": "cat README.md"}"#,
        r#"{"command": "cat missing"}"#,
        r#"{"command": "cat src/app.py{,,,,,,,,,}{,,,,,,,,,}"}"#,
        r#"{"command": "rm README.md"}"#,
        r#"{"command": "jq . a.json"}"#,
        r#"{"command": "ls", "path": "../outside"}"#,
        r#"{"command": 7}"#,
        "not JSON",
        "",
    ];
    for arguments in arguments {
        let result = repository.call(&ToolCall::repaired("repository_terminal", arguments, false));
        let evidence = result.evidence.as_ref().unwrap();
        assert!(evidence.advisory && evidence.complete == Some(false), "{arguments}");
        assert!(evidence.scope.as_ref().unwrap().starts_with("repository_terminal:"));
        assert!(result.content.lines().next().unwrap().contains("cannot be cited"));
        assert!(result.content.len() <= 12_000);
        tracker.record(Tool::RepositoryTerminal, &result);
    }
    let coverage = tracker.into_coverage();
    assert_eq!((coverage.ok_results, coverage.invalid_arguments), (3, 6));
    assert!(coverage.sufficient && coverage.unresolved_evidence.is_empty());
    assert!(coverage.completed_evidence_scopes.is_empty());
}

#[test]
fn the_scope_depends_on_the_trimmed_command() {
    let scope = |command| FakeRepository::sample().result(command).evidence.unwrap().scope;
    assert_eq!(scope("ls src"), scope(" ls src\n"));
    assert_ne!(scope("ls src"), scope("ls data"));
}

#[test]
fn a_refusal_says_why_and_what_works() {
    for (command, why) in [
        ("awk '{print $1}' README.md", "`awk` is not available"),
        ("git log", "`git` is not available"),
        ("ls 2>/dev/null", "no redirections"),
        ("sort -o out README.md", "`-o` is not available. This program takes: -n -r"),
        ("sed -i 1p README.md", "`-i` is not available"),
        ("sed -n '1e date' README.md", "the commands p, = and q"),
        ("sed -n 'w out' README.md", "the commands p, = and q"),
        ("sed 1p README.md", "only as `sed -n`"),
        ("uniq README.md out", "would write"),
        ("rg -rn user", "`-r` is not available"),
        ("rg --color=always user", "never or auto"),
        ("rg --hidden=yes user", "without a value"),
        ("rg -P 'a(?=b)'", "look-around"),
        ("rg '\\w{1000}{1000}'", "size limit"),
        ("sed -nE '/.{3000}/p' README.md", "wildcards and repeats"),
        ("rg -t nonsense user", "unrecognized file type"),
        ("grep '\\d' README.md", "`\\d` has no meaning"),
        ("grep '\\(a\\)\\1' README.md", "backreferences"),
        ("grep user", "nothing to read"),
        ("head -n", "`-n` needs a value"),
        ("find . -mtime 1", "`-mtime` is not available. This program takes: -name"),
        ("ls | cat README.md", "Only the first program"),
        ("ls {a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}", "alternatives in braces"),
    ] {
        let ToolResult { status, content, .. } = FakeRepository::sample().result(command);
        assert_eq!(status, ToolStatus::InvalidArguments, "{command}");
        assert!(content.contains(why) && content.contains("What works: rg, grep"), "{content}");
    }
}

#[test]
fn what_cannot_be_read_is_reported() {
    let large = "needle\n".repeat(LARGEST_FILE);
    let files = [("big.lock", large.as_str()), ("a.txt", "hay\n"), ("b.bin", "needle\0")];
    let mut repository = FakeRepository::new(files).with("link", "link").with("lib", "submodule");
    for (command, exit_code, problem) in [
        ("rg needle", 2, "(over 400000 bytes): big.lock"),
        ("grep -rs needle . | head", 0, "(over 400000 bytes): ./big.lock"),
        ("cat big.lock", 1, "(over 400000 bytes): big.lock"),
        ("rg needle b.bin", 1, "(binary): b.bin"),
        ("rg needle lib", 1, "(submodule): lib"),
        ("grep -R needle", 2, "(symbolic link): link"),
        ("cat link", 1, "Symbolic links are not followed"),
        ("cat lib/a.txt", 1, "submodule cannot be read"),
        ("cat ../a.txt", 1, "Only paths inside /workspace"),
        ("ls /workspace-2", 2, "Only paths inside /workspace"),
    ] {
        let ran = repository.run(command);
        assert_eq!((ran.exit_code, ran.stdout.as_str()), (exit_code, ""), "{command}");
        assert!(ran.stderr.contains(problem), "{command}: {}", ran.stderr);
    }
}

#[test]
fn a_search_stops_once_no_more_is_needed() {
    let files = (0..50_000).map(|number| (format!("{}/{number}.txt", number % 100), "needle\n"));
    let mut repository = FakeRepository::new(files);
    for (command, is_partial) in [
        ("rg needle | head -5", false),
        ("grep -r needle | grep -v 7 | cut -d: -f1 | uniq | sed -n 3,9p", false),
        ("rg -q needle", false),
        ("rg needle", true),
    ] {
        repository.files_scanned = 0;
        let ran = repository.run(command);
        assert!(repository.files_scanned < 1000, "{command}: {}", repository.files_scanned);
        assert_eq!(ran.stderr.contains("Stopped early"), is_partial, "{command}");
    }
    assert_eq!(repository.run("rg needle | wc -l").stdout, "50000\n");
}

#[test]
fn walks_are_bounded() {
    let files = (0..20_000).map(|number| (format!("src/{number}"), ""));
    let mut repository = FakeRepository::new(files);
    for (command, limit) in [
        (format!("find {}", "src ".repeat(100)), "paths visited"),
        (format!("rg --files {}{{,,,,}}", "./".repeat(900)), "bytes of paths"),
        ("ls src/*{,,,,,,}".into(), "arguments to a program"),
    ] {
        assert!(repository.result(&command).content.contains(limit), "{limit}");
    }
}

#[test]
fn a_count_that_meets_a_limit_is_called_partial() {
    let files = (0..50).map(|number| (format!("{number}.txt"), "x".repeat(399_999) + "\n"));
    let mut repository = FakeRepository::new(files);
    for (command, why) in [
        ("cat *.txt | wc -l", "wrote over 16000000 bytes"),
        ("grep -rE 'y.{1000}' | wc -l", "may read only 10000000 bytes"),
    ] {
        let stderr = repository.run(command).stderr;
        assert!(stderr.contains(why) && stderr.contains("The output is partial"), "{stderr}");
    }
}

#[test]
fn everyday_commands_give_the_expected_output() {
    for (command, stdout) in [
        ("rg --sort path -l 'def main'", "src/app.py\nsrc-old/app.py\n"),
        ("grep -rn \"os\\.\\|sys$\" /workspace/src -h | cut -c1-6", "2:impo\n12:   \n"),
        (
            "sed -n '/^def main/,+1p' ./src/app.py | tail -n +2",
            "    print(load_user(42).greet())\n",
        ),
        ("find src -name '*.py' -o -iname '*.rs'", "src/app/views.py\nsrc/app.py\nsrc/lib.rs\n"),
        ("sort data/words.txt | uniq -c | sort -rn | head -2", "      3 c\n      3 a\n"),
        ("wc -l src/*.{rs,py}", "  5 src/lib.rs\n 17 src/app.py\n 22 total\n"),
        ("ls -l src/app src/lib.rs", "-        64 src/lib.rs\n\nsrc/app:\n-        59 views.py\n"),
    ] {
        assert_eq!(FakeRepository::sample().run(command).stdout, stdout, "{command}");
    }
}

fn any_stage() -> impl Strategy<Value = String> {
    let programs = "rg,grep,grep -E,find,ls,cat,head,tail,wc,sort,uniq,cut,sed -n";
    let words = "-n -c -o -v -w -x -U -l -r -R -e -k -t -d -f -g -m -A -B -a -u -3 -- - + \
        0 1 2,1 1- 18446744073709551615 -size -name -type ! \\( \\) . .. * */* {a,} é '' \
        src data/* /workspace src/app.py 1,+2p '$p' /a/,/b/= user";
    let pattern = r"'[\]\[(){}^$.*+?|\\/,:;!=a1pé-]{0,8}'";
    let known_word = select(words.split(' ').collect_vec()).prop_map(String::from);
    let word = prop_oneof![8 => known_word, 2 => pattern];
    (select(programs.split(',').collect_vec()), prop::collection::vec(word, 0..5))
        .prop_map(|(program, words)| format!("{program} {}", words.join(" ")))
}

fn any_command() -> impl Strategy<Value = String> {
    prop_oneof![
        any_stage().prop_map(|stage| format!("{stage} data/*.txt")),
        any_stage().prop_map(|stage| format!("cat data/* | {stage}")),
        prop::collection::vec(any_stage(), 1..3).prop_map(|stages| stages.join(" | ")),
        "(ls|rg|find) [ -~é]{0,12}",
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_command_gives_a_bounded_advisory_result(command in any_command()) {
        let result = FakeRepository::sample().result(&command);
        prop_assert!(result.content.len() <= 12_000);
        prop_assert!(result.evidence.is_some_and(|evidence| evidence.advisory));
    }
}

/// The real `find` and `grep -r` go in the order of the disk, so their output is sorted here.
#[cfg(unix)]
const PIPELINES: &str = r#"
rg user
rg -n user src
rg -n user src/ ./tests
rg -n user /workspace/src/app
rg user src/app.py
rg -Hn user src/app.py
rg -I -N user src
rg -in todo .
rg -S todo
rg -S TODO
rg -i -s todo
rg -F 'a|b'
rg -Fi 'GRÖßE'
rg -w user src
rg -x 'import os'
rg -l user
rg -c user
rg -c user src/app.py
rg -c nothing src/app.py
rg -co user src
rg --count-matches user src
rg --files-without-match user src tests
rg -v e src/app.py
rg -vc e src
rg -no '\w+_\w+' src
rg -ow 'user|name' src
rg -e import -e class src
rg -e -3 data
rg -- -12 data
rg -n -g '*.py' main
rg -g '!*.py' user
rg -g '*.{ts,rs}' user
rg -g 'src/**' -g '!web' user
rg -g '!src/app/**' -l user src
rg --glob='!tests' -l main
rg --iglob '*.ts' -l user
rg -g '*.py' TODO
rg -g '*.nothing' user
rg -g '*.nothing' user src
rg -t py -l main
rg -tpy TODO
rg -trust -tts user
rg -T py user
rg -n -A2 'def ' src
rg -n -B 1 return src
rg -nC1 'import|return' src/app.py
rg -A0 return src/app.py
rg -m1 -n return
rg -m2 -A1 -n 'def ' src/app.py
rg -m1 -A2 -n import src/app.py
rg -m0 user
rg --hidden TODO
rg -uu -l TODO
rg TODO .github
rg --files
rg --files --hidden
rg --files src tests -g '*.py'
rg --files --max-depth 1
rg --files -g '*.nothing'
rg --files | rg 'app' | head -3
rg -U -n 'main\(\):\n\s+\w+' src src-old
rg -n -M 20 -A1 def src/app.py
rg -q user
rg -q nothing
rg nothing
rg user missing src/lib.rs
rg '^first' data
rg 'one$' data
rg -n end data/open.txt
rg -n '^$' src/app.py
rg PNG
rg -P '\d{2}' src
rg --no-heading --color never --line-number 'fn \w+'
rg user src/*.py tests/*.py
cat src/app.py | rg -n -C1 greet
cat src/*.py src/*.rs | rg -n main
cat src/app.py | rg -H class
rg -o 'def \w+' | cut -d: -f2 | sort | uniq -c | sort -rn | head -3
grep user src/app.py
grep -n user src/app.py src/lib.rs
grep -rn user src | sort
grep -rn user src/ | sort
grep -r TODO | sort
grep -rni todo . | sort
grep -r user src/app.py
grep -rl main /workspace/src | sort
grep -rL main src | sort
grep -L main src/app.py
grep -L nothing src/app.py
grep -rc main src | sort
grep -rhw user src | sort
grep -rn --include='*.py' main . | sort
grep -r --include=*.ts --include=*.rs user | sort
grep -rl --exclude='*.py' user . | sort
grep -rl --include='*.py' --exclude='test_*' main | sort
grep -rl --exclude-dir=src --exclude-dir .github TODO . | sort
grep --include='*.rs' main src/app.py src/lib.rs
grep -rI PNG .
grep "import\|class" src/app.py
grep 'a|b' README.md
grep '(or' README.md
grep '{x}' README.md
grep '$5 + 2' README.md
grep '2\*3' README.md
grep '*3' README.md
grep "load_user(" src/app.py
grep '^\(def\|class\) ' src/app.py
grep -o '[0-9]\{2,\}' data/numbers.txt
grep -o 'l\+o\?' src/app.py
grep '\<user\>' src/app.py
grep '\buser\b.*$' src/app.py
grep '^[[:space:]]*return [^[:alpha:]]' src/app.py
grep '[]\[]' src/app.py
grep '[\]' 'data/my file.txt'
grep -i 'größe' data/my\ file.txt
grep -Fi 'GRößE' data/my\ file.txt
grep -c 'gr..e' data/my*
grep -E '^(def|class) \w+' src/app.py
grep -Eo '[a-z]+_[a-z]{2,4}' src/app.py
grep -E 'main\(\) {' src/lib.rs
grep -E 'a\|b' README.md
grep -E '^-?[0-9]{,2}$' data/numbers.txt
grep -oE "'.*?'" src/app.py
grep -oP 'def \w+' src/app.py
grep -F -e '(self' -e 'os.' src/app.py
grep -x a data/words.txt
grep -vn '^$' tests/test_app.py
grep -c '' data/open.txt data/empty.txt
grep -lc user src/app.py
grep -co user src/app.py
grep -n -A1 'def ' src/app.py tests/test_app.py
grep -B2 -A1 'return user' src/app.py
grep -n -1 greet src/app.py
grep -A0 return src/app.py
grep -m2 return src/app.py
grep -n -m1 -A2 import src/app.py
grep -q user src/app.py missing
grep nothing src/app.py
grep -s user missing
grep -c main src
grep main src/*
grep -H --color=never class src/app.py
cat src/app.py | grep -n -m1 def
cat src/app.py | grep -l def
cat data/open.txt README.md | grep -n Sample
rg -n return | grep -v tests | grep -c user
find | sort
find . -type f | sort
find src/ -type d | sort
find . -type l
find /workspace/src -name '*.py' | sort
find src tests -iname '*.ts' | sort
find . -name '.*' | sort
find . -path '*/web/*' | sort
find . -path '**/app.py' | sort
find . -maxdepth 1 | sort
find . -mindepth 2 -maxdepth 2 -type d | sort
find . -name '*.rs' -o -name '*.ts' | sort
find . -type f \( -name '*.rs' -o -name '*.py' \) -not -path './tests/*' | sort
find src ! -name '*.py' -a -type f | sort
find . -path ./src -prune -o -name '*.py' -print | sort
find . -name '*.{py,rs}'
find data -name '[a-e]*.???' | sort
find . -empty
find . -type f -size +100c | sort
find . -type f -size -1k
find src/app.py
find missing
ls
ls -a
ls -1A
ls src
ls -p src/
ls -r src
ls -R src
ls -aR src/app
ls -R
ls tests src README.md
ls -d */
ls -d src/*
ls src/*.py /workspace/src/*/*.ts
ls 'src/*.py'
ls src/../tests
ls missing src
ls .e*
ls s?c/[a-k]*
cat README.md
cat data/open.txt data/crlf.txt
cat -n data/open.txt data/words.txt
cat missing README.md
cat src
cat -n src/app.py | sed -n '4,6p'
head src/app.py
head -3 src/app.py
head -n 12 src/app.py
head -n -14 src/app.py
head -n0 src/app.py
head -c 10 README.md
head -n2 src/*
head -qn1 data/*.txt
head --lines=5 data/open.txt
tail src/app.py
tail -2 src/app.py
tail -n +15 src/app.py
tail -n 1 data/open.txt README.md
tail -c 5 README.md
tail -c +60 README.md
rg -n e | tail -n +5 | head -3
rg -n e | tail -3
wc README.md
wc -l src/app.py
wc -l src/*.py tests/*.py
wc -l src/*
wc -cw data/open.txt
wc -l missing README.md
cat src/app.py | wc
rg --files | wc -l
sort data/words.txt data/open.txt
sort -u data/words.txt
sort -r data/words.txt
sort -f data/words.txt
sort -fu data/words.txt
sort -n data/numbers.txt
sort -rn data/numbers.txt
sort -nu data/numbers.txt
sort -t, -k2 data/people.csv
sort -t, -k2,2n -k1,1r data/people.csv
sort -t , -k2,2 -nr data/people.csv
sort -t, -k2,2 -u data/people.csv
sort -s -t, -k2,2n data/people.csv
sort -k2 data/table.txt
sort -k2,2n data/table.txt
sort -b -k2,2 data/table.txt
sort -r -k2n data/table.txt
sort missing README.md
rg -c e | sort -t: -k2 -nr | head -5
uniq data/words.txt
uniq -c data/words.txt
uniq -d data/words.txt
uniq -u data/words.txt
uniq -ic data/words.txt
cut -d, -f1 data/people.csv
cut -d , -f 3,1 data/people.csv
cut -s -d, -f2- data/people.csv
cut -f2 data/table.txt
cut -d= -f2 src/lib.rs
cut -d' ' -f-2 data/open.txt
cut -c1-4,8 src/app.py
sed -n 5p src/app.py
sed -n '4,6p;15,$p' src/app.py
sed -n '$p' data/open.txt
sed -n '$=' src/app.py
sed -n '6,2p' src/app.py
sed -n -e 1p -e '3,4 p' src/app.py
sed -n '/^def/p' src/app.py
sed -n '/class/,/^$/p' src/app.py
sed -n '/def /,/def /p' src/app.py
sed -n '/def /,+1p' src/app.py
sed -n '/def /,6p' src/app.py
sed -n '2,/import/p' src/app.py
sed -n '/user/I=' src/app.py
sed -n '/^$/!p' tests/test_app.py
sed -nE '/(get|load)_?[uU]ser/p' src/app.py src/web/api.ts
sed -n '/\/users\//p' src/web/api.ts
sed -n '1,9p;3q' src/app.py
sed -n '2,3p' data/open.txt README.md
sed -n 1p missing
"#;

#[cfg(unix)]
#[test]
#[ignore = "needs ripgrep and GNU tools"]
fn output_equals_that_of_the_real_programs() {
    use std::{fs, process::Command};

    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("workspace");
    for (path, text) in SAMPLE_FILES {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    std::os::unix::fs::symlink("src/app.py", root.join("link.py")).unwrap();
    let rg_config = folder.path().join("rg-config");
    fs::write(&rg_config, "--sort=path\n--no-ignore\n").unwrap();
    let root = root.to_str().unwrap();

    let mut differences = Vec::new();
    for command in PIPELINES.trim().lines() {
        let real = Command::new("sh")
            .args(["-c", &command.replace("/workspace", root)])
            .current_dir(root)
            .env("LC_ALL", "C")
            .env("RIPGREP_CONFIG_PATH", &rg_config)
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&real.stdout).replace(root, "/workspace");
        let real = (real.status.code().unwrap(), stdout);
        let ran = FakeRepository::sample().run(command);
        let simulated = (ran.exit_code, ran.stdout);
        if real != simulated {
            differences.push(format!("{command}\n     real: {real:?}\nsimulated: {simulated:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
