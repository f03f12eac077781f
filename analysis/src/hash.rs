//! One number for a value, by which equal values meet.

use std::hash::{DefaultHasher, Hash, Hasher};

/// The same in every run of one build. Another release of Rust may give another.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
