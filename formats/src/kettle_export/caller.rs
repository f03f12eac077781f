//! Rewrites a caller's file: each call's steps give way to one step, and the hops and settings that led to them lead there.

use std::collections::{BTreeMap, HashMap};

use braid_schema::{Column, SourceFile};

use super::border::Port;
use super::hazards::is_lookup;
use super::markup::{Edits, flag, group, leaf};
use super::names::Names;
use super::source::Source;
use super::template::{Member, Template};
use super::tool::{Place, Tool};
use crate::canvas::{Hop, same_name};

/// One call in a caller.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub template: &'a Template<'a>,
    pub member: &'a Member<'a>,
    pub callee: &'a SourceFile,
}

pub(super) struct Rewritten {
    pub file: SourceFile,
    /// The name of each site's step.
    pub calls: Vec<String>,
    /// The names of the steps that do nothing but stand on a hop.
    pub relays: Vec<String>,
}

struct Rewriter<'a> {
    source: &'a Source<'a>,
    sites: &'a [Site<'a>],
    calls: Vec<String>,
    /// The site that each moved step belongs to.
    owners: HashMap<usize, usize>,
    /// By the ends of its hop.
    relays: BTreeMap<(usize, usize), String>,
}

/// An input or an output of a mapping step. Both `ends` and each rename go from where the rows come from to where they go.
#[derive(Default)]
struct Definition<'a> {
    ends: Option<[&'a str; 2]>,
    is_main: bool,
    /// The fields get their old names again when they leave the mapping.
    renames_back: bool,
    renames: Vec<[&'a str; 2]>,
}

/// For some calls of one caller.
pub(super) fn write(sites: &[Site<'_>]) -> Rewritten {
    let source = sites[0].member.occurrence.source;
    let mut names = Names::of(source.document.nodes.iter().map(|node| node.name));
    let calls = sites.iter().map(|site| names.take(site.member.occurrence.title())).collect();
    let owners = sites
        .iter()
        .zip(0..)
        .flat_map(|(site, place)| site.member.occurrence.nodes.iter().map(move |node| (*node, place)));
    let mut rewriter = Rewriter { source, sites, calls, owners: owners.collect(), relays: BTreeMap::new() };
    rewriter.place_relays(&mut names);
    let mut edits = Edits::default();
    rewriter.replace_steps(&mut edits);
    rewriter.redirect_hops(&mut edits);
    let original = source.caller.file;
    let file = SourceFile { text: edits.apply(&original.text, 0..original.text.len()), ..original.clone() };
    Rewritten { file, calls: rewriter.calls, relays: rewriter.relays.into_values().collect() }
}

impl Rewriter<'_> {
    /// The name of the step that stands for one of the file's.
    fn name(&self, step: usize) -> &str {
        self.owners.get(&step).map_or(self.source.document.nodes[step].name, |site| &self.calls[*site])
    }

    /// What `own` must call the other end of a hop between the two.
    fn neighbour(&self, own: usize, other: usize) -> &str {
        self.relays.get(&(own, other)).or(self.relays.get(&(other, own))).map_or(self.name(other), String::as_str)
    }

    /// Two steps have at most one hop between them, and Kettle cannot tell a mapping's ports apart on a hop to another.
    fn place_relays(&mut self, names: &mut Names) {
        let (tool, nodes) = (self.source.tool, &self.source.document.nodes);
        let crossing =
            self.source.document.hops.iter().filter(|hop| self.owners.get(&hop.from) != self.owners.get(&hop.to));
        let mut parallel: BTreeMap<_, Vec<Hop>> = BTreeMap::new();
        crossing.for_each(|hop| parallel.entry((self.name(hop.from), self.name(hop.to))).or_default().push(*hop));
        let ports = |step: usize, side: &str| match self.owners.get(&step).map(|site| self.sites[*site].template) {
            Some(template) => Some(if side == "input" { template.inputs.len() } else { template.outputs.len() }),
            None if nodes[step].type_key() == "mapping" => {
                Some(nodes[step].element.all(&format!("mappings/{side}/mapping")).len())
            }
            None => None,
        };
        let needs_relay = |hops: &Vec<Hop>| {
            let ports = ports(hops[0].from, "output").zip(ports(hops[0].to, "input"));
            !tool.is_job() && (hops.len() > 1 || !tool.is_hop() && ports.is_some_and(|(from, to)| from.max(to) > 1))
        };
        let hops: Vec<_> = parallel.into_values().filter(needs_relay).flatten().collect();
        self.relays = hops.into_iter().map(|hop| ((hop.from, hop.to), names.take("Pass on"))).collect();
    }

    fn replace_steps(&self, edits: &mut Edits) {
        let (source, nodes) = (self.source, &self.source.document.nodes);
        for (place, site) in self.sites.iter().enumerate() {
            edits.add_after(site.member.occurrence.node(0).element, &self.call(*site, &self.calls[place]));
        }
        for (&(from, to), name) in &self.relays {
            let step = source.tool.step(name, "Dummy", Vec::new(), Place::of(nodes[to].element).moved(-48, 64));
            edits.add_after(nodes[from].element, &step);
        }
        for (step, node) in nodes.iter().enumerate() {
            if self.owners.contains_key(&step) {
                edits.remove(node.element);
                continue;
            }
            for (setting, other) in source.references[step].iter().filter(|(_, other)| self.owners.contains_key(other))
            {
                edits.set(setting.element, self.neighbour(step, *other));
            }
        }
        for handler in source.root.all("step_error_handling/error|transform_error_handling/error") {
            let step = source.document.find(handler.text("source_step|source_transform"));
            step.filter(|step| self.owners.contains_key(step)).inspect(|_| edits.remove(handler));
        }
    }

    fn redirect_hops(&self, edits: &mut Edits) {
        for hop in self.source.root.all("order/hop|hops/hop") {
            let [Some(from), Some(to)] = ["from", "to"].map(|tag| self.source.document.find(hop.text(tag))) else {
                continue;
            };
            if self.owners.get(&from).is_some_and(|site| self.owners.get(&to) == Some(site)) {
                edits.remove(hop);
                continue;
            }
            let relay = self.relays.get(&(from, to));
            if self.owners.contains_key(&from) {
                edits.set(hop.at("from"), self.name(from));
            }
            if self.owners.contains_key(&to) || relay.is_some() {
                edits.set(hop.at("to"), self.neighbour(from, to));
            }
            relay.inspect(|relay| edits.add_after(hop, &self.source.tool.hop(relay, self.name(to))));
        }
    }

    fn call(&self, site: Site<'_>, name: &str) -> String {
        let (tool, Site { template, member, .. }) = (self.source.tool, site);
        let depth = self.source.caller.file.path.matches('/').count() - template.path.matches('/').count();
        let file_name = template.path.rsplit('/').next().unwrap_or_default();
        let mut settings = vec![leaf("filename", &format!("{}/{}{file_name}", tool.own_folder(), "../".repeat(depth)))];
        settings.extend((!tool.is_hop()).then(|| leaf("specification_method", "filename")));
        let arguments = member.arguments.iter();
        if tool.is_job() {
            let arguments =
                arguments.map(|(name, value)| group("parameter", [leaf("name", name), leaf("value", value)]));
            settings.push(group("parameters", [flag("pass_all_parameters", true)].into_iter().chain(arguments)));
            settings.push(flag("wait_until_finished", true));
            settings.extend(tool.is_hop().then(|| leaf("run_configuration", "local")));
        } else {
            let arguments =
                arguments.map(|(name, value)| group("variablemapping", [leaf("variable", name), leaf("input", value)]));
            let parameters = group("parameters", arguments.chain([flag("inherit_all_vars", true)]));
            settings.push(group(
                "mappings",
                [group("input", self.inputs(site)), group("output", self.outputs(site)), parameters],
            ));
        }
        let vendor_type = match tool {
            Tool::Transformation => "Mapping",
            Tool::Pipeline if template.is_simple() => "SimpleMapping",
            Tool::Pipeline => "MultiMapping",
            Tool::Job => "JOB",
            Tool::Workflow => "WORKFLOW",
        };
        tool.step(name, vendor_type, settings, Place::of(member.occurrence.node(0).element))
    }

    fn inputs(&self, Site { template, member, .. }: Site<'_>) -> Vec<String> {
        let mut hops: Vec<_> = member.occurrence.border.inputs.iter().collect();
        hops.sort_by_key(|(port, _)| is_lookup(member.occurrence, port));
        let definition = |(place, (port, hop)): (usize, &&(Port, Hop))| {
            let ends = (template.inputs.len() > 1).then(|| [self.neighbour(hop.to, hop.from), &template.inputs[port]]);
            let renames = entering(member, *hop).into_iter().map(|(inside, own)| [own, inside]);
            self.definition(Definition { ends, is_main: place == 0, renames_back: true, renames: renames.collect() })
        };
        let definitions = hops.iter().enumerate().take(template.inputs.len()).map(definition);
        definitions.chain(self.unused(template, template.inputs.len())).collect()
    }

    fn outputs(&self, Site { template, member, .. }: Site<'_>) -> Vec<String> {
        let border = &member.occurrence.border;
        let renamed_back: Vec<_> = border.inputs.iter().flat_map(|(_, hop)| entering(member, *hop)).collect();
        let definition = |(place, (port, hop)): (usize, &(Port, Hop))| {
            let ends =
                (template.outputs.len() > 1).then(|| [&template.outputs[port], self.neighbour(hop.from, hop.to)]);
            let leaves =
                |name: &str| member.layout(*hop).iter().any(|(own, _)| same_name(own, name) && own != Column::WILDCARD);
            let renames = member.renames().filter(|it| leaves(it.1) && !renamed_back.contains(it));
            let renames = renames.map(|(inside, own)| [inside, own]).collect();
            self.definition(Definition { ends, is_main: place == 0, renames_back: false, renames })
        };
        let count = if template.outputs.len() > 1 { border.outputs.len() } else { 1 };
        let definitions = border.outputs.iter().enumerate().take(count).map(definition);
        definitions.chain(self.unused(template, border.outputs.len())).collect()
    }

    /// Hop's simple mapping has a definition for each side, though no hop may be there.
    fn unused(&self, template: &Template<'_>, hops: usize) -> Option<String> {
        (hops == 0 && template.tool.is_hop() && template.is_simple())
            .then(|| self.definition(Definition { is_main: true, ..Definition::default() }))
    }

    fn definition(&self, Definition { ends, is_main, renames_back, renames }: Definition<'_>) -> String {
        let (word, [from, to]) = (self.source.tool.step_tag(), ends.unwrap_or_default());
        let settings = [
            leaf(&format!("input_{word}"), from),
            leaf(&format!("output_{word}"), to),
            flag("main_path", is_main),
            flag("rename_on_output", renames_back),
        ];
        let connectors =
            renames.into_iter().map(|[old, new]| group("connector", [leaf("parent", old), leaf("child", new)]));
        group("mapping", settings.into_iter().chain(connectors))
    }
}

/// The renames of the fields that enter by a hop.
fn entering<'a>(member: &'a Member<'a>, hop: Hop) -> Vec<(&'a str, &'a str)> {
    let fields = member.used_fields(hop);
    member.renames().filter(|(_, own)| fields.iter().any(|(name, _)| same_name(name, own))).collect()
}
