//! Decides whether steps of a draft mean what steps of a subflow do, for some arguments and some names of columns.

use std::collections::BTreeMap;

use braid_schema::{
    Column, ColumnId, Dataset, DatasetKind, Delimited, Expr, FileFormat, Flow, Literal, Operation, Operator, StepId,
    UnionColumn,
};
use rustc_hash::FxHashMap;

use super::ColumnMatch;
use super::subflow::Subflow;
use crate::refactoring::first_cases;

/// An operation without its columns, expressions and datasets. Steps that can be unified have equal skeletons.
pub(super) fn skeleton(flow: &Flow, step: StepId) -> Operation {
    let mut operation = positional_part(flow, step);
    operation.expressions_mut().into_iter().for_each(|expr| *expr = Expr::NULL);
    operation.map_columns(&mut |_| ColumnId(0));
    operation
}

/// An operation without datasets and without the lists that depend on which columns pass through. What is left
/// corresponds by position.
fn positional_part(flow: &Flow, step: StepId) -> Operation {
    let blank = |dataset: &mut Dataset| *dataset = Dataset { kind: dataset.kind, ..Dataset::table("", "") };
    let mut operation = flow.step(step).operation.clone();
    match &mut operation {
        Operation::Source { dataset, columns } => {
            blank(dataset);
            columns.clear();
        }
        Operation::Target(target) => {
            blank(&mut target.dataset);
            (target.fields, target.returns) = Default::default();
            target.keys.iter_mut().for_each(|key| key.name.clear());
        }
        Operation::Derive { drops, .. } | Operation::Expand { drops, .. } => drops.clear(),
        Operation::Project { columns } => columns.clear(),
        Operation::Union { columns, .. } => columns.clear(),
        Operation::Router { cases, .. } => {
            let firsts = first_cases(cases);
            cases.iter_mut().zip(firsts).for_each(|(case, first)| case.port = first.to_string());
        }
        Operation::Call(call) => (call.inputs, call.outputs, call.drops, call.body, call.guessed) = Default::default(),
        Operation::Opaque(opaque) => {
            opaque.settings.values_mut().for_each(String::clear);
            (opaque.adds, opaque.uses, opaque.reads, opaque.writes) = Default::default();
        }
        _ => {}
    }
    operation
}

pub(super) struct Unifier<'a> {
    subflow: &'a Flow,
    draft: &'a Flow,
    /// The draft's column for each of the subflow's.
    images: FxHashMap<ColumnId, ColumnId>,
    /// For each column of the subflow's ports, the draft's columns that arrive there.
    offered: FxHashMap<ColumnId, &'a [ColumnId]>,
    /// The draft's text for each variable of the subflow.
    pub arguments: BTreeMap<String, String>,
}

impl<'a> Unifier<'a> {
    pub fn new(subflow: &Subflow<'a>, draft: &'a Flow) -> Self {
        let (images, offered, arguments) = Default::default();
        Self { subflow: subflow.flow, draft, images, offered, arguments }
    }

    /// Says which columns arrive at one of the subflow's ports.
    pub fn offer(&mut self, port: StepId, columns: &'a [ColumnId]) {
        self.offered.extend(self.subflow.step(port).operation.writes().into_iter().map(|taken| (taken, columns)));
    }

    /// The columns taken from the ports, and the subflow's own that the draft names otherwise.
    pub fn columns(&self) -> (Vec<ColumnMatch>, Vec<ColumnMatch>) {
        let (mut inputs, mut renames) = (Vec::new(), Vec::new());
        for (own, image) in self.images.iter().filter(|(own, _)| !self.subflow.column(**own).is_wildcard()) {
            let (subflow, draft) = (self.subflow.column(*own).name.clone(), self.draft.column(*image).name.clone());
            match self.offered.contains_key(own) {
                true => inputs.push(ColumnMatch { subflow, draft: Some(draft) }),
                false if subflow.eq_ignore_ascii_case(&draft) || is_parameter(&subflow) => {}
                false => renames.push(ColumnMatch { subflow, draft: Some(draft) }),
            }
        }
        for list in [&mut inputs, &mut renames] {
            list.sort();
            list.dedup();
        }
        (inputs, renames)
    }

