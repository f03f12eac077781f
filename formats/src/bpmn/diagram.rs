//! BPMN's elements and the links between them, before they have a place.

use braid_schema::Dataset;
pub(super) use braid_schema::notation::Gateway;
use braid_schema::notation::{SubProcess, Task};

#[derive(Default)]
pub(super) struct Diagram {
    pub(super) title: String,
    pub(super) documentation: String,
    /// The name of each process. A single one is drawn without a pool.
    pub(super) pools: Vec<String>,
    /// The node of each sub-process, after those that it lies in. The scopes are the pools and then these.
    pub(super) sub_processes: Vec<usize>,
    pub(super) nodes: Vec<Node>,
    pub(super) links: Vec<Link>,
    /// Each once, however many steps use it.
    pub(super) datasets: Vec<Dataset>,
}

/// An activity, a gateway or an event, with what is attached to it.
pub(super) struct Node {
    pub(super) id: String,
    /// The process or sub-process that holds it.
    pub(super) scope: usize,
    pub(super) symbol: Symbol,
    pub(super) label: String,
    /// Small print under an activity's label.
    pub(super) notes: Vec<String>,
    pub(super) documentation: String,
    pub(super) tone: Tone,
    pub(super) data: Vec<DataUse>,
    pub(super) boundary: Option<Boundary>,
    pub(super) annotations: Vec<Annotation>,
    /// What it chooses a way for, if it is a router.
    pub(super) routes: Option<Routes>,
    /// The gateway in front of it at which rows meet, if not a parallel one.
    pub(super) gathers: Option<Gateway>,
}

pub(super) struct Annotation {
    pub(super) id: String,
    /// The id of the match that it names.
    pub(super) group: String,
    pub(super) text: String,
    pub(super) documentation: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Routes {
    Rows,
    Control,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Symbol {
    Task(Task),
    Call { callee: String },
    SubProcess { scope: usize, group: String, style: SubProcess },
    Gateway(Gateway),
    Event(Position, Option<Trigger>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Start,
    Intermediate,
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trigger {
    Message,
    Error,
    Escalation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tone {
    Plain,
    Shared,
    Disabled,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DataUse {
    pub(super) dataset: usize,
    pub(super) written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Boundary {
    /// The activity fails, which ends it.
    Failure,
    /// Some rows are turned away while it goes on. BPMN's error events always interrupt, so this is an escalation.
    Rejects,
}

/// A sequence flow or, between two pools, a message flow.
#[derive(Clone, Default)]
pub(super) struct Link {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) from_boundary: bool,
    pub(super) label: String,
    pub(super) guard: Guard,
    /// It closes a loop.
    pub(super) back: bool,
    /// It only says that its target is there from the start.
    pub(super) loose: bool,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Guard {
    #[default]
    None,
    When(String),
    Otherwise,
}

impl Diagram {
    pub(super) fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(super) fn has_pools(&self) -> bool {
        self.pools.len() > 1
    }

    pub(super) fn is_message(&self, link: &Link) -> bool {
        self.nodes[link.from].scope != self.nodes[link.to].scope
    }

    pub(super) fn scopes(&self) -> usize {
        self.pools.len() + self.sub_processes.len()
    }

    /// The sub-process whose inside this scope is.
    pub(super) fn owner(&self, scope: usize) -> Option<usize> {
        Some(self.sub_processes[scope.checked_sub(self.pools.len())?])
    }

    /// The node, and then the sub-processes around it from the inside out.
    pub(super) fn outwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.owner(self.nodes[node].scope))
    }

    /// The collapsed sub-process in whose own picture the node is drawn, if it is not in the main one.
    pub(super) fn plane(&self, node: usize) -> Option<usize> {
        self.outwards(node).skip(1).find(|&around| !self.nodes[around].symbol.is_expanded())
    }
}

impl Node {
    pub(super) fn new(id: String, scope: usize, symbol: Symbol, label: impl Into<String>) -> Self {
        Self {
            id,
            scope,
            symbol,
            label: label.into(),
            notes: Vec::new(),
            documentation: String::new(),
            tone: Tone::Plain,
            data: Vec::new(),
            boundary: None,
            annotations: Vec::new(),
            routes: None,
            gathers: None,
        }
    }

    pub(super) fn boundary_id(&self) -> String {
        format!("{}_boundary", self.id)
    }

    pub(super) fn data_id(&self, place: usize) -> String {
        format!("{}_data_{place}", self.id)
    }

    /// Those to its datasets come first, and then those to its annotations.
    pub(super) fn association_id(&self, place: usize) -> String {
        format!("{}_association_{place}", self.id)
    }
}

impl Symbol {
    pub(super) fn is_activity(&self) -> bool {
        matches!(self, Self::Task(_) | Self::Call { .. } | Self::SubProcess { .. })
    }

    pub(super) fn is_expanded(&self) -> bool {
        matches!(self, Self::SubProcess { style: SubProcess { expanded: true, .. }, .. })
    }
}

impl Tone {
    /// Its fill and its outline.
    pub(super) fn colours(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("#ffffff", "#22242a"),
            Self::Shared => ("#dbeafe", "#1e4e9c"),
            Self::Disabled => ("#f4f4f5", "#8a8d94"),
        }
    }
}

impl Boundary {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Failure => "Failed",
            Self::Rejects => "Rejected rows",
        }
    }

    pub(super) fn trigger(self) -> Trigger {
        match self {
            Self::Failure => Trigger::Error,
            Self::Rejects => Trigger::Escalation,
        }
    }
}

pub(super) fn pool_id(pool: usize) -> String {
    format!("pool_{pool}")
}

pub(super) fn link_id(link: usize) -> String {
    format!("flow_{link}")
}
