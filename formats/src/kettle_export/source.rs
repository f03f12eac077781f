//! A caller's file, with the fields on its hops and the settings by which its steps name each other.

use super::Caller;
use super::settings::{self, Setting};
use super::tool::Tool;
use crate::Estate;
use crate::estate::folder_of;
use crate::kettle::{self, Document, Element, Layouts, Node};

pub(super) struct Source<'a> {
    pub caller: Caller<'a>,
    pub tool: Tool,
    pub root: Element<'a>,
    pub document: Document<'a>,
    pub layouts: Layouts,
    /// By step, its settings that name a step, each with that step.
    pub references: Vec<Vec<(Setting<'a>, usize)>>,
}

impl<'a> Source<'a> {
    pub fn read(caller: Caller<'a>, tree: &'a roxmltree::Document<'a>, estate: &dyn Estate) -> Option<Self> {
        let document = Document::read(tree, caller.file).ok()?;
        let tool = Tool::of(caller.file.format, document.kind);
        let references = |node: &Node<'a>| {
            let settings = settings::of_step(node).into_iter().filter(|_| !tool.is_job());
            settings.filter_map(|setting| setting.named_step(&document).map(|step| (setting, step))).collect()
        };
        let references = document.nodes.iter().map(references).collect();
        let layouts = if tool.is_job() { Layouts::new() } else { kettle::layouts(caller.file, &document, estate) };
        Some(Self { caller, tool, root: Element::new(tree.root_element()), document, layouts, references })
    }

    /// The paths of a step's settings that name another.
    pub fn naming(&self, own: usize, other: usize) -> Vec<String> {
        self.references[own].iter().filter(|(_, step)| *step == other).map(|(it, _)| it.path.clone()).collect()
    }

    /// Whether a step deals its rows out in turn, to more than one receiver.
    pub fn deals_out(&self, step: usize) -> bool {
        let hops = self.document.hops.iter().filter(|hop| hop.from == step && hop.enabled);
        !self.tool.is_job()
            && self.document.nodes[step].element.flag_or("distribute", true)
            && hops.filter(|hop| self.naming(step, hop.to).is_empty()).count() > 1
    }

    /// Without a slash at its end.
    pub fn folder(&self) -> &'a str {
        folder_of(&self.caller.file.path)
    }
}
