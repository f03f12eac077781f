//! Where data comes from and where it goes: inside one flow, and across the estate.

mod blockers;
mod breaks;
mod change;
pub(crate) mod conditions;
mod edge;
mod few;
mod flow;
mod formula;
mod hop;
mod impact;
mod index;
mod path;
mod provenance;
pub(crate) mod references;
mod signature;
pub(crate) mod spellings;
mod trace;
mod unused;
mod walk;
mod writers;

pub use blockers::{Blocker, BlockerKind, Blockers};
pub use braid_schema::Transformation;
pub use breaks::Break;
pub use change::{ColumnChange, ColumnChangeKind};
pub use edge::{ColumnEdge, DatasetColumn, Derivation, StepPlace};
pub use flow::{FlowLineage, MappedColumn};
pub use impact::{Impact, Replacement};
pub use index::{LineageIndex, Missing, MissingKind, Variable};
pub use path::Path;
pub use references::{Callee, References};
pub use spellings::{AliasSuggestion, AliasSuggestions};
pub use unused::Unread;
pub use walk::{Direction, Edges, MAX_WALK_EDGES, Reached, Walk};
pub use writers::{JobCall, Writer, WritingStep};

#[cfg(test)]
mod tests;
