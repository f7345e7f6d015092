//! Finding the package in each kind of lockfile.
//!
//! The files in `written/` come from npm, pnpm and uv themselves, with only the hosts changed.

use regex::Regex;
use retrial_harness::sha256_hex;
use serde_json::json;

use crate::{
    archives::{integrity, small, zip},
    project::{Project, cargo_entry, uv_entry},
};

const PATCH: &str = include_str!("written/ms.patch");

fn replace(text: &str, pattern: &str, replacement: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(text, replacement).into_owned()
}

/// Every package in `lock` is made to be the small archive.
fn javascript_project(file: &str, lock: &str) -> Project {
    let mut project = Project::new();
    project.write(file, replace(lock, "sha512-[A-Za-z0-9+/=]+", &integrity(&small())));
    for path in [
        "ms/-/ms-1.0.0",
        "ms/-/ms-2.0.0",
        "ms/-/ms-2.1.3",
        "@types/ms/-/ms-0.7.34",
        "use-sync-external-store/-/use-sync-external-store-1.2.0",
    ] {
        project.mock.serve(&format!("/npm/{path}.tgz"), &small());
    }
    project
}

fn assert_finds_scoped_nested_and_peer_packages(project: &Project) {
    project.assert_refuses("ms", "name@version, one of these: ms@1.0.0, ms@2.0.0, ms@2.1.3.");
    project.assert_refuses("ms@9.0.0", "not locked");
    for (package, path) in [
        ("@types/ms", "@types/ms/-/ms-0.7.34"),
        ("@types/ms@0.7.34", "@types/ms/-/ms-0.7.34"),
        ("ms@2.0.0", "ms/-/ms-2.0.0"),
        ("use-sync-external-store", "use-sync-external-store/-/use-sync-external-store-1.2.0"),
    ] {
        assert_eq!(project.found(package)["artifactUrl"], project.url(&format!("/npm/{path}.tgz")));
    }
}

#[test]
fn each_version_of_package_lock_is_read() {
    for lock in [
        include_str!("written/npm-v1.json"),
        include_str!("written/npm-v2.json"),
        include_str!("written/npm-v3.json"),
    ] {
        let project = javascript_project("package-lock.json", lock);
        assert_finds_scoped_nested_and_peer_packages(&project);
        let aliased = project.found("old-ms");
        assert_eq!([&aliased["package"], &aliased["version"]], ["ms", "1.0.0"]);
        project.assert_refuses("app", "No package of that name is in package-lock.json");
    }
}

#[test]
fn each_version_of_pnpm_lock_is_read_with_its_patch() {
    for lock in [
        include_str!("written/pnpm-7.yaml"),
        include_str!("written/pnpm-8.yaml"),
        include_str!("written/pnpm-9.yaml"),
        include_str!("written/pnpm-10.yaml"),
    ] {
        let mut project = javascript_project("pnpm-lock.yaml", lock);
        project.write("patches/ms.patch", "another patch");
        project.assert_refuses("ms@2.1.3", "patch file does not have the locked hash");
        assert_finds_scoped_nested_and_peer_packages(&project);
        assert!(project.found("ms@2.0.0")["patch"].is_null());
        for patch in [PATCH.into(), PATCH.replace('\n', "\r\n")] {
            project.write("patches/ms.patch", patch);
            assert_eq!(project.found("ms@2.1.3")["matches"][1]["path"], "patches/ms.patch");
        }
    }
}

#[test]
fn a_patch_for_a_name_or_a_range_of_versions_is_found() {
    for key in ["ms", "ms@^2.1.0"] {
        let lock = include_str!("written/pnpm-10.yaml").replacen("ms@2.1.3", key, 1);
        let mut project = javascript_project("pnpm-lock.yaml", &lock);
        project.write("patches/ms.patch", PATCH);
        assert_eq!(project.found("ms@2.1.3")["patch"]["sha256"], sha256_hex(PATCH));
    }
}

#[test]
fn a_large_pnpm_lock_is_read_from_its_last_document() {
    let resolution = format!("resolution: {{integrity: {}}}", integrity(&small()));
    let entry = |n| format!("  p{n}@1.0.0:\n    {resolution}\n    os: [a, b, c, d, e, f, g, h]\n");
    let entries: String = (0..20_000).map(entry).collect();
    let mut project = Project::new();
    project.write("pnpm-lock.yaml", format!("---\npackages: {{}}\n---\npackages:\n{entries}"));
    project.mock.serve("/npm/p19999/-/p19999-1.0.0.tgz", &small());
    assert_eq!(project.found("p19999")["version"], "1.0.0");
}

#[test]
fn copies_of_one_version_are_one_package_unless_their_hashes_differ() {
    let mut project = Project::new();
    let resolved = project.url("/npm/@s%2fW/-/W-1.0.0.tgz");
    let hashes = format!("sha1-AAAA {}", integrity(&small()));
    let mut lock = json!({"packages": {
        "node_modules/@s/W": {"version": "1.0.0", "inBundle": true},
        "node_modules/a/node_modules/@s/W":
            {"version": "1.0.0", "resolved": resolved, "integrity": hashes},
        "node_modules/local": {"resolved": "packages/local", "link": true},
        "node_modules/old": {"version": "1.0.0", "resolved": false, "integrity": "sha1-AAAA"},
    }});
    project.write("package-lock.json", &lock);
    project.mock.serve("/npm/@s%2fW/-/W-1.0.0.tgz", &small());
    project.assert_refuses("local", "no archive");
    project.assert_refuses("old", "no SHA-512 hash");
    assert_eq!(project.found("@s/w")["artifactUrl"], resolved);

    lock["packages"]["node_modules/@s/W"]["integrity"] = integrity(b"other").into();
    project.write("package-lock.json", &lock);
    project.assert_refuses("@s/w", "different contents");
}

