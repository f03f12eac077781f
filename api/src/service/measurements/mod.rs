//! What runs measured.

#[derive(Default)]
pub(super) struct Measurements;
