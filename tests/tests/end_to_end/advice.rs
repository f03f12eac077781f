//! Schedules, stage groups and batches.
