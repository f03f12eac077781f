//! The nodes of a manifest that take part in production: their names, their tables and their order.

use std::collections::{BTreeMap, HashMap, HashSet};

use braid_schema::{Dataset, Dialect};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::adapter::Adapter;
use super::manifest::{Manifest, Node, Resource, qualified_name};
use crate::sql::table_named;

pub(super) struct Project<'a> {
    pub adapter: Adapter<'a>,
    /// In the order of their ids.
    pub units: Vec<Unit<'a>>,
    places: HashMap<&'a str, usize>,
}

pub(super) struct Unit<'a> {
    pub node: &'a Node,
    /// What follows `#` in its flow's name.
    pub name: String,
    /// Temporary for an ephemeral model. Hooks and exposures have none.
    pub table: Option<Dataset>,
}

impl<'a> Project<'a> {
    pub fn new(manifest: &'a Manifest, adapter: Adapter<'a>) -> Self {
        let nodes = manifest.nodes.iter().chain(&manifest.sources).chain(&manifest.exposures);
        let nodes = nodes.filter(|(_, node)| node.resource_type != Resource::Other && node.is_enabled());
        let nodes: BTreeMap<&str, _> = nodes.map(|(id, node)| (id.as_str(), node)).collect();
        let unit = |node: &&'a Node| Unit { node, name: short_name(node), table: table_of(node, adapter.dialect) };
        let mut units: Vec<_> = nodes.values().map(unit).collect();
        let ids: Vec<_> = nodes.into_keys().collect();
        let root = manifest.metadata.project_name.as_ref();
        for place in namesakes(&units) {
            let Unit { node, name, .. } = &mut units[place];
            if root != Some(&node.package_name) {
                *name = format!("{}.{name}", node.package_name);
            }
        }
        // Only odd names still collide, and an id may in turn be such a name.
        for _ in 0..2 {
            namesakes(&units).into_iter().for_each(|place| units[place].name = ids[place].to_owned());
        }
        Self { adapter, units, places: ids.into_iter().zip(0..).collect() }
    }

    /// Those that have flows, each after those that it reads, as far as cycles allow.
    pub fn in_order(&self) -> Vec<&Unit<'a>> {
        let builders = self.units.iter().zip(0..).filter(|(unit, _)| unit.has_flow());
        let builders: HashMap<_, usize> =
            builders.filter_map(|(unit, place)| Some((unit.lasting_table()?.key(), place))).collect();
        let mut graph = DiGraph::<(), ()>::new();
        self.units.iter().for_each(|_| _ = graph.add_node(()));
        for (place, unit) in self.units.iter().enumerate() {
            for input in self.inputs(unit) {
                // A source may be a table that the project itself builds.
                let builder = self.units[input].lasting_table().and_then(|table| builders.get(&table.key()));
                graph.add_edge(NodeIndex::new(place), NodeIndex::new(*builder.unwrap_or(&input)), ());
            }
        }
        let (mut walk, mut order) = (DfsPostOrder::empty(&graph), Vec::new());
        for start in graph.node_indices() {
            walk.move_to(start);
            order.extend(std::iter::from_fn(|| walk.next(&graph)).map(|node| &self.units[node.index()]));
        }
        order.retain(|unit| unit.has_flow());
        order
    }

    /// The tables that a node says it reads, those behind ephemeral models included.
    pub fn declared_reads(&self, unit: &Unit<'_>) -> Vec<Dataset> {
        let (mut pending, mut seen, mut reads) = (self.inputs(unit), HashSet::new(), BTreeMap::new());
        while let Some(place) = pending.pop() {
            let input = &self.units[place];
            if let Some(table) = input.lasting_table() {
                reads.insert(table.key(), table.clone());
            } else if seen.insert(place) {
                pending.extend(self.inputs(input));
            }
        }
        reads.into_values().collect()
    }

    /// What `ref(name)` or `source(source, name)` means in a node, if only one of its inputs can be meant.
    pub fn referred(&self, unit: &Unit<'_>, source: Option<&str>, name: &str) -> Option<&Unit<'a>> {
        let mut inputs = self.inputs(unit);
        inputs.retain(|it| self.units[*it].node.name == name && self.units[*it].node.source_name.as_deref() == source);
        inputs.dedup();
        let [place] = inputs[..] else { return None };
        Some(&self.units[place])
    }

    fn inputs(&self, unit: &Unit<'_>) -> Vec<usize> {
        unit.node.depends_on.nodes.iter().filter_map(|id| self.places.get(id.as_str()).copied()).collect()
    }
}

impl Unit<'_> {
    pub fn has_flow(&self) -> bool {
        self.node.resource_type != Resource::Source && !self.node.is_external()
    }

    /// Its table as SQL names it.
    pub fn relation(&self) -> Option<String> {
        self.lasting_table().map(|table| self.node.relation_name.as_ref().unwrap_or(&table.name).clone())
    }

    pub fn lasting_table(&self) -> Option<&Dataset> {
        self.table.as_ref().filter(|table| table.is_lasting())
    }
}

fn short_name(node: &Node) -> String {
    match node.version() {
        _ if node.resource_type == Resource::Exposure => format!("exposure.{}", node.name),
        Some(version) => format!("{}.v{version}", node.name),
        None => node.name.clone(),
    }
}

/// The places of the flows that share their name with another.
fn namesakes(units: &[Unit<'_>]) -> Vec<usize> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for (place, unit) in units.iter().enumerate().filter(|(_, unit)| unit.has_flow()) {
        places.entry(&unit.name).or_default().push(place);
    }
    places.into_values().filter(|places| places.len() > 1).flatten().collect()
}

fn table_of(node: &Node, dialect: Dialect) -> Option<Dataset> {
    if matches!(node.resource_type, Resource::Operation | Resource::Exposure) {
        return None;
    }
    let name = node.identifier.as_ref().or(node.alias.as_ref()).unwrap_or(&node.name);
    if node.is_ephemeral() {
        return Some(Dataset::temporary(name));
    }
    // Older versions of dbt spell out the relation only of a node that they have compiled.
    let spelled = node.relation_name.as_deref().and_then(|it| table_named(it, dialect, Dataset::DEFAULT_NAMESPACE));
    spelled.or_else(|| {
        let name = qualified_name(node.database.as_deref(), node.schema.as_deref(), name);
        // dbt quotes names for PostgreSQL, which then keeps their case.
        let case_sensitive = dialect == Dialect::Postgres && name != name.to_lowercase();
        Some(Dataset { case_sensitive, ..Dataset::table(Dataset::DEFAULT_NAMESPACE, name) })
    })
}
