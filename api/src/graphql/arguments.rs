//! Checks the arguments that many fields have.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::enums::Format;
use crate::error::{Code, Result};
use crate::service::FlowFilter;

pub(super) fn filter(prefix: Option<String>, tag: Option<String>, format: Option<Format>) -> FlowFilter {
    FlowFilter { prefix: prefix.unwrap_or_default(), tag, format: format.map(Into::into) }
}

pub(super) fn at_least(least: usize, argument: &str, value: i32) -> Result<usize> {
    let value = usize::try_from(value).ok().filter(|value| *value >= least);
    value.ok_or_else(|| Code::InvalidInput.because(format!("`{argument}` must be at least {least}")))
}

pub(super) fn whole(argument: &str, value: i32, range: RangeInclusive<usize>) -> Result<usize> {
    let checked = within(argument, i64::from(value), *range.start() as i64..=*range.end() as i64)?;
    Ok(checked as usize)
}

pub(super) fn number(argument: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    within(argument, value, range).map(f64::abs)
}

pub(super) fn share(argument: &str, value: f64) -> Result<f64> {
    number(argument, value, 0.0..=1.0)
}

fn within<T: PartialOrd + Display>(argument: &str, value: T, range: RangeInclusive<T>) -> Result<T> {
    let refusal =
        || Code::InvalidInput.because(format!("`{argument}` lies between {} and {}", range.start(), range.end()));
    range.contains(&value).then_some(value).ok_or_else(refusal)
}
