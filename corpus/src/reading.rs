//! What a reader of a format is: how it knows its files, what it is given, and what it hands over.

use rayon::prelude::*;

use crate::{
    InputError,
    files::{Blocks, File, Storage},
    json::{Element, Outline},
    model::{Case, Origin, SourceNote, labels::Labels},
    table::TableKind,
};

/// One format that can be an input. `discovery/format.rs` lists them all.
#[derive(Debug)]
pub struct Reader {
    /// What JSON results and packs call the format.
    pub key: &'static str,
    /// What people are shown.
    pub name: &'static str,
    pub(crate) detector: Detector,
    pub(crate) holds: Holds,
    pub(crate) read_cases: ReadCases,
    /// Labels are read first, since they are needed before any case is.
    pub(crate) read_labels: Option<ReadLabels>,
    pub(crate) storage: Storage,
}

/// How a format is known from the start of a file. The surer kinds come first, and are tried first.
#[derive(Debug, strum::EnumCount)]
pub(crate) enum Detector {
    Signature(fn(&[u8]) -> bool),
    JsonKeys(fn(&Outline) -> bool),
    TableHeader(TableKind),
    Wording(fn(&Outline, &[u8]) -> bool),
}

impl Detector {
    pub(crate) const KINDS: u8 = <Self as strum::EnumCount>::COUNT as u8;

    /// When it is tried, counting from 0.
    pub(crate) fn turn(&self) -> u8 {
        match self {
            Self::Signature(_) => 0,
            Self::JsonKeys(_) => 1,
            Self::TableHeader(_) => 2,
            Self::Wording(_) => 3,
        }
    }
}

/// Which other sources could hold the same cases, and so must be compared with this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    NoCases,
    /// Cases that no other format could give.
    CasesOfItsOwn,
    Loops,
    AnyCase,
}

#[derive(Debug)]
pub(crate) enum ReadCases {
    /// There are none, or they are read from files that are first sorted into loops.
    NotByFile,
    EachFile(fn(&Blocks, &ReadOptions, Emit) -> Result<(), InputError>),
    /// A case may be spread over several files. The reader also gets a name for all of them.
    AllFilesTogether(fn(&str, &[File], &ReadOptions) -> Result<Batch, InputError>),
}

pub(crate) type ReadLabels = fn(&Blocks) -> Result<Labels, InputError>;

impl Reader {
    /// A format of data that holds neither cases nor labels, until they are filled in.
    pub(crate) const fn new(key: &'static str, name: &'static str, detector: Detector) -> Self {
        Self {
            key,
            name,
            detector,
            holds: Holds::NoCases,
            read_cases: ReadCases::NotByFile,
            read_labels: None,
            storage: Storage::Data,
        }
    }

    pub(crate) fn origin(&self, path: impl Into<String>) -> Origin {
        Origin::new(path, self.key)
    }
}

/// How much of each case to decode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// Only what the rules read. A reader may leave prose out.
    #[default]
    Outcomes,
    /// The models' prose too.
    Prose,
}

/// How to read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// How much to decode.
    pub detail: Detail,
    /// Whether tables give confidence from 0 to 100.
    pub percent_confidence: bool,
    /// The one bot whose comments count in a GitHub export.
    pub reviewer: Option<String>,
    /// Whether a GitHub export is read for a check that gates a merge. A bot's signature is then not
    /// believed of a person, who could paste it, and our own findings stop counting once resolved.
    pub is_for_a_check: bool,
    /// Whether equal cases in sources of one format are runs that came out alike, and not copies.
    pub keep_equal_runs: bool,
    /// Whether to hash each source, for a report's provenance.
    pub hash: bool,
}

/// Takes a reader's batches, in order.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(Batch);

/// Some of a source's cases.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) cases: Vec<Case>,
    /// Cases that are malformed. They do not stop the others.
    pub(crate) errors: Vec<InputError>,
    /// What a user should know about the source as a whole.
    pub(crate) notes: Vec<SourceNote>,
    /// The name of each case whose first row spells it otherwise, and that spelling.
    pub(crate) first_spellings: Vec<(String, String)>,
    /// How much of the source this took, for progress.
    pub(crate) bytes: usize,
}

impl Batch {
    /// Turns list elements into cases. `case` also gets each one's index in the list.
    pub(crate) fn convert<T: Send>(
        elements: Vec<Element<T>>,
        bytes: usize,
        case: impl Fn(usize, T) -> Case + Sync,
    ) -> Self {
        let (cases, errors) = elements.into_par_iter().partition_map(|element| match element {
            Ok((index, element)) => rayon::iter::Either::Left(case(index, element)),
            Err(error) => rayon::iter::Either::Right(error),
        });
        Self { cases, errors, bytes, ..Self::default() }
    }
}
