//! The API's types for findings repeat the analysis's fields one for one, so their conversion is written once.

use std::sync::Arc;

use crate::error::Result;
use crate::graphql::limits::Allowance;

pub(super) trait Mirror<Source>: Sized {
    /// Every list in it is counted against the answer's allowance.
    fn of(source: &Source, allowance: &Allowance) -> Result<Self>;
}

pub(super) fn all<'a, S: 'a, T: Mirror<S>>(
    list: impl IntoIterator<Item = &'a S>,
    allowance: &Allowance,
) -> Result<Vec<T>> {
    allowance.take(list)?.into_iter().map(|item| T::of(item, allowance)).collect()
}

impl<S, T: Mirror<S>> Mirror<Vec<S>> for Vec<T> {
    fn of(source: &Vec<S>, allowance: &Allowance) -> Result<Self> {
        all(source, allowance)
    }
}

impl<S, T: Mirror<S>> Mirror<Option<S>> for Option<T> {
    fn of(source: &Option<S>, allowance: &Allowance) -> Result<Self> {
        source.as_ref().map(|item| T::of(item, allowance)).transpose()
    }
}

/// For values that `Into` converts.
macro_rules! plain {
    ($($source:ty => $target:ty,)*) => {$(
        impl $crate::graphql::findings::mirror::Mirror<$source> for $target {
            fn of(source: &$source, _: &$crate::graphql::limits::Allowance) -> $crate::error::Result<Self> {
                Ok(Clone::clone(source).into())
            }
        }
    )*};
}

/// Declares objects whose fields have the names of their source's.
macro_rules! objects {
    ($($(#[doc = $doc:literal])* $name:ident from $source:ty { $($(#[doc = $about:literal])* $field:ident: $kind:ty,)* })*) => {$(
        $(#[doc = $doc])*
        #[derive(async_graphql::SimpleObject)]
        pub(super) struct $name {
            $($(#[doc = $about])* $field: $kind,)*
        }

        impl Mirror<$source> for $name {
            fn of(source: &$source, allowance: &$crate::graphql::limits::Allowance) -> $crate::error::Result<Self> {
                Ok(Self { $($field: Mirror::of(&source.$field, allowance)?,)* })
            }
        }
    )*};
}

pub(super) use {objects, plain};

plain! {
    bool => bool,
    u32 => u32,
    usize => usize,
    f64 => f64,
    &'static str => String,
    String => String,
    Arc<str> => Arc<str>,
}
