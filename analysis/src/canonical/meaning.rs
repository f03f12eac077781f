//! Writes what a step means into a graph, as a tree of terms whose leaves are columns and ports.
//!
//! Operands whose order means nothing hang from their parent by equal edges, so the canonical form settles their
//! order. A term that mentions no vertex needs none of its own, and shrinks to a digest.

use std::fmt::Debug;

use braid_schema::{
    Assignment, Binding, Call, ColumnId, Dataset, Expr, Flow, Matching, Measure, Opaque, Operation, Operator,
    RouterCase, Routing, SetOperator, SortKey, Step, Target, UnionColumn,
};

use super::{Digest, Graph, fingerprint};

/// A value, or a vertex that stands for one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term {
    Fixed(Digest),
    Vertex(u32),
}

/// What a step's meaning refers to outside itself.
pub(super) trait Leaves {
    fn column(&self, column: ColumnId) -> Term;
    /// One of the step's input ports.
    fn input(&self, port: usize) -> Term;
    /// Where the router's case of this name leads.
    fn output(&self, port: &str) -> Term;
}

pub(super) struct Writer<'a> {
    pub flow: &'a Flow,
    pub graph: &'a mut Graph<Digest, Digest>,
    pub leaves: &'a dyn Leaves,
}

/// Whether it matters at which port an input arrives. An opaque step's ports follow the order of the file.
pub(crate) fn has_ordered_inputs(operation: &Operation) -> bool {
    match operation {
        Operation::Union { operator, .. } => matches!(operator, SetOperator::Except | SetOperator::ExceptAll),
        Operation::Opaque(_) => false,
        _ => true,
    }
}

/// Plain settings: text, flags and enums, with no column in them.
pub(super) fn plain(value: impl Debug) -> Term {
    Term::Fixed(Digest::of(format!("{value:?}")))
}

