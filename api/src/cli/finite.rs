//! The value of a flag that takes a number with a fraction.

/// JSON has no NaN or infinity, so the server would get a null in their place.
pub(super) fn finite(text: &str) -> Result<f64, &'static str> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or("this is no finite number")
}
