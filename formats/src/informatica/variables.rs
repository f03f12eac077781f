//! `$$parameters`, `$$variables` and the `$names` that a session or the service supplies.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use braid_schema::{Expr, Flow, variables_in};
use regex::{Captures, Regex};

use super::element::{Caseless, Element};
use super::expression::{Kind, Value, volatile};

/// One dollar counts only before the prefixes that the tool knows, since Oracle has tables such as `V$SESSION`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    let prefixes = "PM|Param|DBConnection|AppConnection|FTPConnection|LoaderConnection|QueueConnection|InputFile\
        |OutputFile|LookupFile|BadFile|DynamicPartitionCount";
    Regex::new(&format!(r"\${{2,3}}(\w+)|\$((?i:{prefixes})\w*(?:@\w+)?)")).expect("it is valid")
});

/// Those that a mapping, a mapplet, a workflow or a worklet declares, by their names without dollars.
pub(super) struct Variables<'a>(HashMap<Caseless<'a>, Element<'a>>);

impl<'a> Variables<'a> {
    pub fn of(owner: Element<'a>) -> Self {
        let declared = owner.children("MAPPINGVARIABLE").chain(owner.children("WORKFLOWVARIABLE"));
        Self(declared.filter_map(|it| Some((Caseless(it.name().strip_prefix("$$")?), it))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn declaration(&self, reference: &str) -> Option<Element<'a>> {
        let declared: &HashMap<Caseless<'_>, _> = &self.0;
        declared.get(&Caseless(reference.trim_start_matches('$'))).copied()
    }

    /// The name without dollars, spelled as it is declared.
    pub fn name<'n>(&'n self, reference: &'n str) -> &'n str {
        self.declaration(reference).map_or(reference, Element::name).trim().trim_start_matches('$')
    }

    pub fn value(&self, reference: &str) -> Value {
        let undeclared = if reference.starts_with("$$") { Kind::Unknown } else { Kind::Text };
        let kind = self.declaration(reference).map_or(undeclared, |it| Kind::of_port(it.get("DATATYPE")));
        Value::new(variable(self.name(reference)), kind)
    }

    /// A name or SQL with `${name}` for each reference.
    pub fn expand<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !text.contains('$') {
            return Cow::Borrowed(text);
        }
        REFERENCE.replace_all(text, |found: &Captures<'_>| format!("${{{}}}", self.name(&found[0])))
    }

    /// A file's path, with forward slashes. A name that starts at a root or at a folder's variable takes no folder.
    pub fn path(&self, folder: &str, name: &str) -> String {
        let [folder, name] = [folder, name].map(|it| self.expand(it.trim().trim_matches('"')).replace('\\', "/"));
        let is_rooted = name.starts_with('/') || name.get(1..3) == Some(":/") || name.contains("Dir}/");
        if folder.is_empty() || is_rooted { name } else { format!("{}/{name}", folder.trim_end_matches('/')) }
    }

    /// The default of a variable that is all of a text.
    pub fn default_of(&self, text: &str) -> Option<&'a str> {
        let declaration = self.declaration(text.trim().strip_prefix("$$")?)?;
        Some(declaration.get("DEFAULTVALUE")).filter(|value| !value.trim().is_empty())
    }

    /// Lists them in their flow. The service always supplies its own, so those in the names of datasets get a default.
    pub fn declare(&self, flow: &mut Flow) {
        let default = |it: &Element<'_>| Some(it.get("DEFAULTVALUE").to_owned()).filter(|value| !value.is_empty());
        let mut all: BTreeMap<_, _> = self.0.values().map(|it| (it.name()[2..].to_owned(), default(it))).collect();
        for step in &flow.steps {
            let supplied =
                step.operation.datasets().flat_map(|it| variables_in(&it.name)).filter(|name| is_supplied(name));
            all.extend(supplied.map(|name| (name.to_owned(), Some(format!("${name}")))));
        }
        flow.parameters = all;
    }
}

/// The value of `${name}`.
pub(super) fn variable(name: &str) -> Expr {
    match is_supplied(name) {
        true => volatile("property", vec![Expr::text(name.to_lowercase())]),
        false => Expr::Variable(name.to_owned()),
    }
}

fn is_supplied(name: &str) -> bool {
    const ENDINGS: &[&str] = &["dir", "name", "id", "mode", "user", "count", "threshold"];
    let name = name.to_lowercase();
    let is_built_in =
        |rest: &str| rest.contains('@') || !rest.contains('_') && ENDINGS.iter().any(|it| rest.ends_with(it));
    name == "sessstarttime" || name.strip_prefix("pm").is_some_and(is_built_in)
}