impl Writer<'_> {
    pub fn step(&mut self, step: &Step) -> Term {
        let operation = self.operation(&step.operation);
        let mut parts = vec![plain((step.label(), step.disabled, &step.engine)), operation];
        parts.extend(step.settings.iter().map(plain));
        self.tuple("step", &parts)
    }

    fn operation(&mut self, operation: &Operation) -> Term {
        let (tag, parts) = match operation {
            Operation::Source { dataset: read, columns } => ("source", vec![dataset(read), self.columns(columns)]),
            Operation::Values { columns, rows, repeat } => {
                let columns = self.bag(columns.iter().enumerate(), |this, (index, column)| {
                    let values = this.list(rows.iter().filter_map(|row| row.get(index)), Self::expr);
                    this.tuple("values", &[this.leaves.column(*column), values])
                });
                ("values", vec![columns, plain(rows.len()), self.list(repeat, Self::expr)])
            }
            Operation::Target(target) => ("target", self.target(target)),
            Operation::Filter { condition } => ("filter", vec![self.expr(condition)]),
            Operation::Derive { assignments, drops } => {
                ("derive", vec![self.bag(assignments, Self::assignment), self.columns(drops)])
            }
            Operation::Expand { assignments, drops } => {
                ("expand", vec![self.bag(assignments, Self::assignment), self.columns(drops)])
            }
            Operation::Project { columns } => ("project", vec![self.columns(columns)]),
            Operation::Join { kind, condition, sorted } => ("join", vec![plain((kind, sorted)), self.expr(condition)]),
            Operation::Lookup { condition, matching, required } => {
                let matching = match matching {
                    Matching::Exists(column) => self.tuple("exists", &[self.leaves.column(*column)]),
                    Matching::Any(column) => self.tuple("any", &[self.leaves.column(*column)]),
                    Matching::First | Matching::Last | Matching::All | Matching::Single => plain(matching),
                };
                ("lookup", vec![self.expr(condition), matching, plain(required)])
            }
            Operation::Aggregate { keys, measures, grouping_sets, sorted } => {
                let sets = self.bag(grouping_sets, |this, set| this.columns(set));
                ("aggregate", vec![self.columns(keys), self.bag(measures, Self::measure), sets, plain(sorted)])
            }
            Operation::Window { functions } => {
                let functions = self.bag(functions, |this, it| {
                    let (measure, partition) = (this.measure(&it.measure), this.bag(&it.partition, Self::expr));
                    this.tuple("over", &[measure, partition, plain((&it.frame, it.sorted))])
                });
                ("window", vec![functions])
            }
            Operation::Distinct { keys, sorted } => ("distinct", vec![self.columns(keys), plain(sorted)]),
            Operation::Sort { keys } => ("sort", vec![self.list(keys, Self::sort_key)]),
            Operation::Limit { count, offset } => {
                ("limit", vec![self.list(count, Self::expr), self.list(offset, Self::expr)])
            }
            Operation::Union { operator, columns } => {
                ("union", vec![plain(operator), self.bag(columns, Self::union_column)])
            }
            Operation::Router { routing, cases } => ("router", self.router(*routing, cases)),
            Operation::Call(call) => ("call", self.call(call)),
            Operation::Pass { effect } => ("pass", vec![plain(effect)]),
            Operation::Opaque(opaque) => ("opaque", self.opaque(opaque)),
        };
        self.tuple(tag, &parts)
    }

    fn target(&mut self, Target { dataset: written, mode, fields, keys, returns }: &Target) -> Vec<Term> {
        let fields = self.bag(fields, |this, field| this.set((&field.name, field.insert_only), &field.value));
        let keys = self.bag(keys, |this, key| this.set((&key.name, key.operator), &key.value));
        vec![dataset(written), plain(mode), fields, keys, self.columns(returns)]
    }

    /// The names of ports are left out, since tools name them after the steps that they lead to.
    fn router(&mut self, routing: Routing, cases: &[RouterCase]) -> Vec<Term> {
        let case = |this: &mut Self, case: &RouterCase| {
            let condition = this.list(&case.condition, Self::expr);
            this.tuple("case", &[condition, this.leaves.output(&case.port)])
        };
        let (in_turn, in_any_order): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| routing == Routing::First && case.condition.is_some());
        vec![plain(routing), self.list(in_turn, case), self.bag(in_any_order, case)]
    }

    fn call(&mut self, Call { callee, missing, arguments, inputs, outputs, drops, body, .. }: &Call) -> Vec<Term> {
        let binding = |this: &mut Self, it: &Binding| {
            this.tuple("binding", &[this.leaves.column(it.column), plain((&it.port, &it.name))])
        };
        vec![
            plain((callee, missing, body.as_deref().map(fingerprint))),
            self.bag(arguments, |this, (name, value)| this.set(name, value)),
            self.bag(inputs, binding),
            self.bag(outputs, binding),
            self.columns(drops),
        ]
    }

    fn opaque(&mut self, Opaque { settings, adds, uses, reads, writes }: &Opaque) -> Vec<Term> {
        let [reads, writes] = [reads, writes].map(|datasets| self.bag(datasets, |_, it| dataset(it)));
        vec![plain(settings), self.columns(adds), self.columns(uses), reads, writes]
    }

    fn union_column(&mut self, UnionColumn { column, from }: &UnionColumn) -> Term {
        let given = from.iter().enumerate().filter_map(|(port, column)| Some((port, (*column)?)));
        let from = self.bag(given, |this, (port, column)| {
            this.tuple("from", &[this.leaves.input(port), this.leaves.column(column)])
        });
        self.tuple("united", &[self.leaves.column(*column), from])
    }

    fn measure(&mut self, Measure { column, function, arguments, distinct, filter, order }: &Measure) -> Term {
        let parts = [
            self.leaves.column(*column),
            plain((function, distinct)),
            self.list(arguments, Self::expr),
            self.list(filter, Self::expr),
            self.list(order, Self::sort_key),
        ];
        self.tuple("measure", &parts)
    }

    fn sort_key(&mut self, SortKey { value, descending, nulls_first }: &SortKey) -> Term {
        self.set((descending, nulls_first), value)
    }

    fn assignment(&mut self, Assignment { column, value }: &Assignment) -> Term {
        let value = self.expr(value);
        self.tuple("assignment", &[self.leaves.column(*column), value])
    }

    fn set(&mut self, setting: impl Debug, value: &Expr) -> Term {
        let value = self.expr(value);
        self.tuple("set", &[plain(setting), value])
    }

    fn columns(&mut self, columns: &[ColumnId]) -> Term {
        self.bag(columns, |this, column| this.leaves.column(*column))
    }

    fn expr(&mut self, expr: &Expr) -> Term {
        let normal = expr.normalize(&|column| self.flow.column(column).name.clone());
        self.normal_expr(&normal)
    }

    fn normal_expr(&mut self, expr: &Expr) -> Term {
        let children = expr.children();
        let (head, ordered) = match expr {
            Expr::Column(column) => return self.leaves.column(*column),
            Expr::Outer(column) => return self.tuple("outer", &[self.leaves.column(*column)]),
            Expr::Literal(_) | Expr::Variable(_) => return plain(expr),
            Expr::Apply { operator, .. } if operator.is_commutative() => (plain(operator), 0),
            Expr::Apply { operator: Operator::In, .. } => (plain(Operator::In), 1),
            Expr::Apply { operator, .. } => (plain(operator), children.len()),
            Expr::Function { name, deterministic, .. } => (plain(("function", name, deterministic)), children.len()),
            Expr::Case { .. } => (plain("case"), children.len()),
            Expr::Cast { to, safe, .. } => (plain(("cast", to, safe)), children.len()),
            Expr::Unknown { text, .. } => (plain(("unknown", text)), 0),
        };
        let mut parts = vec![head];
        parts.extend(children.iter().take(ordered).map(|child| self.normal_expr(child)));
        if ordered < children.len() {
            parts.push(self.bag(children.into_iter().skip(ordered), Self::normal_expr));
        }
        self.tuple("apply", &parts)
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, term: impl Fn(&mut Self, T) -> Term) -> Term {
        let parts: Vec<Term> = items.into_iter().map(|item| term(self, item)).collect();
        self.tuple("list", &parts)
    }

    fn bag<T>(&mut self, items: impl IntoIterator<Item = T>, term: impl Fn(&mut Self, T) -> Term) -> Term {
        let mut parts: Vec<Term> = items.into_iter().map(|item| term(self, item)).collect();
        parts.sort_unstable();
        self.term("bag", &parts, |_| 0)
    }

    fn tuple(&mut self, tag: &str, parts: &[Term]) -> Term {
        self.term(tag, parts, |index| index)
    }

    /// Fixed parts go into the label, and the others hang from it by an edge that names their place.
    fn term(&mut self, tag: &str, parts: &[Term], place: fn(u32) -> u32) -> Term {
        let mut bytes = Vec::with_capacity(tag.len() + 17 * parts.len());
        bytes.extend(tag.as_bytes());
        for part in parts {
            bytes.push(u8::from(matches!(part, Term::Fixed(_))));
            if let Term::Fixed(digest) = part {
                bytes.extend(digest.bytes());
            }
        }
        if parts.iter().all(|part| matches!(part, Term::Fixed(_))) {
            return Term::Fixed(Digest::of(bytes));
        }
        let parent = self.graph.add_vertex(Digest::of(bytes));
        for (part, index) in parts.iter().zip(0..) {
            if let Term::Vertex(child) = part {
                self.graph.edges.push((parent, *child, Digest::of(place(index).to_le_bytes())));
            }
        }
        Term::Vertex(parent)
    }
}

fn dataset(dataset: &Dataset) -> Term {
    plain((dataset.key(), dataset.kind))
}
