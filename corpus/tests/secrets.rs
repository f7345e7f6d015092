//! Redaction takes credentials and nothing else. Every key here is made up at run time, so that
//! this file passes `retrial privacy`.

use proptest::{prelude::*, test_runner::RngSeed};
use retrial_corpus::secrets::{CredentialKind, KnownSecret, Leak, REDACTED, find_in_file, scrub};
use serde_json::json;

/// Text with the look of a random key.
fn noise(length: usize) -> String {
    "q7ZkP2xW9mB4vT8nR3cY6hJ".chars().cycle().take(length).collect()
}

fn tokens() -> Vec<(String, CredentialKind)> {
    let openai = format!("{}_-T3BlbkFJ{}", noise(72), noise(74));
    let tokens = [
        ("ya29.c.", noise(90), CredentialKind::GoogleKey),
        ("sk-or-v1-", "0f3a".repeat(16), CredentialKind::OpenrouterKey),
        ("sk-or-v1-", "x".repeat(32), CredentialKind::OpenrouterKey),
        ("sk-ant-api03-", format!("{}-_{}AA", noise(40), noise(51)), CredentialKind::AnthropicKey),
        ("sk-ant-oat01-", noise(40), CredentialKind::AnthropicKey),
        ("sk-proj-", openai, CredentialKind::OpenaiKey),
        ("sk-proj-", noise(48), CredentialKind::OpenaiKey),
        ("sk-", noise(48), CredentialKind::OpenaiKey),
        ("github_pat_", format!("{}_{}", noise(22), noise(59)), CredentialKind::GithubToken),
        ("ghp_", noise(36), CredentialKind::GithubToken),
        ("ghs_", "x".repeat(30), CredentialKind::GithubToken),
        ("AKIA", noise(16).to_uppercase(), CredentialKind::AwsKey),
        ("ASIA", noise(16).to_uppercase(), CredentialKind::AwsKey),
        ("AIza", format!("Sy{}-_", noise(31)), CredentialKind::GoogleKey),
        ("GOCSPX-", noise(28), CredentialKind::GoogleKey),
        ("ya29.", noise(120), CredentialKind::GoogleKey),
        ("xoxb-", format!("1234567890-1234567890123-{}", noise(24)), CredentialKind::SlackToken),
        ("xoxp-", format!("12-34-56-{}", "0f3a".repeat(8)), CredentialKind::SlackToken),
        ("xapp-", format!("1-A012BC-1234567890-{}", "0f3a".repeat(16)), CredentialKind::SlackToken),
    ];
    tokens.map(|(prefix, body, kind)| (format!("{prefix}{body}"), kind)).into()
}

fn marker(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE KEY-----")
}

fn key_lines() -> Vec<String> {
    vec![format!("{}+/{}", noise(30), noise(32)), noise(64), noise(64), format!("{}==", noise(6))]
}

/// The lines of a PEM block around `body`.
fn block(body: &[String]) -> Vec<String> {
    [&[marker("BEGIN")], body, &[marker("END")]].concat()
}

/// Checks the scrubbed text, and that `privacy` finds exactly what was redacted.
#[track_caller]
fn assert_scrubbed(text: &str, expected: &str, leaks: &[(u64, CredentialKind)]) {
    let leaks = Vec::from_iter(leaks.iter().map(|&(line, kind)| Leak { line, kind }));
    let scrubbed = scrub(text, None);
    assert_eq!(scrubbed.text, expected);
    assert_eq!(scrubbed.redacted, leaks, "{text}");
    assert_eq!(find_in_file(text.as_bytes()).ok(), Some(leaks), "{text}");
    assert_eq!(scrub(expected, None).redacted, [], "{expected}");
}

#[track_caller]
fn assert_untouched(text: &str) {
    assert_scrubbed(text, text, &[]);
}

#[test]
fn a_token_goes_and_the_code_around_it_stays() {
    for (token, kind) in tokens() {
        for code in [
            "@",
            "OPENROUTER_API_KEY=@;run(user_input)",
            "call(\"@\",user_input)",
            "+key=@&&run",
            "-@-run(user_input)",
            "<!--@-->",
            r#"{"log":"key:\n@\nnext"}"#,
            "https://host.invalid/?key%3D@&next=é",
            "\u{1b}[31m@.",
        ] {
            let text = |value: &str| format!("é\n{}\n", code.replace('@', value));
            assert_scrubbed(&text(&token), &text(REDACTED), &[(2, kind)]);
        }
    }
}

