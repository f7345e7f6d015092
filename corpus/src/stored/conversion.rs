//! Converts between the types of a file and those of the model.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Arc,
};

use retrial_harness::{
    agent::{PhaseName, Signature},
    evidence::Ranges,
    finding::{CandidateId, Confidence, Fingerprint},
    policy::{IgnoredPaths, Settings},
    text::Prose,
};

/// The form in which a file holds a [`Self::Model`].
///
/// This is `From` in both directions, except that it reaches through `Vec`, `Option` and the like.
pub(crate) trait Stored {
    type Model;

    fn store(model: Self::Model) -> Self;

    fn restore(self) -> Self::Model;
}

/// Declares stored types that have the same shape as a type of the model, with both conversions.
///
/// Each member gives its name in the file, its name in the model and its stored type:
///
/// ```text
/// stored! {
///     struct Usage for model::Usage { "costUsd" => cost_usd: Option<f64>, }
///     enum Side for model::Side { "LEFT" => Left, "RIGHT" => Right, }
/// }
/// ```
///
/// A member that the model gains does not compile until the format has dealt with it. A struct
/// that ends in `..Default::default()` leaves such fields at their defaults instead.
macro_rules! stored {
    () => {};
    (
        $(#[$attribute:meta])*
        struct $name:ident for $model:ty {
            $($(#[$field_attribute:meta])* $key:literal => $field:ident: $stored:ty,)*
            $(..$defaults:expr)?
        }
        $($further:tt)*
    ) => {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $(#[$attribute])*
        pub(crate) struct $name {
            $($(#[$field_attribute])* #[serde(rename = $key)] pub(crate) $field: $stored,)*
        }

        impl Stored for $name {
            type Model = $model;

            fn store(model: $model) -> Self {
                Self { $($field: Stored::store(model.$field),)* }
            }

            #[allow(clippy::needless_update, reason = "it is for fields that come later")]
            fn restore(self) -> $model {
                Self::Model { $($field: self.$field.restore(),)* $(..$defaults)? }
            }
        }

        stored! { $($further)* }
    };
    (
        $(#[$attribute:meta])*
        enum $name:ident for $model:ty {$(
            $(#[$variant_attribute:meta])*
            $key:literal => $variant:ident
            $(($value:ident: $value_type:ty))?
            $({ $($(#[$field_attribute:meta])* $field_key:literal => $field:ident: $stored:ty),* $(,)? })?,
        )*}
        $($further:tt)*
    ) => {
        #[derive(Clone, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        $(#[$attribute])*
        pub(crate) enum $name {$(
            $(#[$variant_attribute])*
            #[serde(rename = $key)]
            $variant
            $(($value_type))?
            $({ $($(#[$field_attribute])* #[serde(rename = $field_key)] $field: $stored),* })?,
        )*}

        impl Stored for $name {
            type Model = $model;

            fn store(model: $model) -> Self {
                type Model = $model;
                match model {$(
                    Model::$variant $(($value))? $({ $($field),* })? => Self::$variant
                        $((Stored::store($value)))? $({ $($field: Stored::store($field)),* })?,
                )*}
            }

            fn restore(self) -> $model {
                type Model = $model;
                match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? => Model::$variant
                        $(($value.restore()))? $({ $($field: $field.restore()),* })?,
                )*}
            }
        }

        stored! { $($further)* }
    };
}

pub(crate) use stored;

macro_rules! stored_as_they_are {
    ($($plain:ty),*) => {$(
        impl Stored for $plain {
            type Model = Self;

            fn store(model: Self) -> Self {
                model
            }

            fn restore(self) -> Self {
                self
            }
        }
    )*};
}

stored_as_they_are!(bool, u16, i32, u32, u64, usize, i64, f64, String, Cow<'static, str>);
stored_as_they_are!([u32; 4], Range<u64>, BTreeSet<u64>);

// These are numbers, texts or lists of them, so no name in the code is part of their form.
stored_as_they_are!(CandidateId, Confidence, IgnoredPaths, PhaseName, Prose, Ranges, Signature);
stored_as_they_are!(Fingerprint);

// Its keys and words are those of `retrial.toml`, which are spelt out where they are defined.
stored_as_they_are!(Settings);

impl<T: Stored> Stored for Option<T> {
    type Model = Option<T::Model>;

    fn store(model: Self::Model) -> Self {
        model.map(T::store)
    }

    fn restore(self) -> Self::Model {
        self.map(T::restore)
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Model = Vec<T::Model>;

    fn store(model: Self::Model) -> Self {
        model.into_iter().map(T::store).collect()
    }

    fn restore(self) -> Self::Model {
        self.into_iter().map(T::restore).collect()
    }
}

impl<K: Stored<Model: Ord> + Ord, V: Stored> Stored for BTreeMap<K, V> {
    type Model = BTreeMap<K::Model, V::Model>;

    fn store(model: Self::Model) -> Self {
        model.into_iter().map(|(key, value)| (K::store(key), V::store(value))).collect()
    }

    fn restore(self) -> Self::Model {
        self.into_iter().map(|(key, value)| (key.restore(), value.restore())).collect()
    }
}

impl<T: Stored> Stored for Box<T> {
    type Model = Box<T::Model>;

    fn store(model: Self::Model) -> Self {
        Self::new(T::store(*model))
    }

    fn restore(self) -> Self::Model {
        Box::new(T::restore(*self))
    }
}

impl<T: Stored<Model: Clone> + Clone> Stored for Arc<T> {
    type Model = Arc<T::Model>;

    fn store(model: Self::Model) -> Self {
        Self::new(T::store(Arc::unwrap_or_clone(model)))
    }

    fn restore(self) -> Self::Model {
        Arc::new(Self::unwrap_or_clone(self).restore())
    }
}
