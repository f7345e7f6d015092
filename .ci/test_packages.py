"""Installs the archive, the wheel and the npm packages outside the checkout, and runs each.

The release workflow runs this on every platform, with only pytest and uv installed.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest
from packages import package, serving

DEMO = ["calibrate", "--demo", "--format", "json"]
LAUNCHER = "retrial-[0-9]*.tgz"
BINARY = "retrial-[a-z]*.tgz"


def run(program, *arguments, cwd, code=0):
    ran = subprocess.run([shutil.which(program), *arguments], cwd=cwd, capture_output=True, encoding="utf-8")
    assert ran.returncode == code, ran.stderr
    return ran


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """What the archive's binary prints for the demo."""
    folder = tmp_path_factory.mktemp("archive")
    shutil.unpack_archive(package("*.tar.gz"), folder)
    (contents,) = folder.iterdir()
    return run(shutil.which("retrial", path=contents), *DEMO, cwd=folder).stdout


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """npm's options for a registry that has only the launcher and this platform's binary."""
    folder = tmp_path_factory.mktemp("registry")
    with serving(folder) as url:
        for tarball in map(package, [LAUNCHER, BINARY]):
            shutil.copy(tarball, folder)
            with tarfile.open(tarball) as files:
                manifest = json.load(files.extractfile("package/package.json"))
            assert "scripts" not in manifest
            name, version = manifest["name"], manifest["version"]
            versions = {version: manifest | {"dist": {"tarball": f"{url}/{tarball.name}"}}}
            listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
            (folder / name).write_text(json.dumps(listing))
        yield [f"--registry={url}", f"--cache={folder / 'cache'}", "--no-audit", "--no-update-notifier"]


def npm_install(folder, *options):
    run("npm", "install", "--prefix", folder, *options, "retrial", cwd=folder)
    return shutil.which("retrial", path=folder / "node_modules/.bin")


@pytest.fixture(scope="module")
def launcher(registry, tmp_path_factory):
    return npm_install(tmp_path_factory.mktemp("project"), *registry)


def test_the_archive_runs_the_demo(demo):
    assert json.loads(demo)["confidence"]["n"] > 0


def test_uvx_runs_the_demo_from_the_wheel(demo, tmp_path):
    alone = ["--offline", "--no-cache", "--no-index", "--python", sys.executable]
    wheels = ["--find-links", package("*.whl").parent]
    assert run("uvx", *alone, *wheels, "retrial", *DEMO, cwd=tmp_path).stdout == demo


def test_npx_runs_the_demo_from_the_tarballs(demo, registry, tmp_path):
    assert run("npx", "--yes", *registry, "retrial", *DEMO, cwd=tmp_path).stdout == demo


def test_every_copy_of_the_binary_has_the_licences():
    with zipfile.ZipFile(package("*.whl")) as wheel:
        listings = [wheel.namelist()]
    for tarball in map(package, ["*.tar.gz", BINARY]):
        with tarfile.open(tarball) as files:
            listings.append(files.getnames())
    for names in listings:
        assert {"LICENSE", "THIRD-PARTY-LICENSES"} <= {name.split("/")[-1] for name in names}


def test_the_launcher_passes_on_arguments_and_exit_codes(launcher, tmp_path):
    assert "no such file" in run(launcher, "replay", "no such file", cwd=tmp_path, code=2).stderr
    run(launcher, "corpus", "synth", "--cases", "20", "--output", "corpus", cwd=tmp_path)
    gate = [launcher, "gate", "corpus", "--baseline", "base.jsonl"]
    run(*gate, "--update", cwd=tmp_path)
    run(*gate, "--set", "verification.min_confidence=0.99", cwd=tmp_path, code=1)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGTERM"])
def test_a_signal_to_the_launcher_ends_the_binary_too(launcher, name):
    with subprocess.Popen([launcher, "replay", "-"], stdin=subprocess.PIPE, bufsize=0) as running:
        # More than a pipe holds, so the binary is reading by the time this returns.
        running.stdin.write(b" " * 2**20)
        running.send_signal(signal.Signals[name])
        assert running.wait(30) == -signal.Signals[name]
        with pytest.raises(BrokenPipeError):
            running.stdin.write(b" ")


def test_without_its_binary_the_launcher_says_what_to_do(registry, tmp_path):
    launcher = npm_install(tmp_path, *registry, "--omit=optional")
    assert "--include=optional" in run(launcher, "--version", cwd=tmp_path, code=2).stderr
