//! A part of a flow in which every step but the last has one reader. Trees are immutable and share what a rewrite
//! leaves alone, so that a search can hold many versions of one.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use braid_schema::{ColumnId, Edge, Expr, Operation, StepId};
use rustc_hash::FxBuildHasher;

use super::demand::has_order;

pub(crate) type Tree = Arc<Node>;

pub(crate) struct Node {
    pub piece: Arc<Piece>,
    pub inputs: Vec<Tree>,
    pub columns: Vec<ColumnId>,
    /// Some step or file has given its rows an order, which may have lasted.
    pub is_ordered: bool,
    /// Equal for equal trees.
    pub digest: u64,
    /// Also equal for trees that differ only in the order of adjacent filters.
    pub placement: u64,
}

/// A step, wherever it stands.
pub(crate) struct Piece {
    /// The step of the flow that it is, is a part of, or was added for.
    pub origin: StepId,
    pub role: Role,
    pub operation: Operation,
    pub rows: Rows,
    /// No row can make it fail, so it may get rows that it did not get before.
    pub is_safe: bool,
    pub digest: u64,
}

#[derive(Clone, Hash)]
pub(crate) enum Role {
    /// The rows that come into the tree along this edge.
    Input(Edge),
    Step,
    /// A rewrite has added it. The word goes into its name.
    Added(&'static str),
    /// A router with its paths, up to the union in which they all meet again. The union is the last of these steps.
    Branching(Vec<StepId>),
}

/// What its rows follow from.
#[derive(Clone)]
pub(crate) enum Rows {
    /// It keeps the share of its input that its origin keeps.
    Origin,
    /// One for each conjunct of a filter or an inner join.
    Shares(Vec<Share>),
    /// As many as it gets.
    All,
    /// As many as this tree gives.
    Like(Tree),
    /// A row for each value of the keys of these joins and, if there is one, each group of this aggregate.
    Groups { joins: Vec<Tree>, aggregate: Option<Tree> },
}

/// A step's selectivity to a power. Only the product over all of a step's conjuncts can be measured.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub step: StepId,
    pub power: f64,
}

/// Another tree that gives the same rows.
#[derive(Clone)]
pub(crate) struct Rewrite {
    pub tree: Tree,
    /// As an instruction: `move "late" before "join"`.
    pub what: String,
}

impl Piece {
    pub fn new(origin: StepId, role: Role, operation: Operation, rows: Rows, is_safe: bool) -> Arc<Self> {
        let digest = digest((origin, &role, &operation));
        Arc::new(Self { origin, role, operation, rows, is_safe, digest })
    }

    pub fn with_operation(&self, operation: Operation) -> Arc<Self> {
        Self::new(self.origin, self.role.clone(), operation, self.rows.clone(), self.is_safe)
    }

