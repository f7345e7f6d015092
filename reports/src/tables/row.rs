//! The columns and cells of a row struct, in the order of its fields.
//!
//! The csv crate can serialise structs too. But it gives an empty table no header, refuses
//! `#[serde(flatten)]`, and would write text past the guard against formulas.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{
    Serialize, Serializer,
    ser::{Error as _, Impossible, SerializeMap, SerializeStruct},
};
use serde_json::{Error, Value};

/// A struct whose fields are numbers, booleans, text or flattened structs of those.
/// No field may be skipped.
pub(super) trait CsvRow: Serialize + JsonSchema {
    fn columns() -> Vec<String> {
        let mut generator = SchemaSettings::default().for_serialize().into_generator();
        // A schema sorts its `properties`, but lists the `required` ones as they are declared.
        let schema = Self::json_schema(&mut generator);
        let names = schema.get("required").and_then(Value::as_array).into_iter().flatten();
        names.filter_map(Value::as_str).map(String::from).collect()
    }

    fn append_cells(&self, cells: &mut Vec<Value>) {
        self.serialize(CellCollector(cells)).expect("a row is a struct of plain values");
    }
}

impl<T: Serialize + JsonSchema> CsvRow for T {}

struct CellCollector<'a>(&'a mut Vec<Value>);

impl SerializeStruct for CellCollector<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: ?Sized + Serialize>(&mut self, _: &str, cell: &T) -> Result<(), Error> {
        self.serialize_value(cell)
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

/// A struct with a flattened field is serialised as a map.
impl SerializeMap for CellCollector<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: ?Sized + Serialize>(&mut self, _: &T) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_value<T: ?Sized + Serialize>(&mut self, cell: &T) -> Result<(), Error> {
        self.0.push(serde_json::to_value(cell)?);
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        Ok(())
    }
}

type Never = Impossible<(), Error>;

macro_rules! refuse {
    ($($method:ident $(<$any:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method $(<$any: ?Sized + Serialize>)? (self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error::custom("a row must be a struct"))
        }
    )*};
}

impl Serializer for CellCollector<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeStruct = Self;
    type SerializeMap = Self;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self)
    }

    refuse! {
        serialize_bool(bool) -> ();
        serialize_i8(i8) -> ();
        serialize_i16(i16) -> ();
        serialize_i32(i32) -> ();
        serialize_i64(i64) -> ();
        serialize_u8(u8) -> ();
        serialize_u16(u16) -> ();
        serialize_u32(u32) -> ();
        serialize_u64(u64) -> ();
        serialize_f32(f32) -> ();
        serialize_f64(f64) -> ();
        serialize_char(char) -> ();
        serialize_str(&str) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_some<T>(&T) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&str) -> ();
        serialize_unit_variant(&str, u32, &str) -> ();
        serialize_newtype_struct<T>(&str, &T) -> ();
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&str, usize) -> Never;
        serialize_tuple_variant(&str, u32, &str, usize) -> Never;
        serialize_struct_variant(&str, u32, &str, usize) -> Never;
    }
}
