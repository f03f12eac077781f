//! Draws the patterns that were found: as sub-processes around their steps, or as annotations on one of them.

use std::collections::BTreeMap;

use braid_schema::notation::{Group, Naming};
use braid_schema::{Operation, StepId};

use super::diagram::{Annotation, Node, Symbol};
use super::names::is_identifier;
use super::text::{document, tidy};
use super::translate::{MAX_DATASETS, Translation};

impl Translation<'_> {
    /// Adds the node of each sub-process, and moves its steps into its scope.
    pub(super) fn open_sub_processes(&mut self) {
        for group in &self.notation.groups {
            let Some(style) = group.sub_process else { continue };
            let (around, scope) = (self.scopes[group.anchor.index()], self.diagram.scopes());
            let symbol = Symbol::SubProcess { scope, group: group.id.clone(), style };
            let node = self.diagram.add(Node::new(element_id(group), around, symbol, self.name(group)));
            self.diagram.sub_processes.push(node);
            group.steps.iter().for_each(|step| self.scopes[step.index()] = scope);
        }
    }

    /// `nodes` has those of the steps that are drawn.
    pub(super) fn describe_groups(&mut self, nodes: &BTreeMap<StepId, usize>) {
        let mut sub_processes = self.diagram.sub_processes.clone().into_iter();
        for group in &self.notation.groups {
            if let Some(node) = group.sub_process.and_then(|_| sub_processes.next()) {
                self.describe_sub_process(group, node, nodes);
                continue;
            }
            // A lookup's table is drawn as a part of the lookup.
            let node = nodes.get(&group.anchor).unwrap_or_else(|| &nodes[&self.leaving[group.anchor.index()][0].to]);
            let annotation = Annotation {
                id: element_id(group),
                group: group.id.clone(),
                text: self.name(group),
                documentation: self.documentation(group),
            };
            self.diagram.nodes[*node].annotations.push(annotation);
        }
    }

    /// A collapsed one says in small print what it holds, and shows the datasets that its steps use.
    fn describe_sub_process(&mut self, group: &Group, index: usize, nodes: &BTreeMap<StepId, usize>) {
        let mut data = Vec::new();
        let uses = group.steps.iter().filter_map(|step| nodes.get(step)).flat_map(|&it| &self.diagram.nodes[it].data);
        for &it in uses {
            if data.len() <= MAX_DATASETS && !data.contains(&it) {
                data.push(it);
            }
        }
        let (gist, documentation) = (self.gist(group), self.documentation(group));
        let node = &mut self.diagram.nodes[index];
        node.documentation = documentation;
        if !node.symbol.is_expanded() {
            node.notes.extend(gist.filter(|gist| *gist != node.label));
            node.notes.extend((data.len() > MAX_DATASETS).then(|| format!("Only {MAX_DATASETS} datasets shown")));
            data.truncate(MAX_DATASETS);
            node.data = data;
            let users = self.sharing.mark(node, &group.steps);
            node.documentation.extend(users.map(|users| format!("\n{}", document(&users))));
        }
    }

    /// What tells it from others of its pattern. One that writes is told by its datasets, and by its author's words.
    fn gist(&self, group: &Group) -> Option<String> {
        let operation = |step: &StepId| &self.flow.step(*step).operation;
        let is_main = |step: &&StepId| {
            matches!(operation(step), Operation::Join { .. } | Operation::Lookup { .. } | Operation::Distinct { .. })
        };
        let main = group.steps.iter().find(is_main).filter(|_| operation(&group.anchor).datasets_written().is_empty());
        main.map(|&step| self.labels.sentence(step)).or_else(|| {
            let mut names: Vec<_> = group.steps.iter().filter_map(|&step| self.labels.telling_name(step)).collect();
            names.retain(|name| !is_identifier(name));
            names.dedup();
            (!names.is_empty()).then(|| tidy(&names.join(", ")))
        })
    }

    fn name(&self, group: &Group) -> String {
        let own = match &group.name {
            Naming::Fixed(name) => Some(tidy(name)),
            Naming::Graph => self.labels.telling_name(group.anchor),
            Naming::Create => None,
        };
        own.filter(|name| !name.is_empty()).unwrap_or_else(|| self.labels.sentence(group.anchor))
    }

    fn documentation(&self, group: &Group) -> String {
        let mut steps: Vec<_> = group.steps.iter().map(|&step| self.labels.heading(step)).collect();
        steps.dedup();
        document(&format!("{}\nSteps: {}", group.description, steps.join(", ")))
    }
}

fn element_id(group: &Group) -> String {
    format!("pattern_{}", group.id)
}
