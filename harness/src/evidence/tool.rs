//! The tools that a model may call, and their arguments.

use std::sync::LazyLock;

use retrial_wire::{ToolDefinition, canonical};
use serde_json::{Map, Value, json};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::{
    number::{MAX_SAFE_INTEGER, integer},
    text::trim,
};

/// A tool that reads the change or the repository.
#[derive(Clone, Copy, Debug, Display, EnumString, IntoStaticStr, VariantArray, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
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
struct Parameter(&'static str, bool, Takes);

#[derive(Clone, Copy)]
enum Takes {
    /// From and to this many characters.
    Text(usize, usize),
    /// From and to this value.
    Integer(i64, i64),
    Either(&'static str, &'static str),
}

impl Tool {
    /// Every tool that a transcript may use.
    pub const ALL: &[Self] = Self::VARIANTS;
    /// Those that every review has.
    pub const GIT: &[Self] = Self::ALL.split_at(6).0;
    pub(crate) const GIT_AND_TERMINAL: &[Self] = &[
        Self::ChangedFiles,
        Self::DiffForFile,
        Self::DiffForSourceLine,
        Self::ReadFile,
        Self::RepositoryTree,
        Self::SearchCode,
        Self::RepositoryTerminal,
    ];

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
            Self::ReadFile => {
                "Read up to 400 lines of a file at the head or base commit. Long lines make it \
                 stop sooner: see endLine."
            }
            Self::RepositoryTree => "List the paths under a prefix at the head commit.",
            Self::SearchCode => "Find literal text at the head commit, ignoring case.",
            Self::DependencySource => {
                "Find literal text, ignoring case, in the source of a dependency as the lockfile pins it. Give the \
                 package as name or name@version."
            }
            Self::RepositoryTerminal => {
                "Explore the head commit with one pipeline of rg, grep, find, ls, cat, head, tail, wc, \
                 sort, uniq, cut and sed -n, without redirections, `;` or `&&`. Its output cannot be \
                 cited, so confirm what matters with read_file or a patch."
            }
        }
    }

    fn parameters(self) -> &'static [Parameter] {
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

    /// What is wrong with `arguments`, in words for the model.
    pub(crate) fn check(self, arguments: &Value) -> Result<(), String> {
        let given = arguments.as_object().ok_or("The arguments must be one JSON object.")?;
        let parameters = self.parameters();
        if let Some(key) = given.keys().find(|key| parameters.iter().all(|p| p.0 != *key)) {
            return Err(format!("{self} has no argument `{key}`."));
        }
        parameters.iter().try_for_each(|&Parameter(name, is_required, takes)| {
            match &arguments[name] {
                Value::Null if !is_required => Ok(()),
                value => takes.check(value).map_err(|wanted| format!("`{name}` must be {wanted}.")),
            }
        })
    }

    pub(crate) fn definition(self) -> &'static ToolDefinition {
        &DEFINITIONS[self as usize].0
    }

    pub(crate) fn definition_len(self) -> usize {
        DEFINITIONS[self as usize].1
    }
}

impl Takes {
    fn check(self, value: &Value) -> Result<(), String> {
        let text = value.as_str().map(trim);
        let length = text.map(|text| text.chars().count());
        match self {
            Self::Text(min, max) if length.is_some_and(|n| (min..=max).contains(&n)) => Ok(()),
            Self::Text(_, usize::MAX) => Err("a path".to_owned()),
            Self::Text(min, max) => Err(format!("a string of {min} to {max} characters")),
            Self::Integer(min, max) if integer(value).is_some_and(|n| min <= n && n <= max) => {
                Ok(())
            }
            Self::Integer(min, MAX_SAFE_INTEGER) => Err(format!("an integer of at least {min}")),
            Self::Integer(min, max) => Err(format!("an integer from {min} to {max}")),
            Self::Either(a, b) if text == Some(a) || text == Some(b) => Ok(()),
            Self::Either(a, b) => Err(format!("{a} or {b}")),
        }
    }
}

static DEFINITIONS: LazyLock<Vec<(ToolDefinition, usize)>> = LazyLock::new(|| {
    let with_len = |definition| {
        let len = canonical::tool_text(&definition).len();
        (definition, len)
    };
    Tool::ALL.iter().copied().map(define).map(with_len).collect()
});

fn define(tool: Tool) -> ToolDefinition {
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
    ToolDefinition { name: tool.name(), description: tool.purpose(), parameters }
}
