//! A seeded simulator of a reviewer. Everything it writes says that it is synthetic.
//!
//! Each case has its own random stream, so a larger corpus starts with the smaller one.

mod loops;
mod prose;
mod reviews;
mod transcripts;

use std::io::{self, Write};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Poisson};
use rayon::prelude::*;
use serde_json::Value;
use strum::{Display, EnumString, VariantArray, VariantNames};

/// The cases of each kind in the built-in demo.
pub const DEMO_CASES: u32 = 300;

/// A format that the simulator can write.
#[derive(Clone, Copy, Debug, Display, EnumString, VariantArray, VariantNames, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub enum SyntheticFile {
    /// Reviews, as a Gaston run artifact.
    Artifact,
    /// Their known bugs, as a Gaston label corpus.
    Bugs,
    /// Their false findings, as a label sheet.
    Labels,
    /// Agent phases, as a Gaston transcript file.
    Transcripts,
    /// Loops, as `review_rounds.json`.
    Rounds,
    /// The same reviews' confirmed findings, as a table.
    FindingsCsv,
    /// The same loops, as a table.
    LoopsCsv,
    /// The same loops, as folders of Codex reviews.
    Codex,
    /// The same loops, as a GitHub export.
    Github,
}

impl SyntheticFile {
    /// The outputs that hold every case once.
    pub const CORPUS: [Self; 5] =
        [Self::Artifact, Self::Bugs, Self::Labels, Self::Transcripts, Self::Rounds];
}

/// Writes one file's content.
pub type Fill<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// A corpus, defined by its seed and size.
#[derive(Clone, Copy, Debug)]
pub struct Simulator {
    /// The seed.
    pub seed: u64,
    /// The cases of each kind.
    pub cases: u32,
}

impl Simulator {
    /// Calls `save` with the relative path and content of each file of `output`.
    pub fn write<E>(
        self,
        output: SyntheticFile,
        mut save: impl FnMut(&str, Fill) -> Result<(), E>,
    ) -> Result<(), E> {
        match output {
            SyntheticFile::Artifact => {
                save("reviews.json", &|out| reviews::write_artifact(self, out))
            }
            SyntheticFile::Bugs => save("bugs.json", &|out| reviews::write_bugs(self, out)),
            SyntheticFile::Labels => save("labels.csv", &|out| reviews::write_labels(self, out)),
            SyntheticFile::Transcripts => {
                save("transcripts.json", &|out| transcripts::write(self, out))
            }
            SyntheticFile::Rounds => {
                save("review_rounds.json", &|out| loops::write_rounds(self, out))
            }
            SyntheticFile::FindingsCsv => {
                save("findings.csv", &|out| reviews::write_table(self, out))
            }
            SyntheticFile::LoopsCsv => save("loops.csv", &|out| loops::write_table(self, out)),
            SyntheticFile::Codex => loops::write_codex(self, save),
            SyntheticFile::Github => save("comments.json", &|out| loops::write_github(self, out)),
        }
    }

    /// The files of [`SyntheticFile::CORPUS`], in memory and in the order a folder would list them.
    pub fn corpus(self) -> Vec<(String, Vec<u8>)> {
        self.in_memory(&SyntheticFile::CORPUS)
    }

    /// The files of `outputs`, likewise.
    pub fn in_memory(self, outputs: &[SyntheticFile]) -> Vec<(String, Vec<u8>)> {
        let files_of = |&output: &SyntheticFile| {
            let mut files = Vec::new();
            let written = self.write(output, |name, fill| {
                let mut content = Vec::new();
                fill(&mut content).map(|()| files.push((format!("demo/{name}"), content)))
            });
            written.map(|()| files).expect("writing to memory cannot fail")
        };
        let mut files: Vec<_> = outputs.par_iter().flat_map_iter(files_of).collect();
        files.sort_by(|a, b| a.0.cmp(&b.0));
        files
    }

    /// Each case's number and random stream. `kind` keeps the kinds of case independent.
    fn streams(self, kind: u64) -> impl Iterator<Item = (u32, ChaCha8Rng)> {
        (1..=self.cases).map(move |number| {
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream(kind << 32 | u64::from(number));
            (number, rng)
        })
    }
}

fn poisson(rng: &mut ChaCha8Rng, mean: f64) -> u32 {
    Poisson::new(mean).map_or(0, |poisson| poisson.sample(rng) as u32)
}

/// Writes the members of `header` and then an array under `key`, an element a line.
fn write_list(
    out: &mut dyn Write,
    header: &Value,
    key: &str,
    items: impl Iterator<Item = Value>,
) -> io::Result<()> {
    let header = header.to_string();
    write!(out, "{},\"{key}\":", &header[..header.len() - 1])?;
    write_array(out, items)?;
    writeln!(out, "}}")
}

fn write_array(out: &mut dyn Write, items: impl Iterator<Item = Value>) -> io::Result<()> {
    write!(out, "[")?;
    for (index, item) in items.enumerate() {
        writeln!(out, "{}", if index > 0 { "," } else { "" })?;
        out.write_all(&serde_json::to_vec(&item)?)?;
    }
    write!(out, "\n]")
}
