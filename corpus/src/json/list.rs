//! Reads a document that is one long array, with a few members beside it.

use serde::de::DeserializeOwned;

use super::{
    elements::{Array, BLOCK, Parsed},
    reader::{ReadFailure, WindowReader},
};
use crate::{InputError, files::Blocks};

/// What is read at first of the members before the array, and of those after it.
const HEADER_BYTES: usize = 4 << 10;

/// Where the array is, and what to call its elements in errors.
pub(crate) struct List<'a> {
    pub(crate) blocks: &'a Blocks,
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
        self.read_in_blocks(BLOCK, emit)
    }

    fn read_in_blocks<H, T>(
        &self,
        block: usize,
        mut emit: impl FnMut(&H, Vec<Element<T>>, usize),
    ) -> Result<(), InputError>
    where
        H: DeserializeOwned,
        T: DeserializeOwned + Send,
    {
        let file = &self.blocks.name;
        let located = |stop: ReadFailure| stop.located_in(self.blocks);
        let mut reader = WindowReader::new(self.blocks, 0, block.min(HEADER_BYTES))?;
        let mut header = MembersBeside::default();
        let is_object = reader.step(|cursor| Ok(cursor.eat(b'{'))).map_err(located)?;
        if is_object && !header.read_until(self.key, &mut reader).map_err(located)? {
            return Err(InputError::new(file, format!("expected the key `{}`", self.key)));
        }
        if reader.step(|cursor| Ok(cursor.peek())).map_err(located)? != Some(b'[') {
            return Err(InputError::new(file, "expected an array").at(self.key));
        }

        let is_ready = !is_object || self.header_key.is_none_or(|key| header.has(key));
        let early: Option<H> = is_ready.then(|| header.parse(file)).transpose()?;
        let mut waiting = Vec::new();
        let mut count = 0;
        let array = Array { blocks: self.blocks, name_key: self.name_key, block };
        let read = array.read(reader.at, |batch, bytes| {
            let batch = batch.into_iter().map(|element| {
                count += 1;
                self.place(element, count - 1, is_object)
            });
            match &early {
                Some(header) => emit(header, batch.collect(), bytes),
                None => waiting.push((batch.collect(), bytes)),
            }
        });
        let read = read.and_then(|end| {
            let mut reader = WindowReader::new(self.blocks, end, block.min(HEADER_BYTES))?;
            while is_object && reader.step(|cursor| cursor.more(b'}'))? {
                header.push(reader.step(|cursor| cursor.key())?, &mut reader)?;
            }
            reader.step(|cursor| cursor.end())
        });
        if let Err(ReadFailure::Input(error)) = read {
            return Err(error);
        }
        if early.is_none() {
            let header = header.parse(file)?;
            waiting.into_iter().for_each(|(batch, bytes)| emit(&header, batch, bytes));
        }
        read.map_err(located)
    }

    fn place<T>(&self, element: Parsed<T>, index: usize, is_object: bool) -> Element<T> {
        element.map(|value| (index, value)).map_err(|misfit| {
            let parent = format!("{}[{index}]", if is_object { self.key } else { "" });
            let mut error = misfit.malformed.within(&self.blocks.name, &parent);
            if let Some(name) = misfit.name {
                error.message = format!("case {name}: {}", error.message);
            }
            error
        })
    }
}

/// The members beside the array, as text.
#[derive(Default)]
struct MembersBeside(Vec<(String, Vec<u8>)>);

impl MembersBeside {
    /// Collects members up to `key`, and returns whether it was found.
    fn read_until(&mut self, key: &str, reader: &mut WindowReader) -> Result<bool, ReadFailure> {
        loop {
            let name = reader.step(|cursor| cursor.key())?;
            if name == key {
                return Ok(true);
            }
            self.push(name, reader)?;
            if !reader.step(|cursor| cursor.more(b'}'))? {
                return Ok(false);
            }
        }
    }

    fn push(&mut self, key: String, reader: &mut WindowReader) -> Result<(), ReadFailure> {
        let value = reader.step(|cursor| cursor.skip().map(<[u8]>::to_vec))?;
        self.0.push((key, value));
        Ok(())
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::{Deserialize, Serialize};
    use serde_json::Value;

    use super::*;
    use crate::files::Content;

    /// Nests elements inside elements, so that workers guess wrong.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Node {
        name: String,
        inner: Vec<Node>,
    }

    fn read(text: &str, block: usize) -> (Value, Vec<Element<Node>>, Result<(), InputError>) {
        let blocks = &Blocks::holding("f".as_ref(), Content::new(text.into()).into());
        let list = List { blocks, key: "all", name_key: "name", header_key: Some("late") };
        let mut seen = Value::Null;
        let mut all = Vec::new();
        let result = list.read_in_blocks(block, |header: &Value, batch, _| {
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
        fn blocks_of_any_size_give_what_serde_gives(
            nodes in prop::collection::vec(node(), 0..12), block in 1..200usize, pretty: bool,
        ) {
            let write = if pretty { serde_json::to_string_pretty } else { serde_json::to_string };
            let (_, all, result) = read(&write(&nodes).unwrap(), block);
            prop_assert_eq!(result, Ok(()));
            let all: Vec<_> = all.into_iter().map(Result::unwrap).collect();
            prop_assert_eq!(all, nodes.into_iter().enumerate().collect::<Vec<_>>());
        }

        #[test]
        fn a_damaged_document_reads_the_same_in_blocks_as_in_one_piece(
            nodes in prop::collection::vec(node(), 0..8), block in 1..100usize,
            place: prop::sample::Index, removed in prop_oneof![0..3usize, Just(usize::MAX)],
            inserted in prop::sample::select(vec!["", "\"", ",", "]", "\n", "12.5e3,", "null,", r"\ud83d", r"\u"]),
        ) {
            let all = serde_json::to_string_pretty(&nodes).unwrap();
            let mut text = format!("{{\"early\": 1234, \"all\": {all}, \"late\": 5678}}  ");
            let start = place.index(text.len());
            text.replace_range(start..text.len().min(start.saturating_add(removed)), inserted);
            prop_assert_eq!(read(&text, block), read(&text, 1 << 20));
        }
    }
}
