//! The calls that can share one mapping, and what each of them must give it.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Column, DataType};

use super::border::Port;
use super::markup::Edits;
use super::names::Names;
use super::occurrence::{Occurrence, Role};
use super::parameters::Parameters;
use super::tool::Tool;
use super::{CallId, Obstacle, hazards, settings};
use crate::canvas::{Hop, Layout, same_name};
use crate::estate::folder_of;
use crate::{Estate, file_key};

/// The most characters of a setting that a refusal shows.
const MAX_SHOWN: usize = 40;

/// A mapping or a sub-job. Its steps are those of its first member.
pub(super) struct Template<'a> {
    pub tool: Tool,
    pub path: String,
    pub members: Vec<Member<'a>>,
    /// Each with the name of its step.
    pub inputs: BTreeMap<Port, String>,
    pub outputs: BTreeMap<Port, String>,
    /// What puts the parameters and the ports into the first member's steps.
    pub edits: Edits,
}

pub(super) struct Member<'a> {
    pub occurrence: &'a Occurrence<'a>,
    /// The same names in every member.
    pub arguments: Vec<(String, String)>,
    /// The fields that have other names here: the mapping's name, and the caller's.
    pub renames: Vec<(String, &'a str)>,
}

/// A template for each subflow and kind of file, from the most calls that are alike, and why the others are not.
pub(super) fn group<'a>(
    occurrences: impl Iterator<Item = &'a Occurrence<'a>>,
    estate: &dyn Estate,
) -> (Vec<Template<'a>>, Vec<(CallId, Obstacle)>) {
    let mut subflows: BTreeMap<_, Vec<Vec<&Occurrence<'_>>>> = BTreeMap::new();
    for occurrence in occurrences {
        let classes = subflows.entry((&occurrence.call.callee, occurrence.source.tool)).or_default();
        match classes.iter_mut().find(|class| difference(occurrence, class[0]).is_none()) {
            Some(class) => class.push(occurrence),
            None => classes.push(vec![occurrence]),
        }
    }
    let (mut templates, mut unlike, mut paths) = (Vec::new(), Vec::new(), Names::default());
    for classes in subflows.values() {
        let Some(largest) = classes.iter().rev().max_by_key(|class| class.len()) else { continue };
        let others = classes.iter().flatten();
        unlike.extend(others.filter_map(|other| Some((other.id, difference(other, largest[0])?))));
        templates.push(Template::new(largest, path(largest, &mut paths, estate)));
    }
    (templates, unlike)
}

/// The first thing in which a call differs from another, and which no argument can make up for.
fn difference(own: &Occurrence<'_>, other: &Occurrence<'_>) -> Option<Obstacle> {
    let there = other.source.caller.name;
    for (part, model) in own.parts.iter().zip(&other.parts) {
        let [own_roles, roles] = [part, model].map(|part| -> BTreeMap<_, _> {
            part.settings.iter().map(|(setting, role)| (&setting.path, (setting.text(), role))).collect()
        });
        let differs = |path: &&String| own_roles.get(path).map(|it| it.1) != roles.get(path).map(|it| it.1);
        let paths = own_roles.keys().chain(roles.keys()).copied().filter(differs);
        let Some(path) = paths.min_by_key(|path| *path != "type") else { continue };
        let [here, theirs] =
            [&own_roles, &roles].map(|roles| roles.get(path).map_or("empty".to_owned(), |it| shown(it.0)));
        let why = match own_roles.get(path).or(roles.get(path)).map(|it| it.1) {
            Some(Role::Variable) => "and an argument cannot be empty".to_owned(),
            Some(Role::Field(_)) => "which no renaming of fields evens out".to_owned(),
            Some(Role::Step(_) | Role::Input(_) | Role::Output(_)) => "so the rows take other ways".to_owned(),
            _ => format!("and {} replaces no variables in it", own.source.tool.name()),
        };
        return Some(match part.step_type.as_str() {
            "connection" => Obstacle::new(format!(
                "in the connection \"{}\", {path} is {here} here and {theirs} in {there}, {why}",
                part.name
            )),
            _ => Obstacle::at(part.name, format!("its setting {path} is {here} here and {theirs} in {there}, {why}")),
        });
    }
    if own.parts.len() != other.parts.len() {
        return Some(Obstacle::new(format!("it does not define the same connections as {there}")));
    }
    let hops = |it: &Occurrence<'_>, place: usize| {
        let ports = |ports: &[(Port, Hop)], with_copies: bool| -> BTreeSet<Port> {
            let ports = ports.iter().map(|(port, _)| port);
            ports.filter(|port| port.place == place && (with_copies || !port.is_copy())).cloned().collect()
        };
        let inner: Vec<_> = it.border.inner.iter().filter(|hop| hop.from == place).copied().collect();
        (inner, ports(&it.border.inputs, true), ports(&it.border.outputs, false), it.source.deals_out(it.nodes[place]))
    };
    let place = (0..own.nodes.len().min(other.nodes.len())).find(|place| hops(own, *place) != hops(other, *place))?;
    Some(Obstacle::at(own.node(place).name, format!("its hops, or how it shares rows out, are not as in {there}")))
}

