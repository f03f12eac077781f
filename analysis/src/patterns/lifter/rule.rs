//! What counts of one kind of step, as a user configures it.

use std::collections::BTreeSet;

use braid_schema::{Expr, Flow, Matching, Operation, Step, StepId};
use serde::{Deserialize, Serialize};

use super::{StepLabel, all_settings, shown};
use crate::canonical::Digest;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LifterRule {
    /// It takes only steps of the kind with this name.
    pub kind: Option<String>,
    /// It takes only steps of this vendor type.
    pub vendor_type: Option<String>,
    /// Stands for the step's kind, so that steps of several kinds can match.
    pub label: Option<String>,
    /// What must be equal besides the label.
    pub compare: BTreeSet<Aspect>,
    /// The names of an opaque step's settings that must be equal too.
    pub settings: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    VendorType,
    /// A join's kind, a target's mode, a lookup's matching, a union's operator, a router's routing or a side effect.
    Mode,
    /// Those that it reads and writes.
    Datasets,
    Callee,
    /// The names of those that it reads, makes or fills.
    Columns,
    /// The names of those that it calls, aggregates included.
    Functions,
    /// In normal form.
    Expressions,
    /// The same with all constants and variables alike, which is what a subflow's parameters can bridge.
    ExpressionsWithoutConstants,
    /// All that it does.
    Settings,
}

impl LifterRule {
    pub(super) fn takes(&self, step: &Step) -> bool {
        self.kind.as_ref().is_none_or(|kind| kind == step.kind().name())
            && (self.vendor_type.is_none() || self.vendor_type == step.vendor_type)
    }

    /// Whether a router's ports differ by their conditions.
    pub(super) fn compares_conditions(&self) -> bool {
        self.compare.contains(&Aspect::Expressions) || self.compare.contains(&Aspect::Settings)
    }

    pub(super) fn lift(&self, flow: &Flow, id: StepId, meaning: impl Fn() -> Digest) -> StepLabel {
        let step = flow.step(id);
        let label = self.label.as_deref().unwrap_or(step.label());
        let mut parts: Vec<(&str, Vec<String>)> = self.compare.iter().map(|it| ("", it.values(flow, id))).collect();
        if let Operation::Opaque(opaque) = &step.operation {
            let setting = |name| Some((String::as_str(name), vec![opaque.settings.get(name)?.clone()]));
            parts.extend(self.settings.iter().filter_map(setting));
        }
        let word = |(name, values): &(&str, Vec<String>)| match *name {
            "" => values.join(", "),
            name => format!("{name} = {}", values.concat()),
        };
        let words: Vec<String> = parts.iter().map(word).filter(|word| !word.is_empty()).collect();
        let key = if self.compare.contains(&Aspect::Settings) {
            // The meaning covers every other aspect but this one.
            let vendor_type = step.vendor_type.as_ref().filter(|_| self.compare.contains(&Aspect::VendorType));
            Digest::of(format!("{:?}", (label, meaning().to_string(), vendor_type)))
        } else if words.is_empty() {
            Digest::of(label)
        } else {
            Digest::of(format!("{:?}", (label, parts)))
        };
        StepLabel { key, text: shown(label, &words.join("; ")) }
    }
}

impl Aspect {
    /// In an order that does not depend on the file's, unless order means something.
    fn values(self, flow: &Flow, id: StepId) -> Vec<String> {
        let step = flow.step(id);
        let operation = &step.operation;
        let name = |column| flow.column(column).name.clone();
        let expressions = || operation.expressions().into_iter().map(|(_, expr)| expr.normalize(&name));
        let mut values: Vec<String> = match (self, operation) {
            (Self::VendorType, _) => step.vendor_type.iter().cloned().collect(),
            (Self::Mode, _) => mode(operation).into_iter().collect(),
            (Self::Datasets, _) => {
                let read = operation.datasets_read().iter().map(|dataset| ("reads", dataset.comparison_key()));
                let written = operation.datasets_written().iter().map(|dataset| ("writes", dataset.comparison_key()));
                read.chain(written).map(|(verb, key)| format!("{verb} {} ({})", key.name, key.namespace)).collect()
            }
            (Self::Callee, Operation::Call(call)) => vec![call.callee.clone()],
            (Self::Callee, _) => Vec::new(),
            (Self::Columns, Operation::Target(target)) => target.fields.iter().map(|it| it.name.clone()).collect(),
            (Self::Columns, _) => operation.reads().into_iter().chain(operation.writes()).map(name).collect(),
            (Self::Functions, _) => functions(operation),
            (Self::Expressions, _) => expressions().map(|expr| expr.spell(&name)).collect(),
            (Self::ExpressionsWithoutConstants, _) => {
                expressions().map(|expr| without_constants(expr).normalize(&name).spell(&name)).collect()
            }
            (Self::Settings, _) => vec![all_settings(flow, id)],
        };
        let is_ordered = matches!(self, Self::Expressions | Self::ExpressionsWithoutConstants)
            && matches!(operation, Operation::Sort { .. } | Operation::Limit { .. });
        if !is_ordered {
            values.sort_unstable();
        }
        if matches!(self, Self::Columns | Self::Functions | Self::Datasets) {
            values.dedup();
        }
        values
    }
}

fn mode(operation: &Operation) -> Option<String> {
    let mode = match operation {
        Operation::Join { kind, .. } => format!("{kind:?}"),
        Operation::Target(target) => format!("{:?}", target.mode),
        Operation::Lookup { matching: Matching::Exists(_), .. } => "exists".to_owned(),
        Operation::Lookup { matching: Matching::Any(_), .. } => "any".to_owned(),
        Operation::Lookup { matching, required: true, .. } => format!("{matching:?}, required"),
        Operation::Lookup { matching, .. } => format!("{matching:?}"),
        Operation::Union { operator, .. } => format!("{operator:?}"),
        Operation::Router { routing, .. } => format!("{routing:?}"),
        Operation::Pass { effect } => format!("{effect:?}"),
        _ => return None,
    };
    Some(mode.to_lowercase())
}

fn functions(operation: &Operation) -> Vec<String> {
    let mut names: Vec<String> = match operation {
        Operation::Aggregate { measures, .. } => measures.iter().map(|it| it.function.clone()).collect(),
        Operation::Window { functions } => functions.iter().map(|it| it.measure.function.clone()).collect(),
        _ => Vec::new(),
    };
    for expr in operation.subexpressions() {
        if let Expr::Function { name, .. } = expr {
            names.push(name.clone());
        }
    }
    names
}

fn without_constants(mut expr: Expr) -> Expr {
    expr.transform(&mut |part| {
        if matches!(part, Expr::Literal(_) | Expr::Variable(_)) {
            *part = Expr::Variable("constant".to_owned());
        }
    });
    expr
}
