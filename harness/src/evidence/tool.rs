//! The tools that a model may call, and their arguments.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::number::MAX_SAFE_INTEGER;

/// A tool that reads the change or the repository.
#[derive(Clone, Copy, Debug, Display, EnumString, IntoStaticStr, VariantArray, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "`purpose` is the documentation")]
pub enum Tool {
    ChangedFiles,
    DiffForFile,
    DiffForSourceLine,
    ReadFile,
    RepositoryTree,
    SearchCode,
    DependencySource,
    RepositoryTerminal,
}

/// A name, whether a call must give it, and what it takes.
pub(super) struct Parameter(pub(super) &'static str, pub(super) bool, pub(super) Takes);

#[derive(Clone, Copy)]
pub(super) enum Takes {
    /// From and to this many characters.
    Text(usize, usize),
    /// From and to this value.
    Integer(i64, i64),
    Either(&'static str, &'static str),
}

impl Tool {
    /// Every tool that a transcript may use.
    pub const ALL: &[Self] = Self::VARIANTS;
    /// Those that need nothing but git objects.
    pub const GIT: &[Self] = Self::ALL.split_at(6).0;

    /// The name that a model calls it by.
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn purpose(self) -> &'static str {
        match self {
            Self::ChangedFiles => "List the files of the change, a page at a time.",
            Self::DiffForFile => {
                "Read a changed file's patch. The optional range counts lines of the patch, not \
                 of the source: 200 by default, 400 at most."
            }
            Self::DiffForSourceLine => {
                "Read the patch around one source line: RIGHT for the new file, LEFT for the old."
            }
            Self::ReadFile => "Read up to 400 lines of a file at the head or base commit.",
            Self::RepositoryTree => "List the paths under a prefix at the head commit.",
            Self::SearchCode => "Find literal text at the head commit, ignoring case.",
            Self::DependencySource => "Find literal text in the locked version of a package.",
            Self::RepositoryTerminal => "Run one read-only shell pipeline in the repository.",
        }
    }

    pub(super) fn parameters(self) -> &'static [Parameter] {
        use Takes::*;
        const LINE: Takes = Integer(1, MAX_SAFE_INTEGER);
        const PATH: Parameter = Parameter("path", true, Text(1, usize::MAX));
        const QUERY: Parameter = Parameter("query", true, Text(2, 100));
        const MATCHES: Parameter = Parameter("limit", false, Integer(1, 20));
        match self {
            Self::ChangedFiles => &[
                Parameter("offset", false, Integer(0, 2999)),
                Parameter("limit", false, Integer(1, 100)),
            ],
            Self::DiffForFile => &[
                PATH,
                Parameter("patch_start_line", false, LINE),
                Parameter("patch_end_line", false, LINE),
            ],
            Self::DiffForSourceLine => &[
                PATH,
                Parameter("source_line", true, LINE),
                Parameter("side", true, Either("LEFT", "RIGHT")),
            ],
            Self::ReadFile => &[
                PATH,
                Parameter("ref", true, Either("head", "base")),
                Parameter("start_line", true, LINE),
                Parameter("end_line", true, LINE),
            ],
            Self::RepositoryTree => &[
                Parameter("prefix", false, Text(0, usize::MAX)),
                Parameter("limit", false, Integer(1, 500)),
            ],
            Self::SearchCode => {
                &[QUERY, Parameter("path_prefix", false, Text(0, usize::MAX)), MATCHES]
            }
            Self::DependencySource => &[Parameter("package", true, Text(1, 200)), QUERY, MATCHES],
            Self::RepositoryTerminal => &[Parameter("command", true, Text(1, 2000))],
        }
    }

    pub(crate) fn takes_integer(self, key: &str) -> bool {
        self.parameters().iter().any(|p| p.0 == key && matches!(p.2, Takes::Integer(..)))
    }

    /// The entry for a request's `tools`.
    pub(crate) fn definition(self) -> &'static Value {
        &DEFINITIONS[self as usize].0
    }

    pub(crate) fn definition_len(self) -> usize {
        DEFINITIONS[self as usize].1
    }
}

static DEFINITIONS: LazyLock<Vec<(Value, usize)>> = LazyLock::new(|| {
    let definitions = Tool::ALL.iter().map(|&tool| define(tool));
    definitions.map(|definition| (definition.clone(), definition.to_string().len())).collect()
});

fn define(tool: Tool) -> Value {
    let parameters = tool.parameters().iter();
    let required: Vec<_> = parameters.clone().filter(|p| p.1).map(|p| p.0).collect();
    let properties = parameters.map(|&Parameter(name, _, takes)| {
        let schema = match takes {
            Takes::Text(..) => json!({"type": "string"}),
            Takes::Integer(min, MAX_SAFE_INTEGER) => json!({"type": "integer", "minimum": min}),
            Takes::Integer(min, max) => json!({"type": "integer", "minimum": min, "maximum": max}),
            Takes::Either(a, b) => json!({"type": "string", "enum": [a, b]}),
        };
        (name.to_owned(), schema)
    });
    let parameters = json!({
        "type": "object",
        "properties": properties.collect::<Map<_, _>>(),
        "required": required,
        "additionalProperties": false,
    });
    let name = tool.name();
    json!({
        "type": "function",
        "function": {"name": name, "description": tool.purpose(), "parameters": parameters},
    })
}
