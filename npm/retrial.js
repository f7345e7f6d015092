#!/usr/bin/env node
// Runs the binary from this platform's package, and ends as it does.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `retrial-${platform}`;
  if (!(name in require("./package.json").optionalDependencies)) {
    fail(`retrial has no binary for ${platform}. Build it from source with Cargo.`);
  }
  try {
    return require.resolve(`${name}/retrial${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    fail(`${name} holds the binary, and is not installed. Install retrial again with --include=optional.`);
  }
}

// Listening first leaves no moment in which a signal ends only the launcher.
for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"]) {
  process.on(signal, () => child.kill(signal));
}
const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });

child.on("error", (error) => fail(`retrial could not run: ${error.message}`));
child.on("exit", (code, signal) => {
  // Node survives some signals, so the code that a shell would give stands in for those.
  process.exitCode = code ?? 128 + constants.signals[signal];
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