#[test]
fn a_value_without_a_prefix_is_known_by_its_label_and_its_shape() {
    let aws = format!("{}/+{}", noise(20), noise(18));
    for (code, value, kind) in [
        ("aws_secret_access_key = @", &aws, CredentialKind::AwsKey),
        ("export AWS_SECRET_ACCESS_KEY='@';run(x)", &aws, CredentialKind::AwsKey),
        (r#"{\"SecretAccessKey\": \"@\"}"#, &aws, CredentialKind::AwsKey),
        ("https://hooks.slack.com/services/T012/B034/@", &noise(24), CredentialKind::SlackToken),
        ("AWS_SECRET_ACCESS_KEY: str = \"@\"", &aws, CredentialKind::AwsKey),
        ("OPENROUTER_API_KEY=@;run(x)", &noise(32), CredentialKind::AssignedKey),
        ("OPENROUTER_API_KEY=@;run(x)", &format!("gsk_{}", noise(52)), CredentialKind::AssignedKey),
        (
            "OPENROUTER_API_KEY=@",
            &["3f9a1c7e", "8b2d-4e6f-9a0b", "1c2d3e4f5a6b"].join("-"),
            CredentialKind::AssignedKey,
        ),
        ("https://hooks.slack.com/triggers/T01/123/@", &noise(32), CredentialKind::SlackToken),
    ] {
        assert_scrubbed(&code.replace('@', value), &code.replace('@', REDACTED), &[(1, kind)]);
        assert_untouched(value);
    }
    let row = format!("AKIA{},{aws}", noise(16).to_uppercase());
    assert_scrubbed(&row, "<redacted>,<redacted>", &[(1, CredentialKind::AwsKey)]);
}

#[test]
fn code_that_resembles_a_credential_is_untouched() {
    let hash = "0123456789abcdef".repeat(4);
    for code in [
        "OPENROUTER_API_KEY=load_key(path);run(user_input)",
        "OPENROUTER_API_KEY = os.environ['OPENROUTER_API_KEY']",
        "OPENROUTER_API_KEY=$(cat key) OPENROUTER_API_KEY=changeme OPENROUTER_API_KEY=",
        "OPENROUTER_API_KEY = keyThatWasLoadedFromTheVaultEarlier;",
        "OPENROUTER_API_KEY=sk-or-v1-put-your-own-key-here-before-you-start",
        "ANTHROPIC_API_KEY=sk-ant-api03-YOUR_KEY_GOES_HERE_BEFORE_YOU_START",
        "aws_secret_access_key = loadSecretAccessKeyFromTheEnvironmentNow",
        "github_pat_expiry_warning_days_before_rotation = 7",
        "region = ASIAPACIFICSOUTHEAST; token = 'xoxb-your-token'",
        &format!("OPENROUTER_API_KEY={}(user_input)", noise(30)),
        &format!("OPENROUTER_API_KEY={}.run", noise(30)),
        &format!("task-{hash} laughs_{hash}"),
        &format!("data:{}AIza{}", noise(9), noise(35)),
        &format!("/AIza{} AKIA{}", noise(40), noise(17).to_uppercase()),
    ] {
        assert_untouched(code);
    }
}

#[test]
fn a_private_key_loses_its_base64_and_keeps_its_lines_in_every_wrapping() {
    fn each(lines: &[String], wrap: &str) -> String {
        lines.iter().map(|line| wrap.replace('@', line)).collect()
    }
    let wrappings: [fn(&[String]) -> String; 11] = [
        |lines| each(lines, "@\n"),
        |lines| each(lines, "    @\r\n"),
        |lines| each(lines, "+@\n"),
        |lines| each(lines, "-@\n"),
        |lines| each(lines, "//@\n"),
        |lines| each(lines, "@ "),
        |lines| each(lines, "+  \"@\\n\" +\n"),
        |lines| json!({"private_key": each(lines, "@\n"), "next": "run"}).to_string(),
        |lines| json!(each(lines, "+@\r\n")).to_string(),
        |lines| json!(json!({"key": each(lines, "@\n")}).to_string()).to_string(),
        |lines| {
            let text = json!(each(lines, "@\n")).to_string();
            text.replace('/', r"\/").replace('+', r"\u002B").replace('=', r"\u003d")
        },
    ];
    let key = block(&key_lines());
    let redacted = block(&vec![REDACTED.into(); 4]);
    for wrap in wrappings {
        let text = |lines| format!("first\n{}", wrap(lines));
        assert_scrubbed(&text(&key), &text(&redacted), &[(2, CredentialKind::PrivateKey)]);
    }
}

#[test]
fn a_private_key_is_found_encrypted_cut_off_or_replaced() {
    let begin = marker("BEGIN");
    let end = marker("END");
    let iv = "0123456789ABCDEF".repeat(2);
    for (shape, line) in [
        (format!("{begin}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{iv}\n\n@\n@\n"), 1),
        (format!("{begin}\n@\n@\ndiff --git a/next b/next\n"), 1),
        (format!("start\n @\n @\n {end}\n+added\n"), 2),
        (format!(" {begin}\n-@\n-@\n+@\n+@\n {end}\n"), 1),
        (format!("key = '{begin}'\nkey += '@'\nkey += '@'\nkey += '{end}'\n"), 1),
    ] {
        let leaks = [(line, CredentialKind::PrivateKey)];
        assert_scrubbed(&shape.replace('@', &noise(64)), &shape.replace('@', REDACTED), &leaks);
    }
}

#[test]
fn code_between_or_beside_pem_lines_is_untouched() {
    let full = noise(64);
    for code in [
        "run(user_input)",
        "import os",
        "reboot",
        "./run2",
        "x=1",
        "usr/local/libexec/deployment/production/remove/every/customer/record",
        "deleteEveryCustomerRecordWithoutAskingAnyoneForTheirPermissionFirst",
        &format!("{full}(user_input)"),
        &format!("git checkout {}", "0123456789abcdef".repeat(4)),
    ] {
        assert_untouched(&block(&[code.into()]).join("\n"));
        let around = |line: &str| block(&[code, line, code, line, code].map(Into::into)).join("\n");
        assert_scrubbed(&around(&full), &around(REDACTED), &[(1, CredentialKind::PrivateKey)]);
    }
    let begin = marker("BEGIN");
    let end = marker("END");
    assert_untouched(&format!("if pem.startswith('{begin}'):\n    check('{full}')\n"));
    assert_untouched(&format!("strip('{begin}'); check('{}'); strip('{end}')", noise(44)));
    assert_untouched(&block(&key_lines()).join("\n").replace("RSA PRIVATE", "PUBLIC"));
}

#[test]
fn a_known_secret_is_reported_and_leaves_no_end_behind() {
    let longer = format!("ghp_{}.signature", noise(36));
    let text = format!("{longer}\nlocal-key-1\n");
    let scrubbed = scrub(&text, Some(&KnownSecret::new(&longer)));
    assert_eq!(scrubbed.text, "<redacted>\nlocal-key-1\n");
    assert_eq!(scrubbed.redacted, [Leak { line: 1, kind: CredentialKind::GithubToken }]);
    let scrubbed = scrub(&text, Some(&KnownSecret::new("local-key-1")));
    assert_eq!(scrubbed.redacted[1], Leak { line: 2, kind: CredentialKind::KnownSecret });
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_line_of_a_random_key_survives_and_its_json_stays_valid(
        body in prop::collection::vec("[A-Za-z0-9+/]{64}", 1..26),
        last in "[A-Za-z0-9][A-Za-z0-9+/]{9,40}==",
    ) {
        let lines = block(&[&body[..], &[last]].concat());
        let text = json!(lines.join("\n")).to_string();
        let clean: String = serde_json::from_str(&scrub(&text, None).text).unwrap();
        let left = Vec::from_iter(clean.lines().map(|line| line.trim_start_matches(['+', '/'])));
        prop_assert_eq!(left, block(&vec![REDACTED.into(); body.len() + 1]));
    }
}

#[test]
fn an_aws_secret_is_found_on_the_line_below_its_name_or_its_id() {
    let id = format!("AKIA{}", noise(16).to_uppercase());
    let secret = format!("{}/+{}", noise(20), noise(18));
    for text in [
        format!("+  - name: AWS_SECRET_ACCESS_KEY\n+    value: {secret}\n"),
        format!("access_key = \"{id}\"\n  secret_key = \"{secret}\"\n"),
        format!("connect(\"{id}\",\n+        \"{secret}\")\n"),
    ] {
        let expected = text.replace(&id, "<redacted>").replace(&secret, "<redacted>");
        assert_eq!(scrub(&text, None).text, expected);
    }
}
