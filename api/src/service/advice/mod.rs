//! Schedules for the jobs of the estate.