    /// For steps with equal skeletons, after those that lead to them. `ports` has the draft's port for each input.
    pub fn step(&mut self, step: StepId, image: StepId, ports: &[usize]) -> bool {
        let (mut own, mut other) = (positional_part(self.subflow, step), positional_part(self.draft, image));
        if let (Operation::Derive { assignments: own, .. }, Operation::Derive { assignments: others, .. }) =
            (&mut own, &mut other)
        {
            let pairs =
                pair(own, others, |it| &self.subflow.column(it.column).name, |it| &self.draft.column(it.column).name);
            (*own, *others) = pairs.into_iter().map(|(own, other)| (own.clone(), other.clone())).unzip();
        }
        let expressions = |operation: &mut Operation| -> Vec<Expr> {
            operation.expressions_mut().into_iter().map(|expr| std::mem::replace(expr, Expr::NULL)).collect()
        };
        let bare_columns = |operation: &mut Operation| {
            let mut columns = Vec::new();
            operation.map_columns(&mut |column| {
                columns.push(column);
                column
            });
            columns
        };
        let made = own.writes();
        expressions(&mut own).iter().zip(&expressions(&mut other)).all(|(own, other)| self.any_wording(own, other))
            && bare_columns(&mut own)
                .into_iter()
                .zip(bare_columns(&mut other))
                .all(|(own, other)| if made.contains(&own) { self.make(own, other) } else { self.read(own, other) })
            && self.named_part(step, image, ports)
            && self.settings(&self.subflow.step(step).settings, &self.draft.step(image).settings)
    }

    fn settings(&mut self, own: &BTreeMap<String, String>, others: &BTreeMap<String, String>) -> bool {
        own.keys().eq(others.keys())
            && own.values().zip(others.values()).all(|(own, other)| self.text(own, other, true))
    }

    /// What [`positional_part`] leaves out.
    fn named_part(&mut self, step: StepId, image: StepId, ports: &[usize]) -> bool {
        match (&self.subflow.step(step).operation, &self.draft.step(image).operation) {
            (Operation::Source { dataset, columns }, Operation::Source { dataset: other, columns: others }) => {
                self.dataset(dataset, other) && self.made_by_name(columns, others)
            }
            (Operation::Target(own), Operation::Target(other)) => {
                let (all, named): (Vec<_>, Vec<_>) =
                    own.fields.iter().cloned().partition(|it| it.name == Column::WILDCARD);
                // A file takes its fields by position.
                let pairs = if own.dataset.kind == DatasetKind::File && all.is_empty() {
                    named.iter().zip(&other.fields).collect()
                } else {
                    pair(&named, &other.fields, |it| &it.name, |it| &it.name)
                };
                let mut unnamed = other.fields.iter().filter(|field| pairs.iter().all(|it| it.1.name != field.name));
                pairs.len() == named.len()
                    && unnamed.all(|field| !all.is_empty() && field.value.as_column().is_some())
                    && pairs.iter().all(|(own, other)| {
                        own.insert_only == other.insert_only
                            && self.text(&own.name, &other.name, false)
                            && self.any_wording(&own.value, &other.value)
                    })
                    && own.keys.iter().zip(&other.keys).all(|(own, other)| self.text(&own.name, &other.name, false))
                    && self.dataset(&own.dataset, &other.dataset)
                    && self.made_by_name(&own.returns, &other.returns)
            }
            (Operation::Derive { drops: own, .. }, Operation::Derive { drops: other, .. })
            | (Operation::Expand { drops: own, .. }, Operation::Expand { drops: other, .. })
            | (Operation::Project { columns: own }, Operation::Project { columns: other }) => self.set(own, other),
            (Operation::Union { columns: own, .. }, Operation::Union { columns: other, .. }) => {
                self.union(own, other, ports)
            }
            (Operation::Call(own), Operation::Call(other)) => {
                let mut named = own.inputs.iter().filter(|binding| !self.subflow.column(binding.column).is_wildcard());
                let [made, others] =
                    [own, other].map(|call| call.outputs.iter().map(|it| it.column).collect::<Vec<_>>());
                named.all(|binding| {
                    let mut others = other.inputs.iter();
                    let found =
                        others.find(|it| it.port == binding.port && it.name.eq_ignore_ascii_case(&binding.name));
                    found.is_some_and(|found| self.read(binding.column, found.column))
                }) && self.made_by_name(&made, &others)
                    && self.set(&own.drops, &other.drops)
            }
            (Operation::Opaque(own), Operation::Opaque(other)) => {
                // Its settings name the columns that it uses, so those must have the same names in the draft.
                let is_kept =
                    |this: &Self, used: &ColumnId| this.images.get(used).is_none_or(|it| this.is_namesake(*used, *it));
                self.settings(&own.settings, &other.settings)
                    && self.datasets(&own.reads, &other.reads)
                    && self.datasets(&own.writes, &other.writes)
                    && own.uses.iter().all(|used| is_kept(self, used))
                    && self.made_by_name(&own.adds, &other.adds)
            }
            _ => true,
        }
    }

    fn make(&mut self, own: ColumnId, other: ColumnId) -> bool {
        let name = &self.subflow.column(own).name;
        *self.images.entry(own).or_insert(other) == other
            && (!is_parameter(name) || self.text(name, &self.draft.column(other).name, false))
    }