    /// Those of a filter or an inner join.
    pub fn conjuncts(&self) -> Vec<(Expr, Share)> {
        match (&self.operation, &self.rows) {
            (Operation::Filter { condition } | Operation::Join { condition, .. }, Rows::Shares(shares)) => {
                condition.conjuncts().into_iter().cloned().zip(shares.iter().copied()).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Node {
    pub fn input(edge: &Edge, columns: Vec<ColumnId>, is_ordered: bool) -> Tree {
        let idle = Operation::Pass { effect: Default::default() };
        let piece = Piece::new(edge.to, Role::Input(edge.clone()), idle, Rows::All, true);
        let digest = digest((piece.digest, &columns));
        Arc::new(Self { piece, inputs: Vec::new(), columns, is_ordered, digest, placement: digest })
    }

    /// A derivation forgets to drop the columns that no longer reach it.
    pub fn new(mut piece: Arc<Piece>, inputs: Vec<Tree>) -> Tree {
        if let Some(operation) = without_stale_drops(&piece.operation, &inputs[0].columns) {
            piece = piece.with_operation(operation);
        }
        let arriving: Vec<_> = inputs.iter().map(|input| &input.columns[..]).collect();
        let columns = piece.operation.output(&arriving);
        Self::with_columns(piece, inputs, columns)
    }

    pub fn with_columns(piece: Arc<Piece>, inputs: Vec<Tree>, columns: Vec<ColumnId>) -> Tree {
        let over = |of: fn(&Tree) -> u64| inputs.iter().fold(piece.digest, |all, input| digest((all, of(input))));
        let placement = match (&piece.operation, piece.is_safe) {
            (Operation::Filter { .. }, true) => inputs[0].placement.wrapping_add(piece.digest),
            _ => over(|input| input.placement),
        };
        let is_ordered = has_order(&piece.operation, inputs.iter().any(|input| input.is_ordered));
        let digest = over(|input| input.digest);
        Arc::new(Self { piece, inputs, columns, is_ordered, digest, placement })
    }

    pub fn operation(&self) -> &Operation {
        &self.piece.operation
    }

    pub fn with_inputs(&self, inputs: Vec<Tree>) -> Tree {
        self.with(self.piece.clone(), inputs)
    }

    pub fn with_input(&self, port: usize, input: Tree) -> Tree {
        let mut inputs = self.inputs.clone();
        inputs[port] = input;
        self.with_inputs(inputs)
    }

    pub fn with_operation(&self, operation: Operation, inputs: Vec<Tree>) -> Tree {
        self.with(self.piece.with_operation(operation), inputs)
    }

    fn with(&self, piece: Arc<Piece>, inputs: Vec<Tree>) -> Tree {
        match piece.role {
            Role::Branching(_) => Self::with_columns(piece, inputs, self.columns.clone()),
            _ => Self::new(piece, inputs),
        }
    }

    /// A filter that may change places with others like it.
    pub fn is_free_filter(&self) -> bool {
        self.piece.is_safe && matches!(self.operation(), Operation::Filter { .. })
    }

    /// The free filters that end in this node, first to last, and their input.
    pub fn filters(self: &Arc<Self>) -> (Vec<&Tree>, &Tree) {
        let (mut run, mut below) = (Vec::new(), self);
        while below.is_free_filter() {
            run.push(below);
            below = &below.inputs[0];
        }
        run.reverse();
        (run, below)
    }

    /// The node that these ports lead to.
    pub fn at<'a>(self: &'a Tree, path: &[usize]) -> &'a Tree {
        path.iter().fold(self, |node, port| &node.inputs[*port])
    }

    pub fn replaced(self: &Tree, path: &[usize], by: Tree) -> Tree {
        match path.split_first() {
            Some((&port, rest)) => self.with_input(port, self.inputs[port].replaced(rest, by)),
            None => by,
        }
    }

    /// Those of all nodes, each after those of its inputs. So replacing a node leaves the later paths good.
    pub fn paths(&self) -> Vec<Vec<usize>> {
        let below = self.inputs.iter().enumerate();
        let below =
            below.flat_map(|(port, input)| input.paths().into_iter().map(move |path| [vec![port], path].concat()));
        below.chain([Vec::new()]).collect()
    }

    /// All nodes, each before its inputs.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.inputs.iter().rev().map(|input| &**input));
            Some(next)
        })
    }
}

pub(super) fn without_stale_drops(operation: &Operation, arriving: &[ColumnId]) -> Option<Operation> {
    let (Operation::Derive { drops, .. } | Operation::Expand { drops, .. }) = operation else { return None };
    if drops.iter().all(|column| arriving.contains(column)) {
        return None;
    }
    let mut operation = operation.clone();
    if let Operation::Derive { drops, .. } | Operation::Expand { drops, .. } = &mut operation {
        drops.retain(|column| arriving.contains(column));
    }
    Some(operation)
}

pub(crate) fn digest(content: impl Hash) -> u64 {
    // The second round spreads the bits, since digests of filters are added up.
    FxBuildHasher.hash_one(FxBuildHasher.hash_one(content).swap_bytes())
}
