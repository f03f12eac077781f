//! Proposals, adoption and re-optimization.
