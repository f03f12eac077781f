//! Proposes cheaper versions of a flow.
