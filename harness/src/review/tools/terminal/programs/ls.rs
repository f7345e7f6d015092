//! `ls`, as it prints to a pipe.

use crate::review::tools::terminal::{
    options::{
        self,
        Effect::{AlreadyOneOf, AlreadySo, Flag},
        Options,
    },
    output::Output,
    problems::Unread,
    refusal::Refusal,
    stage::{Shell, Stage},
    workspace::{Kind, Node, Visit, join},
};

const OPTIONS: &Options<Ls> = &[
    ("-1", AlreadySo),
    ("-a --all", Flag(|ls| ls.hidden = Hidden::WithDots)),
    ("-A --almost-all", Flag(|ls| ls.hidden = Hidden::Shown)),
    ("-R --recursive", Flag(|ls| ls.is_recursive = true)),
    ("-d --directory", Flag(|ls| ls.lists_folders_themselves = true)),
    ("-p", Flag(|ls| ls.marks_folders = true)),
    ("-r --reverse", Flag(|ls| ls.is_reversed = true)),
    ("-l", Flag(|ls| ls.is_long = true)),
    ("-h --human-readable", Flag(|ls| ls.rounds_sizes = true)),
    ("--color", AlreadyOneOf("never or auto")),
];

#[derive(Default, PartialEq, Eq)]
enum Hidden {
    #[default]
    Omitted,
    Shown,
    /// With `.` and `..` as well.
    WithDots,
}

#[derive(Default)]
struct Ls {
    hidden: Hidden,
    is_recursive: bool,
    lists_folders_themselves: bool,
    marks_folders: bool,
    is_reversed: bool,
    is_long: bool,
    rounds_sizes: bool,
}

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (ls, mut paths) = options::read(arguments, &[OPTIONS])?;
    paths.sort_by(|a, b| ls.compare(a, b));
    let is_opened = |visit: &Visit| visit.node.is_folder() && !ls.lists_folders_themselves;
    let (mut pending, files): (Vec<_>, Vec<_>) =
        shell.find_all(&paths, ".")?.into_iter().partition(is_opened);
    let mut output = Output::default();
    for file in files {
        output.write_line(ls.row(&file.shown, file.node));
    }
    pending.reverse();
    while let Some(folder) = pending.pop() {
        if output.bytes_written() > 0 {
            output.write("\n");
        }
        if ls.is_recursive || paths.len() > 1 {
            output.write_line(format!("{}:", folder.shown));
        }
        if folder.node.kind == Kind::Submodule {
            shell.problems.unread(&folder.shown, Unread::Submodule);
        }
        let entries = ls.entries(folder.node, shell.workspace.children(folder.node)?);
        for &(name, node) in &entries {
            output.write_line(ls.row(name, node));
        }
        for (name, node) in entries.into_iter().rev() {
            if ls.is_recursive && node.is_folder() && !matches!(name, "." | "..") {
                pending.push(Visit {
                    node,
                    shown: join(&folder.shown, name),
                    depth: folder.depth + 1,
                });
            }
        }
    }
    Ok(Stage::listing(output, if shell.problems.is_failure() { 2 } else { 0 }))
}

impl Ls {
    fn compare(&self, a: &str, b: &str) -> std::cmp::Ordering {
        if self.is_reversed { b.cmp(a) } else { a.cmp(b) }
    }

    fn entries<'a>(&self, folder: Node<'a>, children: Vec<Node<'a>>) -> Vec<(&'a str, Node<'a>)> {
        let mut entries: Vec<_> = children.into_iter().map(|node| (node.name(), node)).collect();
        match self.hidden {
            Hidden::Omitted => entries.retain(|(_, node)| !node.is_hidden()),
            Hidden::Shown => {}
            Hidden::WithDots => entries.extend([(".", folder), ("..", folder)]),
        }
        entries.sort_by(|(a, _), (b, _)| self.compare(a, b));
        entries
    }

    /// A long row has only a kind and a size, because a commit holds no owners or times.
    fn row(&self, name: &str, node: Node) -> String {
        let mark = if self.marks_folders && node.is_folder() { "/" } else { "" };
        if !self.is_long {
            return format!("{name}{mark}");
        }
        let (kind, size) = match node.kind {
            Kind::File => ('-', self.size(node.size)),
            Kind::Link => ('l', self.size(node.size)),
            Kind::Folder | Kind::Submodule => ('d', "-".into()),
        };
        format!("{kind} {size:>9} {name}{mark}")
    }

    fn size(&self, bytes: usize) -> String {
        let units = [(1 << 20, 'M'), (1 << 10, 'K')];
        match units.into_iter().find(|&(unit, _)| self.rounds_sizes && bytes >= unit) {
            Some((unit, letter)) => format!("{:.1}{letter}", bytes as f64 / unit as f64),
            None => bytes.to_string(),
        }
    }
}
