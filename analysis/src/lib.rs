//! Pure functions and in-memory indexes over the flow model. Nothing here does I/O, reads a clock or knows a tool.

pub mod advice;
mod budget;
mod cancel;
pub mod canonical;
pub mod consolidation;
pub mod cost;
pub mod dictionary;
pub mod diff;
pub mod drift;
pub mod findings;
#[cfg(test)]
mod fixtures;
mod hash;
pub mod lineage;
pub mod optimizer;
pub mod patterns;
pub mod refactoring;
pub mod rewrite;
pub mod similarity;
pub mod statistics;
pub mod suggestions;

pub use cancel::Cancel;
