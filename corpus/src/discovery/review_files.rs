//! Sorts review files into loops: by their names, and then by the grouping tables among the inputs.

use std::{collections::HashMap, fs, path::PathBuf};

use super::{
    detection::{Detection, detect},
    format::recognise,
    search::FoundSources,
    source_files::SourceFiles,
    unknown,
};
use crate::{
    InputError,
    files::{File, natural_order},
    readers::codex::{
        self, Likeness, LooseFile,
        grouping::{self, Grouping, Listing},
    },
};

/// Adds the loops among `loose_files` to `found`. A table that cannot be used is an error even in
/// a folder, since the guess that it corrects would be taken in its place.
pub(super) fn add_loops(
    found: &mut FoundSources,
    mut loose_files: Vec<LooseFile>,
) -> Result<(), InputError> {
    let tables = found.entries.iter().filter(|entry| entry.format().is(&grouping::READER));
    let listing = Listing::read(tables.flat_map(SourceFiles::files).collect())?;
    let listed_files = find_listed_files(found, &listing, &loose_files)?;

    loose_files.sort_by(|a, b| natural_order(&a.absolute_path, &b.absolute_path));
    let (mut loops, mut rest) = codex::arrange(loose_files);
    if !loops.is_empty() {
        found.inventory.naming.loop_aliases = codex::name_loops(&mut loops);
    }
    if !listing.is_empty() {
        loops = grouping::overrule(loops, &listing, &listed_files);
        rest.retain(|loose| !listed_files.contains_key(&Listing::key(&loose.file.path)));
    }

    let ignored_rows = listing.rows().filter(|(_, row)| row.is_left_out());
    let mut left_out: Vec<_> =
        ignored_rows.filter_map(|(key, _)| listed_files.get(key).cloned()).collect();
    found.inventory.ignored.extend(left_out.iter().map(File::name));
    for LooseFile { file, was_named, likeness, .. } in rest {
        if was_named {
            return Err(unknown::explain(&file)?);
        }
        found.inventory.ignored.push(file.name());
        if matches!(likeness, Likeness::Review | Likeness::Verdict) {
            left_out.push(file);
        }
    }
    found.grouping = Grouping::new(&loops, left_out);
    found.entries.extend(loops.into_iter().map(SourceFiles::CodexLoop));
    Ok(())
}

/// The listed files that exist, whether or not they are among the inputs. The others are reported.
fn find_listed_files(
    found: &mut FoundSources,
    listing: &Listing,
    loose_files: &[LooseFile],
) -> Result<HashMap<PathBuf, File>, InputError> {
    let mut files = HashMap::new();
    if listing.is_empty() {
        return Ok(files);
    }
    let inputs: HashMap<_, _> =
        loose_files.iter().map(|loose| (Listing::key(&loose.file.path), &loose.file)).collect();
    for (key, row) in listing.rows() {
        if let Some(&file) = inputs.get(key) {
            files.insert(key.clone(), file.clone());
            continue;
        }
        let Some(metadata) = fs::metadata(&row.path).ok().filter(fs::Metadata::is_file) else {
            let error = row.error(
                "is missing, or is not a file; correct the path, which is relative to the table, \
                 or remove the row",
            );
            match row.is_left_out() {
                true => found.inventory.notes.push(error.into()),
                false => found.inventory.errors.push(error),
            }
            continue;
        };
        let file = File::on_disk(row.path.clone(), metadata.len(), recognise);
        if let Ok(Detection::Known(format, _)) = detect(&file)
            && !format.is(&codex::READER)
        {
            let fault = format!("is not a review file but is read as: {format}; remove the row");
            return Err(row.error(&fault));
        }
        files.insert(key.clone(), file);
    }
    Ok(files)
}
