//! Program fingerprints against Boatstack's own.

mod support;

use base64::prelude::*;
use retrial_harness::{
    policy::{ConvergencePolicy, Policy, StallRule},
    review_loop::{Contract, Terms, canonical},
};
use serde_json::json;
use support::{assert_json, read, vectors};

#[test]
fn fingerprints_match_the_vectors() {
    for vector in vectors("program-fingerprint") {
        let name = &vector.name;
        let input = &vector.input;
        let file = |key| BASE64_STANDARD.decode(read::<String>(&input[key])).unwrap();
        let terms = |policy| Terms::new(&file("prompt_base64"), &file("schema_base64"), policy);
        let weights: [i64; 4] = read(&input["weights"]);
        let contract = Contract {
            max_rounds: read(&input["max_rounds"]),
            stall_window: read(&input["stall_window"]),
            weights: weights.map(|weight| weight.max(0).unsigned_abs()),
            blocking: read(&input["blocking"]),
            ..terms(ConvergencePolicy::default()).contract
        };
        match vector.expected["error"].as_str() {
            // The driver refuses these as it reads the base; see the tests of `retrial loop`.
            Some("empty_asset") => continue,
            Some(_) => assert!(contract.settings().is_err(), "{name}"),
            None => {
                let got = json!({
                    "prompt_sha256": contract.prompt_sha256,
                    "schema_sha256": contract.schema_sha256,
                    "contract_fingerprint": canonical::hash(&contract),
                    "program_fingerprint": contract.program().fingerprint,
                });
                assert_json(got, &vector.expected, name);
            }
        }
        if let Ok(settings) = contract.settings() {
            assert_eq!(terms(Policy::default().with(&settings).convergence).contract, contract);
        }
    }
}

#[test]
fn a_contract_spells_our_own_settings_as_stores_hold_them() {
    let policy =
        ConvergencePolicy { stall_rule: StallRule::Best, clean_rounds: 2, ..Default::default() };
    let stored = serde_json::to_string(&Terms::new(b"prompt", b"{}", policy).contract).unwrap();
    assert!(stored.ends_with(r#","stall_rule":"best","clean_rounds":2}"#), "{stored}");
}

#[test]
fn our_own_settings_are_fingerprinted_and_read_back() {
    let default = ConvergencePolicy::default();
    let terms = |policy| Terms::new(b"prompt", b"{}", policy);
    for policy in [
        ConvergencePolicy { clean_rounds: 2, ..default },
        ConvergencePolicy { stall_rule: StallRule::Best, ..default },
    ] {
        assert_ne!(terms(policy).program, terms(default).program);
        let settings = terms(policy).contract.settings().unwrap();
        assert_eq!(Policy::default().with(&settings).convergence, policy);
    }
}