#[test]
fn uv_lock_gives_the_source_archive() {
    let mut project = Project::new();
    let lock =
        include_str!("written/uv.toml").replace("https://pypi.invalid", &project.url("/pypi"));
    let path = Regex::new("/pypi/[^\"]+/six-[^\"]+gz").unwrap().find(&lock).unwrap().as_str();
    project.mock.serve(path, &small());
    let locked = format!("sha256:{}\", size = {}", sha256_hex(small()), small().len());
    project.write("uv.lock", replace(&lock, r#"sha256:\w+", size = \d+"#, &locked));
    project.assert_refuses("app", "no archive");
    assert_eq!(project.found("six")["artifactUrl"], project.url(path));
}

#[test]
fn a_package_with_only_wheels_beats_a_prefix_match() {
    let mut project = Project::new();
    let wheel = zip(&[("w/empty.py", b""), ("w/core.py", b"def retry(): ...")]);
    let locked = |file: &str| {
        format!("{{ url = '{}', hash = 'sha256:{}' }}", project.url(file), sha256_hex(&wheel))
    };
    let wheels = ["/pypi/w-win32.whl", "/pypi/w-py3-none-any.whl"].map(locked).join(", ");
    let stubs = uv_entry("w-stubs", &project.url("/pypi/stubs.tar.gz"), &small());
    project.write(
        "uv.lock",
        format!("{stubs}[[package]]\nname = 'w'\nversion = '1.0'\nwheels = [{wheels}]"),
    );
    project.mock.serve("/pypi/w-py3-none-any.whl", &wheel);
    assert_eq!(project.found("w")["matches"][0]["path"], "w/core.py");
    assert_eq!(project.mock.paths(), ["/pypi/w-py3-none-any.whl"]);
}

#[test]
fn this_projects_cargo_lock_is_read() {
    let mut project = Project::new();
    let lock = include_str!("../../../Cargo.lock");
    project.write("Cargo.lock", replace(lock, "[0-9a-f]{64}", &sha256_hex(small())));
    let version = Regex::new("name = \"serde_json\"\\s+version = \"(.+)\"").unwrap();
    let path = format!("/cargo/serde_json/{}/download", &version.captures(lock).unwrap()[1]);
    project.mock.serve(&path, &small());
    project.assert_refuses("retrial-live", "no archive");
    assert_eq!(project.found("serde-json")["ecosystem"], "cargo");
    assert_eq!(project.mock.paths(), [path]);
}

#[test]
fn a_crate_from_git_is_not_asked_of_a_registry() {
    let mut project = Project::new();
    project.write("Cargo.lock", cargo_entry("w", "1.0.0", &small()).replace("sparse+", "git+"));
    project.assert_refuses("w", "no archive");
}

#[test]
fn a_prefix_matches_only_if_no_lockfile_could_have_the_name() {
    let mut project = Project::new();
    project.write("uv.lock", uv_entry("w-stubs", &project.url("/pypi/stubs.tar.gz"), &small()));
    project.mock.serve("/pypi/stubs.tar.gz", &small());
    project.mock.serve("/cargo/w/2.0.0+b/download", &small());
    project.write("Cargo.lock", "[[package");
    project.assert_refuses("w", "Cargo.lock cannot be read");
    project.write("Cargo.lock", "[[package]]\nname = 'w'\nversion = '2.0.0'");
    project.assert_refuses("w", "no archive");
    project.write("Cargo.lock", cargo_entry("w", "2.0.0+b", &small()));
    assert_eq!(project.found("w")["lockfile"], "Cargo.lock");
    project.write("Cargo.lock", "");
    assert_eq!(project.found("w")["package"], "w-stubs");
}

#[test]
fn a_name_in_two_lockfiles_is_pointed_out_and_a_version_chooses() {
    let mut project = Project::with_archive(&small());
    project.write("Cargo.lock", cargo_entry("w", "2.0.0", &small()));
    project.write("package-lock.json", "{ broken");
    let note = project.search("w", "retry", 10).suggested_action.unwrap();
    assert!(note.starts_with("Cargo.lock locks this name too"), "{note}");
    assert_eq!(project.found("w")["lockfile"], "uv.lock");
    assert_eq!(project.found("w@2.0.0")["lockfile"], "Cargo.lock");
}

#[test]
fn a_lockfile_that_is_too_large_or_too_deep_is_unreadable() {
    let deep = "[".repeat(100_000);
    for (file, text) in [
        ("uv.lock", " ".repeat(20_000_001)),
        ("Cargo.lock", format!("a = {deep}")),
        ("pnpm-lock.yaml", format!("a: {deep}")),
        ("package-lock.json", r#"{"dependencies": {"a": "#.repeat(100_000)),
    ] {
        let mut project = Project::new();
        project.write(file, text);
        project.assert_refuses("w", &format!("{file} cannot be read"));
    }
}

#[test]
fn a_failure_to_read_the_commit_is_the_callers_error() {
    let result = Project::new().dependencies.search(&mut |_| Err("git failed"), "w", "retry", 10);
    assert_eq!(result, Err("git failed"));
}
