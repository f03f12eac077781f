//! The operators and constants of an expression.

use std::mem::discriminant;

use braid_schema::{ColumnId, Expr, Flow, Operation, Operator, StepId};

use super::{Difference, Scope, Sink, Spot, Wording, hash, sum};

/// The fewest operators and operands that an expression needs to count as a copy, not a coincidence.
const MIN_PARTS: usize = 7;

/// Stands for a value of the row that a lookup is done for. Each flow has its own name for that.
const INCOMING: ColumnId = ColumnId(u32::MAX);

/// What a flow's columns are called when they are compared.
pub(super) struct Names<'a> {
    flow: &'a Flow,
    tables: Vec<Option<&'a str>>,
}

/// An expression in normal form, with the hash of each part.
pub(super) struct Tree {
    normal: Expr,
    root: Node,
}

struct Node {
    head: u64,
    hash: u64,
    children: Vec<Node>,
}

/// An operator or constant, with a hash of the rest of its expression.
pub(super) struct Hole<'a> {
    pub rest: u64,
    pub value: u64,
    pub difference: Difference,
    /// The operator with its operands, or the constant.
    expr: &'a Expr,
}

impl<'a> Names<'a> {
    pub fn of(flow: &'a Flow) -> Self {
        let mut tables = vec![None; flow.columns.len()];
        for step in &flow.steps {
            if let Operation::Source { dataset, columns } = &step.operation {
                columns.iter().for_each(|column| tables[column.index()] = Some(dataset.name.as_str()));
            }
        }
        Self { flow, tables }
    }

    pub fn bare(&self, column: ColumnId) -> String {
        if column == INCOMING { "?".to_owned() } else { self.flow.column(column).name.to_lowercase() }
    }

    fn table(&self, column: ColumnId) -> Option<&str> {
        self.tables.get(column.index()).copied().flatten()
    }

    fn qualified(&self, column: ColumnId) -> String {
        self.table(column).map_or_else(|| self.bare(column), |table| format!("{table}.{}", self.bare(column)))
    }

    /// A column's name, with what tells it from others of that name among these: its table, or else the step that makes it.
    pub fn among(&self, column: ColumnId, others: &[ColumnId], name: String) -> String {
        let rivals: Vec<_> =
            others.iter().filter(|it| **it != column && self.bare(**it) == self.bare(column)).collect();
        let maker = || self.flow.steps.iter().find(|step| step.operation.writes().contains(&column));
        let table = self.table(column).filter(|own| rivals.iter().all(|rival| self.table(**rival) != Some(own)));
        let qualifier = (!rivals.is_empty()).then(|| table.or_else(|| Some(&maker()?.name))).flatten();
        qualifier.map_or_else(|| name.clone(), |qualifier| format!("{qualifier}.{name}"))
    }
}

impl Tree {
    pub fn of(expr: &Expr, is_incoming: &dyn Fn(ColumnId) -> bool, names: &Names<'_>) -> Self {
        let mut expr = expr.clone();
        expr.transform(&mut |part| {
            if matches!(part, Expr::Outer(_)) || part.as_column().is_some_and(is_incoming) {
                *part = Expr::Column(INCOMING);
            }
        });
        Self::of_normal(expr.normalize(&|column| names.bare(column)), names)
    }

    fn of_normal(normal: Expr, names: &Names<'_>) -> Self {
        Self { root: Node::of(&normal, names), normal }
    }

    pub fn hash(&self) -> u64 {
        self.root.hash
    }

