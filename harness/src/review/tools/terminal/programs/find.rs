//! `find`.

use super::find_expression::{self, Expression};
use crate::review::tools::terminal::{
    output::Output,
    refusal::Refusal,
    stage::{Shell, Stage},
    workspace::{Kind, Visit, folder_and_name},
};

pub(super) fn plan(arguments: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let is_path = |word: &&String| !word.starts_with('-') && !matches!(word.as_str(), "!" | "(");
    let (paths, words) = arguments.split_at(arguments.iter().take_while(is_path).count());
    let query = find_expression::read(words)?;
    let mut output = Output::default();
    for start in shell.find_all(paths, ".")? {
        shell.walk(start, |visit, _| {
            let mut test = Test { visit, output: &mut output, is_pruned: false };
            if visit.depth >= query.min_depth {
                test.passes(&query.expression);
            }
            !test.is_pruned && visit.depth < query.max_depth
        })?;
    }
    Ok(Stage::listing(output, shell.problems.is_failure().into()))
}

/// The expression at work on one path.
struct Test<'a> {
    visit: &'a Visit<'a>,
    output: &'a mut Output,
    is_pruned: bool,
}

impl Test<'_> {
    fn passes(&mut self, expression: &Expression) -> bool {
        let Visit { node, shown, .. } = self.visit;
        match expression {
            Expression::Any(alternatives) => alternatives.iter().any(|each| self.passes(each)),
            Expression::All(terms) => terms.iter().all(|each| self.passes(each)),
            Expression::Not(inner) => !self.passes(inner),
            Expression::Name(glob) => glob.matches(folder_and_name(shown.trim_end_matches('/')).1),
            Expression::Path(glob) => glob.matches(shown),
            Expression::Type(kinds) if node.is_folder() => kinds.contains(&Kind::Folder),
            Expression::Type(kinds) => kinds.contains(&node.kind),
            Expression::Size { ordering, amount, unit } => {
                node.size.div_ceil(*unit).cmp(amount) == *ordering
            }
            Expression::Empty => node.kind == Kind::File && node.size == 0,
            Expression::Prune => {
                self.is_pruned = true;
                true
            }
            Expression::Print => {
                self.output.write_line(shown);
                true
            }
            Expression::True => true,
        }
    }
}
