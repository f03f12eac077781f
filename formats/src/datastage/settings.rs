//! The properties of a stage or link, under names that are the same in every syntax.
//!
//! `TableName`, `table_name` and `_table_name` are all `tablename`, and `asc\desc` and `asc-desc` are `ascdesc`.

#[derive(Debug, Default, Clone)]
pub(super) struct Settings(Vec<Setting>);

#[derive(Debug, Default, Clone)]
pub(super) struct Setting {
    /// The names of the settings that it lies in, each followed by a dot, and then its own.
    pub path: String,
    pub value: String,
    /// What belongs to one entry of a list, such as the direction of a sort key.
    pub details: Vec<(String, String)>,
}

/// A name or a dotted path in its common spelling.
pub(super) fn key(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric() || *it == '.').map(|it| it.to_ascii_lowercase()).collect()
}

impl Settings {
    /// A blank value is no setting.
    pub fn set(&mut self, path: &str, value: &str) {
        self.push(Setting { path: key(path), value: value.to_owned(), details: Vec::new() });
    }

    pub fn push(&mut self, setting: Setting) {
        if !setting.value.trim().is_empty() {
            self.0.push(setting);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter()
    }

    /// The entries of a list.
    pub fn all<'a>(&'a self, name: &str) -> Vec<&'a Setting> {
        self.0.iter().filter(|setting| setting.path == name).collect()
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.all(name).into_iter().map(Setting::text).collect()
    }

    /// The value under the first of some names, parted by `|`, that has one. A name may be the end of a path, and then
    /// the shortest path counts. The details of lists come last.
    pub fn text(&self, names: &str) -> &str {
        let named = |name: &str| {
            let fits = |it: &&Setting| it.path.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with('.'));
            self.0.iter().filter(fits).min_by_key(|setting| setting.path.matches('.').count())
        };
        let detail = |name: &str| self.0.iter().map(|setting| setting.detail(name)).find(|it| !it.is_empty());
        let own = names.split('|').find_map(named).map(Setting::text);
        own.or_else(|| names.split('|').find_map(detail)).unwrap_or_default()
    }

    pub fn text_or<'a>(&'a self, names: &str, default: &'a str) -> &'a str {
        Some(self.text(names)).filter(|it| !it.is_empty()).unwrap_or(default)
    }

    pub fn has(&self, names: &str) -> bool {
        !self.text(names).is_empty()
    }

    /// An option that is on holds its own name, `true` or 1.
    pub fn flag(&self, names: &str) -> bool {
        self.has(names) && !self.is_off(names)
    }

    pub fn is_off(&self, names: &str) -> bool {
        ["0", "false", "no", "n"].iter().any(|off| self.text(names).eq_ignore_ascii_case(off))
    }

    /// These, with others to fall back on.
    pub fn with(&self, others: &Self) -> Self {
        Self([&self.0[..], &others.0[..]].concat())
    }
}

impl Setting {
    pub fn text(&self) -> &str {
        self.value.trim()
    }

    pub fn detail(&self, name: &str) -> &str {
        self.details.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value.trim())
    }
}
