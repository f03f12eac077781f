//! Says which requirements of a multi-flow use a step.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use braid_schema::StepId;

use super::diagram::{Node, Tone};
use super::text::{file_name, tidy};

/// The most requirements named on a task. Its documentation lists more.
const MAX_NAMED: usize = 4;

pub(super) struct Sharing<'a> {
    requirements: &'a BTreeMap<StepId, BTreeSet<String>>,
    /// How many requirements have each name once their folders are left off.
    file_names: HashMap<&'a str, usize>,
}

impl<'a> Sharing<'a> {
    pub(super) fn new(requirements: &'a BTreeMap<StepId, BTreeSet<String>>) -> Self {
        let mut file_names = HashMap::new();
        for name in requirements.values().flatten().collect::<BTreeSet<_>>() {
            *file_names.entry(file_name(name)).or_default() += 1;
        }
        Self { requirements, file_names }
    }

    /// Notes on the node who uses the steps that it stands for, and gives the whole list for its documentation.
    pub(super) fn mark(&self, node: &mut Node, steps: &[StepId]) -> Option<String> {
        let each: Vec<_> = steps.iter().filter_map(|step| self.requirements.get(step)).collect();
        let users: BTreeSet<&'a String> = each.iter().copied().flatten().collect();
        let short =
            |name: &&'a String| tidy(if self.file_names[file_name(name)] == 1 { file_name(name) } else { name });
        let mut named = users.iter().take(MAX_NAMED).map(short).collect::<Vec<_>>().join(", ");
        named.extend((users.len() > MAX_NAMED).then_some(", …"));
        node.notes.push(match users.len() {
            0 => return None,
            1 => format!("Only for {named}"),
            count if each.iter().all(|own| own.len() == count) => format!("Shared by {count}: {named}"),
            count => format!("Its parts serve {count}: {named}"),
        });
        if each.iter().any(|own| own.len() > 1) && node.tone == Tone::Plain {
            node.tone = Tone::Shared;
        }
        Some(format!("Used by {}", users.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")))
    }
}
