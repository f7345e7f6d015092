//! Which file is which round of which loop, and the table in which a user corrects that.

mod overrule;
mod table;

use std::{collections::HashMap, path::PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::{
    overrule::overrule,
    table::{Listing, READER},
};
use super::{
    LoopFiles,
    loop_files::{ReviewFile, RoundFiles},
    verdict::StatedVerdict,
};
use crate::{files::File, ids, model::Case};

/// Which file is which round of which loop.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Grouping {
    /// The loops that are kept as files, in the order of their ids.
    pub loops: Vec<GroupedLoop>,
    /// The files that read as reviews or are in a grouping table, and are in no loop.
    pub left_out: Vec<GroupedFile>,
}

/// The files of one loop.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GroupedLoop {
    pub id: String,
    pub grouped_by: GroupedBy,
    pub rounds: Vec<GroupedRound>,
}

/// What a loop's grouping rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GroupedBy {
    /// A grouping table lists all of its files.
    Table,
    /// The names of some or all of its files.
    Names,
    /// Names that can be read in two ways.
    AmbiguousNames,
}

/// The files that have one round number.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GroupedRound {
    pub round: u64,
    pub files: Vec<GroupedFile>,
}

/// One row of a grouping table.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GroupedFile {
    /// The path, as the user named it.
    pub file: String,
    /// What a grouping table says of its review.
    pub verdict: Option<StatedVerdict>,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    is_listed: bool,
}

impl Grouping {
    pub(crate) fn new(loops: &[LoopFiles], left_out: Vec<File>) -> Self {
        let mut loops: Vec<_> = loops.iter().map(GroupedLoop::new).collect();
        loops.sort_by(|a, b| ids::natural(&a.id, &b.id));
        // A table would join two loops that have one id.
        let mut takes = HashMap::<String, u32>::new();
        for found in &mut loops {
            let name = Case::name_of(&found.id).to_owned();
            let take = takes.entry(name.clone()).or_default();
            *take += 1;
            found.id = Case::id_of_take(&name, *take);
        }
        let mut left_out: Vec<_> =
            left_out.into_iter().map(|file| GroupedFile::new(&file.into())).collect();
        left_out.sort_by(|a, b| ids::natural(&a.file, &b.file));
        Self { loops, left_out }
    }
}

impl GroupedLoop {
    fn new(found: &LoopFiles) -> Self {
        let grouped_by = if found.all_doubts().next().is_some() {
            GroupedBy::AmbiguousNames
        } else if found.review_files().all(|form| form.is_listed) {
            GroupedBy::Table
        } else {
            GroupedBy::Names
        };
        let round = |(round, files): (u64, &RoundFiles)| GroupedRound {
            round,
            files: files.files.iter().map(GroupedFile::new).collect(),
        };
        Self {
            id: found.id.clone(),
            grouped_by,
            rounds: found.numbered_rounds().map(round).collect(),
        }
    }
}

impl GroupedFile {
    fn new(ReviewFile { file, verdict, is_listed, .. }: &ReviewFile) -> Self {
        Self {
            file: file.name(),
            verdict: *verdict,
            path: file.path.clone(),
            is_listed: *is_listed,
        }
    }
}
