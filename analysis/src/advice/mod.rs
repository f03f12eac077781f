//! Advice that leaves a flow as it is: parallel schedules, stage groups and batches.