    /// A column from a port can stand for any that arrives there.
    fn read(&mut self, own: ColumnId, other: ColumnId) -> bool {
        let is_offered = self.offered.get(&own).is_some_and(|columns| columns.contains(&other));
        if is_offered { self.make(own, other) } else { self.images.get(&own) == Some(&other) }
    }

    fn is_namesake(&self, own: ColumnId, other: ColumnId) -> bool {
        self.subflow.column(own).name.eq_ignore_ascii_case(&self.draft.column(other).name)
    }

    fn has_wildcard(&self, own: &[ColumnId]) -> bool {
        own.iter().any(|column| self.subflow.column(*column).is_wildcard())
    }

    /// Columns whose names come from outside the flow. The subflow may make more than the draft, but not fewer.
    fn made_by_name(&mut self, own: &[ColumnId], others: &[ColumnId]) -> bool {
        let (subflow, draft) = (self.subflow, self.draft);
        let mut pairs = pair(own, others, |it| &subflow.column(*it).name, |it| &draft.column(*it).name);
        pairs.retain(|(own, other)| self.is_namesake(**own, **other) || is_parameter(&subflow.column(**own).name));
        (pairs.len() == others.len() || self.has_wildcard(own))
            && pairs.into_iter().all(|(own, other)| self.make(*own, *other))
    }

    /// Columns in any order. A wildcard stands for those that the subflow does not name.
    fn set(&mut self, own: &[ColumnId], others: &[ColumnId]) -> bool {
        let mut left = others.to_vec();
        let mut named: Vec<_> = own.iter().copied().filter(|it| !self.subflow.column(*it).is_wildcard()).collect();
        named.sort_by_key(|it| (!self.images.contains_key(it), is_parameter(&self.subflow.column(*it).name)));
        let all_found = named.into_iter().all(|column| {
            let place = match self.images.get(&column) {
                Some(image) => left.iter().position(|other| other == image),
                None if is_parameter(&self.subflow.column(column).name) => left.first().map(|_| 0),
                None => left.iter().position(|other| self.is_namesake(column, *other)),
            };
            place.is_some_and(|place| self.read(column, left.swap_remove(place)))
        });
        all_found && (left.is_empty() || self.has_wildcard(own))
    }

    fn union(&mut self, own: &[UnionColumn], others: &[UnionColumn], ports: &[usize]) -> bool {
        let (passing, named): (Vec<_>, Vec<_>) =
            own.iter().partition(|it| self.subflow.column(it.column).is_wildcard());
        (others.len() == named.len() || !passing.is_empty())
            && named.into_iter().all(|own| {
                let image = |port: usize| self.images.get(&own.from[port]?).copied();
                let has_same_source = |other: &&UnionColumn| {
                    (0..ports.len()).any(|port| image(port).is_some() && image(port) == other.from[ports[port]])
                };
                let found = others.iter().find(|other| self.is_namesake(own.column, other.column));
                let Some(other) = found.or_else(|| others.iter().find(has_same_source)) else { return false };
                self.make(own.column, other.column)
                    && own.from.iter().zip(ports).all(|(from, port)| match (*from, other.from[*port]) {
                        (Some(own), Some(other)) => self.read(own, other),
                        (own, other) => own.is_none() && other.is_none(),
                    })
            })
    }

    /// As they are written, or else in their normal forms.
    fn any_wording(&mut self, own: &Expr, other: &Expr) -> bool {
        let normal = |expr: &Expr, flow: &Flow| expr.normalize(&|column| flow.column(column).name.clone());
        let before = (self.images.clone(), self.arguments.clone());
        self.expr(own, other) || {
            (self.images, self.arguments) = before;
            self.expr(&normal(own, self.subflow), &normal(other, self.draft))
        }
    }

    fn expr(&mut self, own: &Expr, other: &Expr) -> bool {
        let has_variable = || own.descendants().any(|part| matches!(part, Expr::Variable(_)));
        if let (Some(pattern), Some(text)) = (as_text(own), as_text(other))
            && has_variable()
        {
            return self.text(&pattern, &text, true);
        }
        let is_same_head = match (own, other) {
            (Expr::Column(own), Expr::Column(other)) => return self.read(*own, *other),
            // The step that makes an outer column may come later in the order, and is then held to this.
            (Expr::Outer(own), Expr::Outer(other)) => return self.make(*own, *other),
            (Expr::Literal(own), Expr::Literal(other)) => own == other,
            (Expr::Apply { operator: own, .. }, Expr::Apply { operator: other, .. }) => own == other,
            (Expr::Function { name: own, .. }, Expr::Function { name: other, .. })
            | (Expr::Unknown { text: own, .. }, Expr::Unknown { text: other, .. }) => own == other,
            (Expr::Cast { to, safe, .. }, Expr::Cast { to: other, safe: is_safe, .. }) => {
                to == other && safe == is_safe
            }
            (Expr::Case { .. }, Expr::Case { .. }) => true,
            _ => false,
        };
        let (own, others) = (own.children(), other.children());
        is_same_head
            && own.len() == others.len()
            && own.into_iter().zip(others).all(|(own, other)| self.expr(own, other))
    }

