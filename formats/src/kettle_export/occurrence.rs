//! The steps of a caller's file that one call stands for, in a form that compares with those of other calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use braid_schema::{Call, Flow, Step, StepKind, variables_in};

use super::border::{Border, Port};
use super::settings::{self, Setting};
use super::source::Source;
use super::tool::Tool;
use super::{CallId, Obstacle, hazards};
use crate::Estate;
use crate::canvas::Hop;
use crate::kettle::{Element, Node, has_variables, is_own_folder};

pub(super) struct Occurrence<'a> {
    pub id: CallId,
    pub source: &'a Source<'a>,
    pub call: &'a Call,
    /// The file's steps, in the subflow's order.
    pub nodes: Vec<usize>,
    pub border: Border,
    /// Those steps, and then the connections that they use.
    pub parts: Vec<Part<'a>>,
    /// The variables in its settings that its own entries may set, if it is of a job.
    pub own_variables: BTreeSet<&'a str>,
}

pub(super) struct Part<'a> {
    pub name: &'a str,
    pub element: Element<'a>,
    pub step_type: String,
    pub settings: Vec<(Setting<'a>, Role)>,
}

/// What becomes of a setting in the mapping. Calls can share one if their settings have the same roles.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    /// It stays, so it must be the same for all.
    Fixed(String),
    /// What differs in it becomes a variable.
    Variable,
    /// It names a field, which is numbered by its first mention.
    Field(usize),
    /// It names the step at this place.
    Step(usize),
    Input(Port),
    Output(Port),
}

impl<'a> Occurrence<'a> {
    pub fn find(id: CallId, source: &'a Source<'a>, call: &'a Call, estate: &dyn Estate) -> Result<Self, Obstacle> {
        let body = call.body.as_deref().ok_or_else(|| Obstacle::new("the call holds no steps"))?;
        let nodes = nodes(source, body)?;
        let places: BTreeMap<_, _> = nodes.iter().copied().zip(0..).collect();
        let border = Border::of(source, &places);
        let mut occurrence =
            Self { id, source, call, border, nodes, parts: Vec::new(), own_variables: BTreeSet::new() };
        // Code that Braid cannot read may use a field by its name.
        let can_rename = body.steps.iter().all(|step| step.kind() != StepKind::Opaque);
        occurrence.read_parts(&places, can_rename)?;
        hazards::check(&occurrence, body, estate)?;
        occurrence.own_variables = hazards::own_variables(&occurrence, body, estate);
        Ok(occurrence)
    }

    pub fn node(&self, place: usize) -> &'a Node<'a> {
        &self.source.document.nodes[self.nodes[place]]
    }

    /// The name of the call in the refactored flow.
    pub fn title(&self) -> &'a str {
        &self.source.caller.flow.step(self.id.1).name
    }

    pub fn settings(&self) -> impl Iterator<Item = (&Part<'a>, &Setting<'a>, &Role)> {
        self.parts.iter().flat_map(|part| part.settings.iter().map(move |(setting, role)| (part, setting, role)))
    }

    /// The names of the fields that its settings mention, by their numbers.
    pub fn fields(&self) -> Vec<&'a str> {
        let mut fields = Vec::new();
        for (_, setting, role) in self.settings() {
            if *role == Role::Field(fields.len()) {
                fields.push(setting.text());
            }
        }
        fields
    }

    /// The names of the fields that are known to enter.
    pub fn arriving(&self) -> impl Iterator<Item = &str> {
        let layouts = self.border.inputs.iter().filter_map(|(_, hop)| self.source.layouts.get(&(hop.from, hop.to)));
        layouts.flatten().map(|(name, _)| name.as_str())
    }

    fn read_parts(&mut self, places: &BTreeMap<usize, usize>, can_rename: bool) -> Result<(), Obstacle> {
        let (source, mut fields) = (self.source, HashMap::new());
        for place in 0..self.nodes.len() {
            let node = self.node(place);
            let mut part = Part::new(node.element, node.type_key(), settings::of_step(node), source.tool);
            for (setting, role) in &mut part.settings {
                if let Some(other) = setting.named_step(&source.document).filter(|_| !source.tool.is_job()) {
                    *role = self.reference(place, setting, places.get(&other).copied())?;
                } else if can_rename && setting.names_field(&part.step_type) {
                    let count = fields.len();
                    *role = Role::Field(*fields.entry(setting.text().to_lowercase()).or_insert(count));
                }
            }
            self.parts.push(part);
        }
        // Scripts name connections too, in quotes.
        let is_used = |name: &str| {
            self.settings().any(|(_, setting, _)| {
                let text = setting.text().to_lowercase();
                let is_quoted = |quote| text.contains(&format!("{quote}{name}{quote}"));
                setting.kind.contains("connection") && (text.trim() == name || has_variables(&text))
                    || ['"', '\''].into_iter().any(is_quoted)
            })
        };
        let used: BTreeMap<_, _> = source.document.connections.iter().filter(|(name, _)| is_used(name)).collect();
        let connection =
            |element: &Element<'a>| Part::new(*element, "connection".into(), settings::of(*element), source.tool);
        self.parts.extend(used.into_values().map(connection));
        Ok(())
    }

    fn reference(&self, place: usize, setting: &Setting<'_>, inner: Option<usize>) -> Result<Role, Obstacle> {
        let port = |ports: &[(Port, Hop)]| {
            let mut ports = ports.iter().map(|(port, _)| port);
            ports.find(|port| port.place == place && port.named_by.contains(&setting.path)).cloned()
        };
        let role = inner.map(Role::Step);
        let role = role.or_else(|| port(&self.border.inputs).map(Role::Input));
        role.or_else(|| port(&self.border.outputs).map(Role::Output)).ok_or_else(|| {
            let reason = format!("it names the step \"{}\", which would stay behind in the caller", setting.text());
            Obstacle::at(self.node(place).name, reason)
        })
    }
}

