//! The details that no operation states: a step's own settings, and the defaults of the flow's parameters.

use braid_schema::{Flow, Operation, StepKind, variables_in};
use rustc_hash::FxHashSet;

use super::details::Part;
use super::mask::{BLANK, Mask};
use super::tokens::{self, Aspect, Detail};

/// `parts` are those of `flow`, which is `original` cleaned. A step without details of its own gets none if it is a sort,
/// since that is a part of the step that it prepares.
pub(super) fn add_details(original: &Flow, flow: &Flow, mask: Mask, parts: &mut [Part]) {
    let names = std::cell::LazyCell::new(|| hidden_names(flow, mask));
    let detail = |subject: String, value: &str| {
        let word = |word: &'_ str| {
            let is_hidden = if tokens::is_constant(word) { mask.constants } else { names.contains(word) };
            if is_hidden { BLANK } else { word }.to_owned()
        };
        let value: String = tokens::split(value).into_iter().map(word).collect();
        Detail { aspect: Aspect::Setting, text: format!("{subject} = {value}"), subject, words: Vec::new() }
    };
    let defaults = defaults(original);
    for (step, part) in flow.steps.iter().zip(parts) {
        if step.kind() == StepKind::Sort && part.details.is_empty() {
            continue;
        }
        part.details.extend(step.settings.iter().map(|(name, value)| detail(name.clone(), value)));
        if defaults.is_empty() {
            continue;
        }
        let named: FxHashSet<_> =
            part.details.iter().flat_map(|it| variables_in(&it.text)).map(str::to_lowercase).collect();
        // A callee sees all its caller's parameters.
        let seen = defaults.iter().filter(|(name, _)| step.kind() == StepKind::Call || named.contains(name));
        part.details.extend(seen.map(|(name, value)| detail(format!("default of ${{{name}}}"), value)));
    }
}

/// By name in lower case, each as a constant. A variable of the engine stands for itself, and is left out.
fn defaults(flow: &Flow) -> Vec<(String, String)> {
    let defaults = flow.parameters.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
    let constant = |text: &str| match tokens::split(text)[..] {
        [word] if tokens::is_constant(word) => word.to_owned(),
        _ => format!("'{}'", text.replace('\'', "''")),
    };
    let own = defaults.filter(|(name, default)| **default != format!("${{{name}}}"));
    own.map(|(name, default)| (name.to_lowercase(), constant(default))).collect()
}

/// The words of the names that the mask leaves out.
fn hidden_names(flow: &Flow, mask: Mask) -> FxHashSet<String> {
    let operations = || flow.steps.iter().map(|step| &step.operation);
    let datasets = operations().flat_map(Operation::datasets);
    let targets = operations().filter_map(|it| if let Operation::Target(target) = it { Some(target) } else { None });
    let fields = targets.flat_map(|target| &target.fields).map(|field| &field.name);
    let columns = flow.columns.iter().map(|column| &column.name).chain(fields).filter(|_| mask.columns);
    let names = datasets.map(|dataset| &dataset.name).filter(|_| mask.datasets).chain(columns);
    let words = names.flat_map(|name| tokens::split(name)).filter(|word| word.contains(char::is_alphabetic));
    words.map(str::to_lowercase).collect()
}
