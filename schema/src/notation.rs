//! How a flow is to be drawn in BPMN: what the pattern dictionary makes of it, and what the drawing starts from.

use crate::StepId;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Notation {
    /// By step.
    pub steps: Vec<Mapping>,
    /// Two are apart, or the later lies inside the earlier.
    pub groups: Vec<Group>,
}

/// What stands for one step. The default is a bare task.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mapping {
    pub shape: Shape,
    pub name: Naming,
    /// The gateway in front of it at which its inputs meet, if not the usual one.
    pub gathers: Option<Gateway>,
    pub shows_datasets: bool,
    /// The text of an annotation on it.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Task(Task),
    Call,
    Gateway(Gateway),
    Start,
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Plain,
    Send,
    Receive,
    Service,
    Script,
    User,
    Manual,
    BusinessRule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gateway {
    Parallel,
    Exclusive,
    Inclusive,
    Complex,
    EventBased,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Naming {
    /// The step's own name, if that says something.
    #[default]
    Graph,
    /// What the step does.
    Create,
    Fixed(String),
}

/// Steps that form a pattern.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    /// Unique in its flow, and of ASCII letters, digits, `_` and `-`.
    pub id: String,
    pub name: Naming,
    pub description: String,
    pub steps: Vec<StepId>,
    /// The one of its steps that stands for it where one must.
    pub anchor: StepId,
    /// Without one, it is an annotation on the anchor. Steps that are folded are in one pool, are on no loop, and no
    /// path leaves them and comes back.
    pub sub_process: Option<SubProcess>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct SubProcess {
    pub expanded: bool,
    pub for_compensation: bool,
    pub instances: Option<Instances>,
    pub start_quantity: Option<u32>,
    pub completion_quantity: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Instances {
    Parallel,
    Sequential,
}

impl Default for Shape {
    fn default() -> Self {
        Self::Task(Task::Plain)
    }
}

impl Shape {
    /// Each under the name of its element in BPMN's XML.
    pub const ELEMENTS: [(&str, Self); 16] = [
        ("task", Self::Task(Task::Plain)),
        ("sendTask", Self::Task(Task::Send)),
        ("receiveTask", Self::Task(Task::Receive)),
        ("serviceTask", Self::Task(Task::Service)),
        ("scriptTask", Self::Task(Task::Script)),
        ("userTask", Self::Task(Task::User)),
        ("manualTask", Self::Task(Task::Manual)),
        ("businessRuleTask", Self::Task(Task::BusinessRule)),
        ("callActivity", Self::Call),
        ("parallelGateway", Self::Gateway(Gateway::Parallel)),
        ("exclusiveGateway", Self::Gateway(Gateway::Exclusive)),
        ("inclusiveGateway", Self::Gateway(Gateway::Inclusive)),
        ("complexGateway", Self::Gateway(Gateway::Complex)),
        ("eventBasedGateway", Self::Gateway(Gateway::EventBased)),
        ("startEvent", Self::Start),
        ("endEvent", Self::End),
    ];

    pub fn element(self) -> &'static str {
        Self::ELEMENTS.iter().find(|(_, shape)| *shape == self).expect("every shape is listed").0
    }
}
