//! The logical model that every format is read into and every analysis works on.
//!
//! A [`Flow`] is a graph of [`Step`]s. Each holds its meaning as an [`Operation`] made of [`Expr`] trees over
//! [`ColumnId`]s. Importers assemble flows with a [`FlowBuilder`], and analyses walk them through a [`Topology`].

mod data_type;
mod dataset;
mod diagnostic;
mod expr;
mod flow;
mod identity;
pub mod json;
mod limit;
pub mod native;
pub mod notation;
mod source;
mod transformation;
mod words;

pub use data_type::DataType;
pub use dataset::{Dataset, DatasetKey, DatasetKind, Delimited, FileFormat, TableDefinition, variables_in};
pub use diagnostic::{Diagnostic, Severity};
pub use expr::{Branch, Expr, Literal, MAX_EXPR_DEPTH, Operator};
pub use flow::*;
pub use identity::{Identity, IdentityConflict, IdentityRule};
pub use limit::Limit;
pub use source::{Dialect, Format, SourceFile};
pub use transformation::Transformation;
pub use words::words;
