//! Run statistics and cost.
