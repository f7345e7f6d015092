//! Reads a document's one long array on all cores, a batch at a time.
//!
//! JSON cannot be split without reading it, so each worker guesses where an element starts in
//! its chunk. A guess is kept only if the chunk before it ends exactly there. Otherwise that
//! chunk is read again from the right place, so a wrong guess costs time and never a result.

use memchr::memmem;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::{
    Malformed,
    cursor::{Cursor, Syntax},
};
use crate::InputError;

const CHUNK: usize = 128 << 10;
/// Few, so that one batch reuses the memory of the last.
const CHUNKS_PER_THREAD: usize = 12;

/// Where the array is, and what to call its elements in errors.
pub(crate) struct List<'a> {
    pub(crate) file: &'a str,
    pub(crate) bytes: &'a [u8],
    /// The top-level key that holds the array. A document that is itself an array also fits.
    pub(crate) key: &'static str,
    /// The key that names an element.
    pub(crate) name_key: &'static str,
    /// The member that elements depend on. If it comes after them, they wait for it.
    pub(crate) header_key: Option<&'static str>,
}

/// An element with its index, or the reason it has the wrong shape.
pub(crate) type Element<T> = Result<(usize, T), InputError>;

impl List<'_> {
    /// Passes on the other members as `H`, the elements in order, and the bytes they took.
    pub(crate) fn read<H, T>(
        &self,
        emit: impl FnMut(&H, Vec<Element<T>>, usize),
    ) -> Result<(), InputError>
    where
        H: DeserializeOwned,
        T: DeserializeOwned + Send,
    {
        self.read_in_chunks(CHUNK, emit)
    }

    fn read_in_chunks<H, T>(
        &self,
        chunk: usize,
        mut emit: impl FnMut(&H, Vec<Element<T>>, usize),
    ) -> Result<(), InputError>
    where
        H: DeserializeOwned,
        T: DeserializeOwned + Send,
    {
        let located = |syntax: Syntax| syntax.in_file(self.file, self.bytes);
        let mut cursor = Cursor::new(self.bytes);
        let mut header = Header::default();
        let is_object = cursor.eat(b'{');
        if is_object && !header.read_until(self.key, &mut cursor).map_err(located)? {
            return Err(InputError::new(self.file, format!("expected the key `{}`", self.key)));
        }
        if cursor.peek() != Some(b'[') {
            return Err(InputError::new(self.file, "expected an array").at(self.key));
        }

        let is_ready = !is_object || self.header_key.is_none_or(|key| header.has(key));
        let early: Option<H> = is_ready.then(|| header.parse(self.file)).transpose()?;
        let (mut waiting, mut count) = (Vec::new(), 0);
        let read = elements(&mut cursor, chunk, |batch, bytes| {
            let batch = batch.into_iter().map(|element| {
                count += 1;
                self.place(element, count - 1, is_object)
            });
            match &early {
                Some(header) => emit(header, batch.collect(), bytes),
                None => waiting.push((batch.collect(), bytes)),
            }
        });
        let read = read.and_then(|()| {
            while is_object && cursor.more(b'}')? {
                header.push(cursor.key()?, &mut cursor)?;
            }
            cursor.end()
        });
        if early.is_none() {
            let header = header.parse(self.file)?;
            waiting.into_iter().for_each(|(batch, bytes)| emit(&header, batch, bytes));
        }
        read.map_err(located)
    }

    fn place<T>(&self, element: Parsed<T>, index: usize, is_object: bool) -> Element<T> {
        element.map(|value| (index, value)).map_err(|failure| {
            let (malformed, text) = *failure;
            let parent = format!("{}[{index}]", if is_object { self.key } else { "" });
            let mut error = malformed.within(self.file, &parent);
            if let Some(name) = super::name_in(text, self.name_key) {
                error.message = format!("case {name}: {}", error.message);
            }
            error
        })
    }
}

/// The members beside the array, as text.
#[derive(Default)]
struct Header<'a>(Vec<(String, &'a [u8])>);

impl<'a> Header<'a> {
    /// Collects members up to `key`, and returns whether it was found.
    fn read_until(&mut self, key: &str, cursor: &mut Cursor<'a>) -> Result<bool, Syntax> {
        loop {
            let name = cursor.key()?;
            if name == key {
                return Ok(true);
            }
            self.push(name, cursor)?;
            if !cursor.more(b'}')? {
                return Ok(false);
            }
        }
    }

    fn push(&mut self, key: String, cursor: &mut Cursor<'a>) -> Result<(), Syntax> {
        cursor.skip().map(|value| self.0.push((key, value)))
    }

    fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    fn parse<H: DeserializeOwned>(&self, file: &str) -> Result<H, InputError> {
        let members = self.0.iter().map(|(key, value)| {
            [serde_json::Value::from(key.as_str()).to_string().as_bytes(), b":", value].concat()
        });
        let object = [b"{", members.collect::<Vec<_>>().join(&b',').as_slice(), b"}"].concat();
        super::value(&object).map_err(|malformed| malformed.within(file, ""))
    }
}

type Parsed<'a, T> = Result<T, Box<(Malformed, &'a [u8])>>;

/// Consecutive elements, and where reading them stopped.
struct Run<'a, T> {
    start: usize,
    elements: Vec<Parsed<'a, T>>,
    cursor: Cursor<'a>,
    /// Whether the array goes on.
    more: Result<bool, Syntax>,
}

