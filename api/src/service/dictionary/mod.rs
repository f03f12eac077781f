//! The BPMN pattern dictionary that users edit, and the flows that hold each pattern.

#[derive(Default)]
pub(super) struct Matches;
