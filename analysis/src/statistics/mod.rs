//! What runs measured, and forecasts from it.