fn shown(text: &str) -> String {
    let start: String = text.chars().take(MAX_SHOWN).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// A free path in the deepest folder that holds all the callers.
fn path(class: &[&Occurrence<'_>], paths: &mut Names, estate: &dyn Estate) -> String {
    let mut folder: Vec<_> = class[0].source.folder().split_terminator('/').collect();
    for other in class {
        folder.truncate(folder.iter().zip(other.source.folder().split('/')).take_while(|(a, b)| *a == b).count());
    }
    let folder: String = folder.iter().map(|part| format!("{part}/")).collect();
    let stem = class[0].title().replace(|it: char| !it.is_alphanumeric() && it != '-', "_");
    let is_free = |path: &str| !estate.paths(&file_key(path)).iter().any(|known| same_name(known, path));
    paths.take_if(|number| format!("{folder}{stem}{number}.{}", class[0].source.tool.extension()), is_free)
}

/// The mapping's names for the fields that its settings mention. They are the first member's, unless another member's
/// rows bring a different field of that name, or may hide one behind a wildcard.
fn field_names(class: &[&Occurrence<'_>]) -> Vec<String> {
    let members: Vec<_> = class.iter().map(|it| (it.fields(), Names::of(it.arriving()))).collect();
    let mut taken = Names::of(class.iter().flat_map(|it| it.arriving().chain(it.fields())));
    let name = |(number, name): (usize, &&str)| {
        let clashes = |(own, arriving): &(Vec<&str>, Names)| {
            !same_name(own[number], name) && (arriving.has(name) || arriving.has(Column::WILDCARD))
        };
        match members.iter().any(clashes) {
            true => taken.take_if(|number| format!("mapped_{name}{number}"), |_| true),
            false => (*name).to_owned(),
        }
    };
    members[0].0.iter().enumerate().map(name).collect()
}

impl<'a> Template<'a> {
    fn new(class: &[&'a Occurrence<'a>], path: String) -> Self {
        let first = class[0];
        let mut names = Names::of(first.parts.iter().map(|part| part.name));
        let mut name_ports = |ports: BTreeSet<&Port>, name: &str| -> BTreeMap<_, _> {
            ports.into_iter().map(|port| (port.clone(), names.take(name))).collect()
        };
        let inputs = first.border.inputs.iter().map(|(port, _)| port).collect();
        let inputs = name_ports(inputs, if first.source.tool.is_job() { "Start" } else { "Mapping input" });
        let outputs = class.iter().flat_map(|it| &it.border.outputs).map(|(port, _)| port).collect();
        let outputs = name_ports(outputs, "Mapping output");
        let fields = field_names(class);
        let member = |&occurrence: &&'a Occurrence<'a>| {
            let renames = fields.iter().cloned().zip(occurrence.fields()).filter(|(inside, own)| inside != own);
            Member { occurrence, arguments: Vec::new(), renames: renames.collect() }
        };
        let members = class.iter().map(member).collect();
        let mut template = Self { tool: first.source.tool, path, members, inputs, outputs, edits: Edits::default() };
        template.generalize(&fields);
        template
    }

    pub fn first(&self) -> &'a Occurrence<'a> {
        self.members[0].occurrence
    }

    pub fn is_simple(&self) -> bool {
        self.inputs.len() <= 1 && self.outputs.len() <= 1
    }

    /// Whether the mapping lies in another folder than one of its callers.
    fn is_moved(&self) -> bool {
        let folder = folder_of(&self.path);
        self.members.iter().any(|member| member.occurrence.source.folder() != folder)
    }

    /// The members whose steps would mean something else in the mapping.
    pub fn obstacles(&self) -> impl Iterator<Item = (CallId, Obstacle)> {
        let is_moved = self.is_moved();
        let obstacle = move |member: &Member<'_>| hazards::check_member(member, is_moved).err();
        self.members.iter().filter_map(move |member| Some((member.occurrence.id, obstacle(member)?)))
    }

    /// The members to leave out for these failures. If the largest group with the same field names fails where it is
    /// renamed, those are the other members, without which it needs no renaming.
    pub fn blame(&self, failures: &BTreeMap<CallId, Obstacle>) -> Vec<(CallId, Obstacle)> {
        let failure = |member: &Member<'_>| Some((member.occurrence.id, failures.get(&member.occurrence.id)?.clone()));
        let names = |member: &Member<'_>| member.occurrence.fields().join("\n").to_lowercase();
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.members.iter().for_each(|member| groups.entry(names(member)).or_default().push(member));
        let standing = self.members.iter().filter(|member| failure(member).is_none()).count();
        let largest = groups.values().rev().max_by_key(|group| group.len());
        let worth_keeping = largest.filter(|group| groups.len() > 1 && group.len() > standing);
        let fails_renamed = |member: &Member<'_>| !member.renames.is_empty() && failure(member).is_some();
        let Some(model) = worth_keeping.into_iter().flatten().find(|member| fails_renamed(member)) else {
            return self.members.iter().filter_map(failure).collect();
        };
        let (there, own) = (model.occurrence, names(model));
        let cause = &failures[&there.id];
        let step = cause.step.as_ref().map(|step| format!(" at step \"{step}\"")).unwrap_or_default();
        let reason = format!(
            "its fields have other names than in {}, which cannot be renamed{step}: {}",
            there.source.caller.name, cause.reason
        );
        let others = self.members.iter().filter(|member| names(member) != own);
        others.map(|member| (member.occurrence.id, Obstacle::new(reason.clone()))).collect()
    }

    /// The fields at an input that the steps use and that every member has, under the mapping's names.
    pub fn declared_fields(&self, port: &Port) -> Layout {
        let arriving = |member: &Member<'a>| -> Layout {
            let hop = member.occurrence.border.inputs.iter().find(|(own, _)| own == port);
            let inside = |name: &String| member.renames.iter().find(|it| same_name(it.1, name)).map(|it| it.0.clone());
            let fields = hop.map(|(_, hop)| member.used_fields(*hop)).unwrap_or_default().into_iter();
            fields.map(|(name, data_type)| (inside(&name).unwrap_or(name), data_type)).collect()
        };
        let mut fields = arriving(&self.members[0]);
        for others in self.members[1..].iter().map(arriving) {
            fields.retain(|(name, _)| others.iter().any(|(other, _)| same_name(name, other)));
        }
        fields
    }

    fn generalize(&mut self, fields: &[String]) {
        let (first, is_moved) = (self.first(), self.is_moved());
        let files: BTreeMap<_, _> =
            self.members.iter().map(|it| (it.occurrence.id.0, &*it.occurrence.source.caller.file.text)).collect();
        let mut parameters = Parameters::new(first.title(), files.into_values().collect());
        for (place, part) in first.parts.iter().enumerate() {
            for (index, (setting, role)) in part.settings.iter().enumerate() {
                let text = match role {
                    Role::Input(port) => Some(self.inputs[port].clone()),
                    Role::Output(port) => Some(self.outputs[port].clone()),
                    Role::Variable => {
                        let texts = self.members.iter().map(|it| it.occurrence.parts[place].settings[index].0.text());
                        let tag = setting.kind.strip_suffix("/name").unwrap_or(&setting.kind).rsplit('/').next();
                        parameters.generalize(tag.unwrap_or_default(), &texts.collect::<Vec<_>>(), is_moved)
                    }
                    Role::Field(number) => Some(fields[*number].clone()).filter(|it| !same_name(it, setting.text())),
                    Role::Fixed(_) | Role::Step(_) => None,
                };
                text.inspect(|text| self.edits.set(setting.element, text));
            }
            if let Some((switched, flag)) = settings::switch(&part.step_type) {
                let texts = |member: &Member<'a>| -> Vec<_> {
                    let settings = member.occurrence.parts[place].settings.iter();
                    settings
                        .filter(|(it, role)| it.kind == switched && *role == Role::Variable)
                        .map(|it| it.0.text())
                        .collect()
                };
                if self.members.iter().any(|member| texts(member) != texts(&self.members[0])) {
                    self.edits.set_in(part.element, flag, settings::switched_on(part.element, flag, self.tool));
                }
            }
        }
        for (place, member) in self.members.iter_mut().enumerate() {
            member.arguments =
                parameters.list.iter().map(|(name, values)| (name.clone(), values[place].clone())).collect();
        }
        // A step may have more receivers here than in the first member, and each must still get every row.
        for place in (0..first.nodes.len()).filter(|_| !self.tool.is_job()) {
            let inner = first.border.inner.iter().filter(|hop| hop.from == place && hop.enabled);
            let is_copied = inner.count() > 0 && self.outputs.keys().any(|port| port.place == place && port.is_copy());
            if is_copied && !first.source.deals_out(first.nodes[place]) {
                self.edits.set_in(first.node(place).element, "distribute", "N");
            }
        }
    }
}

impl Member<'_> {
    pub fn renames(&self) -> impl Iterator<Item = (&str, &str)> {
        self.renames.iter().map(|(inside, own)| (inside.as_str(), *own))
    }

    /// The fields on one of its hops.
    pub fn layout(&self, hop: Hop) -> &[(String, Option<DataType>)] {
        self.occurrence.source.layouts.get(&(hop.from, hop.to)).map_or(&[], Vec::as_slice)
    }

    /// The fields on an entering hop that its steps use, those behind a wildcard too.
    pub fn used_fields(&self, hop: Hop) -> Layout {
        let (layout, call) = (self.layout(hop), self.occurrence.call);
        let mentioned = self.occurrence.fields();
        let bound = || call.inputs.iter().map(|binding| binding.name.as_str()).filter(|name| *name != Column::WILDCARD);
        let is_used = |name: &str| mentioned.iter().copied().chain(bound()).any(|used| same_name(used, name));
        let mut fields: Layout = layout.iter().filter(|(name, _)| is_used(name)).cloned().collect();
        // With one input there is no doubt behind which wildcard a field lies.
        if self.occurrence.border.inputs.len() == 1 && layout.iter().any(|(name, _)| name == Column::WILDCARD) {
            let hidden = mentioned.iter().filter(|name| bound().any(|used| same_name(used, name)));
            let hidden = hidden.filter(|name| !layout.iter().any(|(own, _)| same_name(own, name)));
            fields.extend(hidden.map(|name| ((*name).to_owned(), None)));
        }
        fields
    }
}