fn elements<'a, T: DeserializeOwned + Send>(
    cursor: &mut Cursor<'a>,
    chunk: usize,
    mut emit: impl FnMut(Vec<Parsed<'a, T>>, usize),
) -> Result<(), Syntax> {
    cursor.expect(b'[')?;
    let mut more = Ok(!cursor.eat(b']'));
    // Elements written by one program open alike, up to the end of their first key.
    let opening = memchr::memchr_iter(b'"', cursor.rest()).nth(1).map_or(0, |quote| quote + 1);
    let opening = memmem::Finder::new(&cursor.rest()[..opening]);
    while matches!(more, Ok(true)) {
        let first = *cursor;
        let starts = (first.at..=first.bytes.len())
            .step_by(chunk)
            .take(CHUNKS_PER_THREAD * rayon::current_num_threads());
        let guesses: Vec<_> = (starts.collect::<Vec<_>>().into_par_iter().with_max_len(1))
            .map(|at| (at + chunk, guess(Cursor { at, ..first }, at + chunk, &opening)))
            .collect();
        let mut batch = Vec::new();
        for (end, guess) in guesses {
            if cursor.at < end && matches!(more, Ok(true)) {
                let right = guess.filter(|run| run.start == cursor.at);
                let run = right.unwrap_or_else(|| read_run(*cursor, end, Vec::new()));
                batch.extend(run.elements);
                (*cursor, more) = (run.cursor, run.more);
            }
        }
        emit(batch, cursor.at - first.at);
    }
    more.map(drop)
}

/// The run from the first place before `end` that opens and reads like an element.
fn guess<'a, T: DeserializeOwned>(
    from: Cursor<'a>,
    end: usize,
    opening: &memmem::Finder,
) -> Option<Run<'a, T>> {
    const TRIES: usize = 64;
    let window = &from.bytes[from.at..from.bytes.len().min(end + opening.needle().len() - 1)];
    opening.find_iter(window).take(TRIES).find_map(|offset| {
        let mut cursor = Cursor { at: from.at + offset, ..from };
        let first = cursor.value().ok()?;
        Some(Run { start: from.at + offset, ..read_run(cursor, end, vec![Ok(first)]) })
    })
}

/// Adds to `elements` those that start before `end`.
fn read_run<'a, T: DeserializeOwned>(
    mut cursor: Cursor<'a>,
    end: usize,
    mut elements: Vec<Parsed<'a, T>>,
) -> Run<'a, T> {
    let start = cursor.at;
    let mut more = if elements.is_empty() { Ok(true) } else { cursor.more(b']') };
    while cursor.at < end && matches!(more, Ok(true)) {
        more = read_one(&mut cursor).and_then(|element| {
            elements.push(element);
            cursor.more(b']')
        });
    }
    Run { start, elements, cursor, more }
}

fn read_one<'a, T: DeserializeOwned>(cursor: &mut Cursor<'a>) -> Result<Parsed<'a, T>, Syntax> {
    if let Ok(element) = cursor.value() {
        return Ok(Ok(element));
    }
    let text = cursor.skip()?;
    Ok(super::value(text).map_err(|malformed| Box::new((malformed, text))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};
    use serde_json::Value;

    use super::*;

    /// Nests elements inside elements, so that workers guess wrong.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Node {
        name: String,
        inner: Vec<Node>,
    }

    fn read(text: &str, chunk: usize) -> (Value, Vec<Element<Node>>, Result<(), InputError>) {
        let (bytes, header_key) = (text.as_bytes(), Some("late"));
        let list = List { file: "f", bytes, key: "all", name_key: "name", header_key };
        let (mut seen, mut all) = (Value::Null, Vec::new());
        let result = list.read_in_chunks(chunk, |header: &Value, batch, _| {
            seen = header.clone();
            all.extend(batch);
        });
        (seen, all, result)
    }

    #[test]
    fn a_malformed_element_is_named_and_hides_no_other() {
        let text =
            r#"{"all":[{"name":"a","inner":[{"name":1}]},{"name":"\ud83d","inner":[]}],"late":2}"#;
        let (header, all, result) = read(text, 8);
        assert_eq!((header["late"].as_u64(), result), (Some(2), Ok(())));
        assert_eq!(
            all[0].as_ref().unwrap_err().to_string(),
            "f: all[0].inner[0].name: case a: invalid type: integer `1`, expected a string"
        );
        assert_eq!(all[1].as_ref().unwrap().1.name, "\u{fffd}");
    }

    #[test]
    fn a_cut_file_gives_what_came_before_and_the_line() {
        let (_, all, result) = read("{\"all\":[\n{\"name\":\"a\",\"inner\":[]},\n{\"name\":\"b", 8);
        assert_eq!(all.len(), 1);
        assert!(result.unwrap_err().to_string().starts_with("f: line 3, column 10: the JSON ends"));
    }

    fn node() -> impl Strategy<Value = Node> {
        let leaf = r#"[a{}",\]]{0,6}"#.prop_map(|name| Node { name, inner: Vec::new() });
        leaf.prop_recursive(3, 12, 3, |inner| {
            prop::collection::vec(inner, 0..3).prop_map(|inner| Node { name: "n".into(), inner })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn chunks_of_any_size_give_what_serde_gives(
            nodes in prop::collection::vec(node(), 0..12), chunk in 1..200usize, pretty: bool,
        ) {
            let write = if pretty { serde_json::to_string_pretty } else { serde_json::to_string };
            let (_, all, result) = read(&write(&nodes).unwrap(), chunk);
            prop_assert_eq!(result, Ok(()));
            let all: Vec<_> = all.into_iter().map(Result::unwrap).collect();
            prop_assert_eq!(all, nodes.into_iter().enumerate().collect::<Vec<_>>());
        }
    }
}
