//! The commands and schemas that the documentation shows.

use crate::support::Folder;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Each page's `console` blocks run in order, in an empty folder of their own.
#[test]
fn the_shown_commands_give_the_shown_output() {
    for page in ["README.md", "docs/example.md"] {
        let folder = Folder::new();
        std::fs::create_dir(folder.path("page.in")).unwrap();
        folder.write("page.md", std::fs::read_to_string(format!("{ROOT}/{page}")).unwrap());
        trycmd::TestCases::new()
            .register_bin("retrial", std::path::Path::new(env!("CARGO_BIN_EXE_retrial")))
            .case(folder.path("page.md"))
            .run();
    }
}

#[test]
fn the_committed_schemas_are_current() {
    for name in ["policy", "report"] {
        let committed =
            std::fs::read_to_string(format!("{ROOT}/docs/schemas/{name}.schema.json")).unwrap();
        assert!(
            Folder::new().ok(&format!("schema {name}")) == committed,
            "run `retrial schema {name} > docs/schemas/{name}.schema.json`"
        );
    }
}

#[test]
fn the_policy_page_names_every_key() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/policy.md")).unwrap();
    for key in retrial_harness::policy::Key::all() {
        let name = key.to_string();
        let family = if name.starts_with("severity.") {
            "severity.".into()
        } else {
            name.split('.').take(2).collect::<Vec<_>>().join(".")
        };
        assert!(page.contains(&format!("`{family}")), "{key}");
    }
}