    fn datasets(&mut self, own: &[Dataset], others: &[Dataset]) -> bool {
        let [own, others] =
            [own, others].map(|all| all.iter().filter(|it| it.kind != DatasetKind::Variable).collect::<Vec<_>>());
        own.len() == others.len() && own.into_iter().zip(others).all(|(own, other)| self.dataset(own, other))
    }

    fn dataset(&mut self, own: &Dataset, other: &Dataset) -> bool {
        is_same_layout(own.format.as_deref(), other.format.as_deref())
            && self.text(&own.namespace, &other.namespace, false)
            && self.text(&own.name, &other.name, own.case_sensitive)
    }

    /// Each `${variable}` of the pattern takes the text up to what follows it there.
    fn text(&mut self, pattern: &str, text: &str, is_case_sensitive: bool) -> bool {
        let fold = |text: &str| if is_case_sensitive { text.to_owned() } else { text.to_ascii_lowercase() };
        let variable = |pattern| -> Option<(&str, &str, &str)> {
            let (before, rest) = str::split_once(pattern, "${")?;
            rest.split_once('}').map(|(name, after)| (before, name, after))
        };
        let (folded, mut pattern, mut at) = (fold(text), pattern, 0);
        while let Some((before, name, after)) = variable(pattern) {
            let Some(rest) = folded[at..].strip_prefix(&fold(before)) else { return false };
            let length = match variable(after) {
                _ if rest.starts_with(&fold(&format!("${{{name}}}"))) => Some(name.len() + "${}".len()),
                Some((next, _, _)) => rest.find(&fold(next)),
                None => rest.strip_suffix(&fold(after)).map(str::len),
            };
            let Some(length) = length else { return false };
            at += before.len() + length;
            let value = &text[at - length..at];
            if self.arguments.entry(name.to_owned()).or_insert_with(|| value.to_owned()) != value {
                return false;
            }
            pattern = after;
        }
        folded[at..] == fold(pattern)
    }
}

/// The subflow may read more of a line's fields than the draft does.
fn is_same_layout(own: Option<&FileFormat>, other: Option<&FileFormat>) -> bool {
    let (Some(FileFormat::Delimited(own)), Some(FileFormat::Delimited(other))) = (own, other) else {
        return own == other;
    };
    let nameless = |layout: &Delimited| Delimited { columns: Vec::new(), ..*layout };
    nameless(own) == nameless(other)
        && own.columns.len() >= other.columns.len()
        && own.columns.iter().zip(&other.columns).all(|(own, other)| own.eq_ignore_ascii_case(other))
}

fn is_parameter(name: &str) -> bool {
    name.contains("${")
}

/// Pairs items of the same name, and then the others in their order, for as long as both lists have any.
fn pair<'i, 'n, T>(
    own: &'i [T],
    others: &'i [T],
    own_name: impl Fn(&'i T) -> &'n String,
    other_name: impl Fn(&'i T) -> &'n String,
) -> Vec<(&'i T, &'i T)> {
    let (mut pairs, mut unpaired, mut left) = (Vec::new(), Vec::new(), others.iter().collect::<Vec<_>>());
    for item in own {
        match left.iter().position(|other| other_name(other).eq_ignore_ascii_case(own_name(item))) {
            Some(place) => pairs.push((item, left.remove(place))),
            None => unpaired.push(item),
        }
    }
    unpaired.sort_by_key(|item| !is_parameter(own_name(item)));
    pairs.extend(unpaired.into_iter().zip(left));
    pairs
}

/// The text of a value that is made of constants and variables alone, as it would be given as an argument.
pub(super) fn as_text(value: &Expr) -> Option<String> {
    match value {
        Expr::Literal(Literal::Null) => None,
        Expr::Literal(Literal::Boolean(value)) => Some(value.to_string()),
        Expr::Literal(Literal::Number(text) | Literal::Text(text) | Literal::Date(text) | Literal::Timestamp(text)) => {
            Some(text.clone())
        }
        Expr::Variable(name) => Some(format!("${{{name}}}")),
        Expr::Apply { operator: Operator::Concat, arguments } => arguments.iter().map(as_text).collect(),
        _ => None,
    }
}
