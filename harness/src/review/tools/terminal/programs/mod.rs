//! The simulated programs. Each turns its arguments into a stage.

mod cat;
mod cut;
mod find;
mod find_expression;
mod grep;
mod head_tail;
mod ls;
mod rg;
mod search;
mod search_options;
mod search_printer;
mod sed;
mod sed_script;
mod sort;
mod sort_key;
mod uniq;
mod wc;

use super::{
    refusal::Refusal,
    stage::{Shell, Stage},
};

pub(super) fn plan(words: &[String], shell: &mut Shell) -> Result<Stage, Refusal> {
    let (program, arguments) = words.split_first().ok_or(Refusal::EmptyStage)?;
    match program.as_str() {
        "cat" => cat::plan(arguments, shell),
        "cut" => cut::plan(arguments, shell),
        "find" => find::plan(arguments, shell),
        "grep" => grep::plan(arguments, shell),
        "head" => head_tail::plan_head(arguments, shell),
        "ls" => ls::plan(arguments, shell),
        "rg" => rg::plan(arguments, shell),
        "sed" => sed::plan(arguments, shell),
        "sort" => sort::plan(arguments, shell),
        "tail" => head_tail::plan_tail(arguments, shell),
        "uniq" => uniq::plan(arguments, shell),
        "wc" => wc::plan(arguments, shell),
        _ => Err(Refusal::Program(program.clone())),
    }
}
