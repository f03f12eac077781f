//! Free names for new steps, files, fields and parameters.

use std::collections::BTreeSet;

/// Hands out names that differ, in any case, from each other and from those that it started with.
#[derive(Default)]
pub(super) struct Names(BTreeSet<String>);

impl Names {
    pub fn of<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(str::to_lowercase).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains(&name.to_lowercase())
    }

    /// The first of `spell("")`, `spell("2")`, `spell("3")` and so on that is free here and that `is_free` accepts.
    pub fn take_if(&mut self, spell: impl Fn(&str) -> String, is_free: impl Fn(&str) -> bool) -> String {
        let numbers = std::iter::once(String::new()).chain((2..).map(|number: usize| number.to_string()));
        let mut names = numbers.map(|number| spell(&number));
        names.find(|name| is_free(name) && self.0.insert(name.to_lowercase())).unwrap_or_default()
    }

    pub fn take(&mut self, name: &str) -> String {
        self.take_if(|number| format!("{name} {number}").trim_end().to_owned(), |_| true)
    }
}
