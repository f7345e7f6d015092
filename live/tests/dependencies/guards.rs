//! A lockfile cannot send a request anywhere but below an allowed registry.

use retrial_live::dependencies::{BadRegistry, Registry};
use serde_json::json;

use crate::{
    archives::{integrity, small},
    mock::{Mock, Reply},
    project::{ARCHIVE_PATH, Project, cargo_entry, uv_entry},
};

#[test]
fn a_registry_is_a_kind_and_a_safe_url() {
    for (flag, error) in [
        ("npm=https://npm.invalid/mirror/", None),
        ("cargo=http://127.0.0.1:8080", None),
        ("https://npm.invalid", Some(BadRegistry::Kind)),
        ("maven=https://maven.invalid", Some(BadRegistry::Kind)),
        ("npm=", Some(BadRegistry::NotHttps)),
        ("npm=http://npm.invalid", Some(BadRegistry::NotHttps)),
        ("npm=http://localhost.invalid", Some(BadRegistry::NotHttps)),
        ("npm=https://me:secret@npm.invalid", Some(BadRegistry::Credentials)),
        ("npm=https://npm.invalid/?token=secret", Some(BadRegistry::Credentials)),
    ] {
        assert_eq!(flag.parse::<Registry>().err(), error, "{flag}");
    }
}

#[test]
fn a_url_outside_the_registry_is_refused_even_if_the_archive_is_cached() {
    let mut project = Project::with_archive(&small());
    project.found("w");
    let other = Mock::start();
    let own = project.mock.url.clone();
    let other_address = other.url.trim_start_matches("http://");
    for (kind, other_kind) in [("pypi", "npm"), ("npm", "pypi")] {
        for url in [
            format!("{}/{kind}/w.tgz", other.url),
            format!("{own}@{other_address}/{kind}/w.tgz"),
            format!("{}/{kind}/w.tgz", own.replace("//", "//me:secret@")),
            format!("{own}/{other_kind}/w.tgz"),
            format!("{own}/{kind}-private/w.tgz"),
            format!("{own}/{kind}/../w.tgz"),
            format!("{own}/{kind}/%2e%2E/w.tgz"),
            format!("{own}/{kind}/..%2fw.tgz"),
            format!("{own}/{kind}/%252e%252e/w.tgz"),
            format!("{own}/{kind}/..;/w.tgz"),
            format!("{own}/{kind}/..\\w.tgz"),
            format!("{own}/{kind}//w.tgz"),
            format!("{own}/{kind}/w.tgz?next=elsewhere"),
            format!("{own}/{kind}/w.tgz\r\nname: value"),
            format!("{own}/{kind}/{}w.tgz", "a/".repeat(1000)),
            "file:w.tgz".into(),
        ] {
            let entry =
                json!({"version": "1.0", "resolved": url, "integrity": integrity(&small())});
            let resolution = json!({"tarball": url, "integrity": integrity(&small())});
            let npm = json!({"packages": {"node_modules/w": entry}});
            let pnpm = json!({"packages": {"w@1.0": {"resolution": resolution}}});
            let lockfiles = match kind {
                "pypi" => vec![("uv.lock", uv_entry("w", &url, &small()))],
                _ => vec![
                    ("package-lock.json", npm.to_string()),
                    ("pnpm-lock.yaml", pnpm.to_string()),
                ],
            };
            for (file, text) in lockfiles {
                project.files.clear();
                project.write(file, text);
                project.assert_refuses("w", &format!("outside the allowed {kind} registries"));
            }
        }
    }
    assert!(other.paths().is_empty());
}

#[test]
fn an_odd_name_or_version_is_not_put_in_a_url() {
    for (name, version) in [
        ("..", "1.0.0"),
        ("../w", "1.0.0"),
        ("@s/..", "1.0.0"),
        ("@s/w/x", "1.0.0"),
        ("%2e%2e", "1.0.0"),
        ("w?x", "1.0.0"),
        ("w#x", "1.0.0"),
        ("wé", "1.0.0"),
        ("w", ".."),
        ("w", "latest"),
        ("w", "1/../../.."),
        ("w", ""),
    ] {
        let mut project = Project::new();
        project.write("Cargo.lock", cargo_entry(name, version, &small()));
        project.assert_refuses(name, "not one that a registry would use");

        let entry = json!({"name": name, "version": version, "integrity": integrity(&small())});
        project.files.clear();
        project.write("package-lock.json", json!({"packages": {"node_modules/w": entry}}));
        project.assert_refuses("w", "not one that a registry would use");
    }
}

#[test]
fn a_registry_of_another_kind_is_not_asked() {
    let mut project = Project::allowing(&[("npm", "")]);
    project.write("Cargo.lock", cargo_entry("w", "1.0.0", &small()));
    project.assert_refuses("w", "No cargo registry is allowed");
    assert!(!project.cache().exists());
}

#[test]
fn a_redirect_is_not_followed() {
    let project = Project::with_archive(&small());
    let other = Mock::start();
    project.mock.reply(ARCHIVE_PATH, [Reply::Redirect(other.url.clone())]);
    project.assert_fails("w", "redirects are not followed");
    assert!(other.paths().is_empty());
}

#[test]
fn a_registrys_record_cannot_send_a_request_elsewhere() {
    let mut project = Project::new();
    let other = Mock::start();
    let dist = json!({"integrity": integrity(&small()), "tarball": format!("{}/w.tgz", other.url)});
    let entry = json!({"version": "1.0.0", "integrity": integrity(&small())});
    project.write("package-lock.json", json!({"packages": {"node_modules/w": entry}}));
    project.mock.serve("/npm/w/1.0.0", json!({"dist": dist}).to_string().as_bytes());
    project.mock.serve("/npm/w/-/w-1.0.0.tgz", &small());
    project.found("w");
    assert_eq!(project.mock.paths(), ["/npm/w/1.0.0", "/npm/w/-/w-1.0.0.tgz"]);
    assert!(other.paths().is_empty());
}

#[test]
fn a_request_carries_no_credentials() {
    let project = Project::with_archive(&small());
    project.found("w");
    let request = project.mock.requests().remove(0);
    let mut names: Vec<_> = request[1..].iter().map(|it| it.split(':').next().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["accept", "accept-encoding", "host", "user-agent"]);
}