impl<'a> Part<'a> {
    fn new(element: Element<'a>, step_type: String, mut settings: Vec<Setting<'a>>, tool: Tool) -> Self {
        // Where turning variables on changes nothing, it does not matter whether they were on.
        let mut literal = None;
        if let Some((switched, flag)) = settings::switch(&step_type) {
            match !element.flag(flag) && settings.iter().any(|it| it.kind == switched && has_variables(it.text())) {
                true => literal = Some(switched),
                false => settings.retain(|setting| !setting.kind.eq_ignore_ascii_case(flag)),
            }
        }
        let with_role = |setting: Setting<'a>| {
            // The tools take white space for no argument, and `$[09]` may spell some.
            let is_blank = setting.text().trim().is_empty() || setting.text().contains("$[");
            let is_variable = setting.takes_variables(&step_type, tool) && literal != Some(&setting.kind) && !is_blank;
            let role = if is_variable { Role::Variable } else { Role::Fixed(setting.text().to_owned()) };
            (setting, role)
        };
        let settings = settings.into_iter().map(with_role).collect();
        Self { name: element.text("name"), element, step_type, settings }
    }
}

/// Whether a text uses the name of its own file or, if that is `moved`, its folder.
pub(super) fn depends_on_file(text: &str, is_moved: bool) -> bool {
    let kinds = ["Transformation", "Pipeline", "Job", "Workflow", "Entry"];
    variables_in(text).any(|name| {
        let is_about_file =
            name.strip_prefix("Internal.").is_some_and(|it| kinds.iter().any(|kind| it.starts_with(kind)));
        is_about_file && (is_moved || !is_own_folder(name))
    })
}

/// The file's steps that a body came from, which no step outside it may come from too.
fn nodes(source: &Source<'_>, body: &Flow) -> Result<Vec<usize>, Obstacle> {
    let origin = |step: &Step| Some((step.origin.clone()?, step.line));
    let outside: BTreeSet<_> = source.caller.flow.steps.iter().filter_map(origin).collect();
    let mut seen = BTreeSet::new();
    let origins = body.steps.iter().filter_map(origin).filter(|origin| seen.insert(origin.clone()));
    let node = |origin: (String, Option<u32>)| {
        let nodes = &source.document.nodes;
        match (0..nodes.len()).filter(|node| nodes[*node].name.eq_ignore_ascii_case(&origin.0)).collect::<Vec<_>>()[..]
        {
            _ if outside.contains(&origin) => Err(Obstacle::at(&origin.0, "the subflow holds only a part of it")),
            [node] => Ok(node),
            [] => Err(Obstacle::at(&origin.0, "the file has no such step")),
            _ => Err(Obstacle::at(&origin.0, "the file has several steps of this name")),
        }
    };
    let nodes = origins.map(node).collect::<Result<Vec<_>, _>>()?;
    if nodes.is_empty() { Err(Obstacle::new("the call holds no step of the file")) } else { Ok(nodes) }
}