    pub fn holes(&self) -> Vec<Hole<'_>> {
        let mut holes = Vec::new();
        self.root.holes(&self.normal, 0, &mut holes);
        holes
    }

    pub fn word(&self, hole: &Hole<'_>, names: &Names<'_>) -> Wording {
        let columns: Vec<_> = hole.expr.columns().collect();
        let text = readable(hole.expr).spell(&|column| names.among(column, &columns, names.bare(column)));
        let within = readable(&self.normal).spell(&|column| names.qualified(column));
        Wording { within: (within != text).then_some(within), text }
    }

    /// The spots that the expression has wherever it stands.
    pub fn spots(&self, step: StepId, names: &Names<'_>, sink: &mut Sink<'_>) {
        let mut file = |tree: &Tree, scope, hole: &Hole<'_>, surroundings| {
            let spot = Spot { surroundings, value: hole.value, step, sources: 0, scope, difference: hole.difference };
            sink(spot, &|| tree.word(hole, names));
        };
        let conjuncts = self.normal.conjuncts();
        if self.is_telling() && !conjuncts.iter().all(|conjunct| picks_by_constant(conjunct)) {
            self.holes().iter().for_each(|hole| file(self, Scope::Expression, hole, hash(("whole", hole.rest))));
        }
        // Copies of a condition often pick their own rows by a status or a type, and should agree in the rest.
        let kept = conjuncts.iter().filter(|conjunct| !picks_by_constant(conjunct)).map(|&conjunct| conjunct.clone());
        let core = Tree::of_normal(Expr::all(kept), names);
        if core.is_telling() && matches!(core.normal, Expr::Apply { operator: Operator::And, .. }) {
            for hole in core.holes().iter().filter(|hole| hole.difference == Difference::Operator) {
                file(&core, Scope::Expression, hole, hash(("core", hole.rest)));
            }
        }
        for conjunct in conjuncts {
            let Expr::Apply { operator: operator @ (Operator::Less | Operator::LessOrEqual), arguments } = conjunct
            else {
                continue;
            };
            if conjunct.columns().any(|column| names.table(column).is_some()) {
                let spell = |operand: &Expr| operand.spell(&|column| names.qualified(column).to_lowercase());
                let rest = hash(("bound", arguments.iter().map(spell).collect::<Vec<_>>()));
                let hole = Hole { rest, value: hash(operator), difference: Difference::Operator, expr: conjunct };
                file(self, Scope::Comparison, &hole, rest);
            }
        }
    }

    fn is_telling(&self) -> bool {
        self.normal.descendants().nth(MIN_PARTS - 1).is_some()
    }
}

impl Node {
    fn of(expr: &Expr, names: &Names<'_>) -> Self {
        let head = match expr {
            Expr::Column(column) | Expr::Outer(column) => hash(("column", names.bare(*column))),
            Expr::Literal(_) | Expr::Variable(_) => hash(expr),
            Expr::Apply { operator, .. } => hash(("operator", operator)),
            Expr::Function { name, .. } => hash(("function", name)),
            Expr::Case { .. } => hash("case"),
            Expr::Cast { to, safe, .. } => hash(("cast", to, safe)),
            Expr::Unknown { text, .. } => hash(("unknown", text)),
        };
        let children: Vec<_> = expr.children().into_iter().map(|child| Self::of(child, names)).collect();
        Self { head, hash: hash((head, sum(placed(expr, &children)))), children }
    }

    fn holes<'a>(&self, expr: &'a Expr, outside: u64, holes: &mut Vec<Hole<'a>>) {
        let difference = match expr {
            Expr::Literal(_) | Expr::Variable(_) => Some(Difference::Constant),
            Expr::Apply { .. } | Expr::Function { .. } | Expr::Cast { .. } => Some(Difference::Operator),
            Expr::Column(_) | Expr::Outer(_) | Expr::Case { .. } | Expr::Unknown { .. } => None,
        };
        // The operands count in any order, since the normal form writes `a > b` as `b < a`. A function in place of
        // an operator is no drift, but mostly the same thing in another dialect.
        let rest = hash((outside, discriminant(expr), sum(self.children.iter().map(|child| child.hash))));
        holes.extend(difference.map(|difference| Hole { rest, value: self.hash, difference, expr }));
        let all = sum(placed(expr, &self.children));
        let children = expr.children().into_iter().zip(&self.children).zip(placed(expr, &self.children));
        for (index, ((expr_of_child, child), own)) in children.enumerate() {
            child.holes(expr_of_child, hash((outside, self.head, place(expr, index), all.wrapping_sub(own))), holes);
        }
    }
}

fn placed(parent: &Expr, children: &[Node]) -> impl Iterator<Item = u64> {
    children.iter().enumerate().map(|(index, child)| hash((place(parent, index), child.hash)))
}

/// Operands that may be exchanged have the same place.
fn place(parent: &Expr, index: usize) -> usize {
    match parent {
        Expr::Apply { operator, .. } if operator.is_commutative() => 0,
        Expr::Apply { operator: Operator::In, .. } => index.min(1),
        _ => index,
    }
}

fn picks_by_constant(conjunct: &Expr) -> bool {
    let Expr::Apply { operator: Operator::Equal | Operator::In, arguments } = conjunct else { return false };
    arguments.iter().skip(1).all(|argument| matches!(argument, Expr::Literal(_)))
}

/// Turns comparisons so that the column comes first, as people write them.
fn readable(normal: &Expr) -> Expr {
    let mut expr = normal.clone();
    expr.transform(&mut |part| {
        let Expr::Apply { operator, arguments } = part else { return };
        let turned = match operator {
            Operator::Less => Operator::Greater,
            Operator::LessOrEqual => Operator::GreaterOrEqual,
            Operator::Equal | Operator::NotEqual | Operator::NotDistinct => *operator,
            _ => return,
        };
        if arguments.first().is_some_and(|first| first.columns().all(|column| column == INCOMING)) {
            *operator = turned;
            arguments.reverse();
        }
    });
    expr
}
