//! JSON, for programs.

use std::io::{self, Write};

use serde::Serialize;

/// Writes `result` with two-space indent and a final newline.
pub fn write(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, result)?;
    writeln!(out)?;
    out.flush()
}
