//! One run of one file: where it lies, what its caller gave it, and what its variables stand for.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use braid_schema::{Dataset, Expr, MAX_BORROWED_STEPS, Operator, SourceFile};
use regex::{Captures, Regex};

use super::document::Document;
use crate::Estate;
use crate::canvas::Layout;

/// The function that gives a built-in variable by its name.
pub(super) const PROPERTY: &str = "kettle.property";

/// The longest text that filling in variables may make. Beyond it they stay as they are.
const MAX_EXPANDED_BYTES: usize = 1 << 20;

/// `${name}`, `%%name%%`, and characters by their codes, as in `$[0D,0A]`.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{([^{}\n]+)\}|%%([\w.]+)%%|\$\[([[:xdigit:]]{1,4}(?:,[[:xdigit:]]{1,4})*)\]").expect("it is valid")
});

pub(super) struct Scope<'a> {
    pub file: &'a SourceFile,
    pub document: &'a Document<'a>,
    pub estate: &'a dyn Estate,
    pub budget: &'a Budget,
    /// The paths of the flows whose calls led here.
    pub callers: Vec<String>,
    /// The variables whose values the caller fixed.
    pub arguments: BTreeMap<String, String>,
    /// The fields that the caller hands to each step that takes rows from it.
    pub ports: BTreeMap<usize, Layout>,
}

/// What the bodies of one file's calls may add up to.
pub(super) struct Budget {
    pub steps: Cell<usize>,
    pub bytes: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps: Cell::new(MAX_BORROWED_STEPS), bytes: Cell::new(64 << 20) }
    }
}

/// Takes an amount from a part of a [`Budget`].
pub(super) fn spend(left: &Cell<usize>, amount: usize) -> Result<(), &'static str> {
    let rest = left.get().checked_sub(amount);
    left.set(rest.unwrap_or(0));
    rest.map(drop).ok_or("the sub-flows of this file are too large together")
}

impl<'a> Scope<'a> {
    pub fn new(file: &'a SourceFile, document: &'a Document<'a>, estate: &'a dyn Estate, budget: &'a Budget) -> Self {
        Self { file, document, estate, budget, callers: Vec::new(), arguments: BTreeMap::new(), ports: BTreeMap::new() }
    }

    /// A text with the caller's arguments filled in, and every other variable as `${name}`. A parameter's default is
    /// not filled in, because any run can override it.
    pub fn expand(&self, text: &str) -> String {
        substitute(text, |name| self.arguments.get(name).cloned())
    }

    /// The value of a text that may hold variables.
    pub fn template(&self, text: &str) -> Expr {
        let text = self.expand(text);
        let mut parts = Vec::new();
        let mut end = 0;
        for found in VARIABLE.captures_iter(&text) {
            let (Some(whole), Some(name)) = (found.get(0), found.get(1)) else { continue };
            parts.extend((end < whole.start()).then(|| Expr::text(&text[end..whole.start()])));
            parts.push(variable(name.as_str()));
            end = whole.end();
        }
        parts.extend((end < text.len() || parts.is_empty()).then(|| Expr::text(&text[end..])));
        if parts.len() == 1 { parts.remove(0) } else { Expr::Apply { operator: Operator::Concat, arguments: parts } }
    }

    pub fn file_dataset(&self, path: &str) -> Dataset {
        Dataset::file(self.locate(&self.expand(path)).0)
    }

    /// The files in a folder that fit a pattern, or the one file if there is no pattern.
    pub fn files(&self, path: &str, mask: &str) -> Dataset {
        let mut dataset = self.file_dataset(path);
        if !mask.is_empty() {
            dataset.name = format!("{}/{}", dataset.name.trim_end_matches('/'), self.expand(mask));
        }
        dataset
    }

    /// A path in one spelling, and whether it starts at this file's own folder and so is a path in the estate.
    pub fn locate(&self, path: &str) -> (String, bool) {
        let path = path.trim().replace('\\', "/");
        let path = path.strip_prefix("file://").unwrap_or(&path);
        let from_drive = path.trim_start_matches('/');
        let path = if from_drive.get(1..3) == Some(":/") { from_drive } else { path };
        let start = path.strip_prefix("${").and_then(|rest| rest.split_once('}'));
        let Some((_, rest)) = start.filter(|(name, _)| is_own_folder(name)) else { return (path.to_owned(), false) };
        let mut parts: Vec<_> = self.file.path.split('/').collect();
        parts.pop();
        for part in rest.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match parts.last() {
                Some(&last) if part == ".." && last != ".." => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        (if parts.is_empty() { ".".to_owned() } else { parts.join("/") }, true)
    }

    /// The value of an argument as the callee must see it: the callee's own folder is not the caller's.
    pub fn argument(&self, text: &str) -> String {
        let text = self.expand(text);
        match self.locate(&text) {
            (path, true) if text.ends_with('/') => format!("{path}/"),
            (path, true) => path,
            _ => text,
        }
    }
}

/// Fills in the variables that have a value.
pub(super) fn substitute(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut added = 0;
    let filled = VARIABLE.replace_all(text, |found: &Captures<'_>| {
        if let Some(codes) = found.get(3) {
            let codes = codes.as_str().split(',').filter_map(|code| u32::from_str_radix(code, 16).ok());
            return codes.filter_map(char::from_u32).collect();
        }
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let value = (added < MAX_EXPANDED_BYTES).then(|| value(name)).flatten();
        added += value.as_ref().map_or(0, String::len);
        value.unwrap_or_else(|| format!("${{{name}}}"))
    });
    filled.into_owned()
}

/// The value of a variable. One that the engine supplies is a function, since no flow has to set it.
pub(super) fn variable(name: &str) -> Expr {
    if is_built_in(name) { Expr::function(PROPERTY, vec![Expr::text(name)]) } else { Expr::Variable(name.to_owned()) }
}

/// Whether the engine or the Java runtime always gives this variable a value.
pub(super) fn is_built_in(name: &str) -> bool {
    ["Internal.", "java.", "os."].iter().any(|prefix| name.starts_with(prefix))
        || matches!(
            name,
            "file.separator"
                | "line.separator"
                | "path.separator"
                | "file.encoding"
                | "user.country"
                | "user.dir"
                | "user.home"
                | "user.language"
                | "user.name"
                | "user.timezone"
        )
}

/// Whether the tools would replace any part of a text.
pub(crate) fn has_variables(text: &str) -> bool {
    VARIABLE.is_match(text)
}

/// Whether a variable holds the folder of the file that uses it.
pub(crate) fn is_own_folder(variable: &str) -> bool {
    let variable = variable.strip_prefix("Internal.").unwrap_or_default();
    matches!(
        variable,
        "Entry.Current.Directory"
            | "Entry.Current.Folder"
            | "Job.Filename.Directory"
            | "Job.Repository.Directory"
            | "Pipeline.Filename.Directory"
            | "Transformation.Filename.Directory"
            | "Transformation.Repository.Directory"
            | "Workflow.Filename.Folder"
    )
}
