//! One expression type for every format, with SQL's semantics: bags of rows, and NULL as a third truth value.

mod function;
mod normal;
mod spell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::flow::is_default;
use crate::{ColumnId, DataType};

/// The deepest expression that a valid flow holds, which keeps every recursion over one safe.
pub const MAX_EXPR_DEPTH: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Expr {
    /// A column of the step's inputs.
    Column(ColumnId),
    /// A column of the current row on the first input of a join or lookup further down, whose second input this step
    /// feeds. That input is then worked out anew for each row: a correlated sub-query, or SQL with `?` parameters.
    Outer(ColumnId),
    Literal(Literal),
    /// A variable or parameter, which has one value for a whole run.
    Variable(String),
    Apply {
        operator: Operator,
        arguments: Vec<Expr>,
    },
    Function {
        /// In lower case. A tool's own function carries the tool's name: `kettle.add_days`.
        name: String,
        arguments: Vec<Expr>,
        /// Equal arguments give equal results, and it has no other effect.
        #[serde(default, skip_serializing_if = "is_default")]
        deterministic: bool,
    },
    Case {
        branches: Vec<Branch>,
        otherwise: Box<Expr>,
    },
    Cast {
        value: Box<Expr>,
        to: DataType,
        /// Gives NULL where a plain cast would fail.
        #[serde(default, skip_serializing_if = "is_default")]
        safe: bool,
    },
    /// Code that was not understood, or a name that several columns could answer to. Lineage from `reads` is uncertain.
    Unknown {
        text: String,
        reads: Vec<Expr>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Branch {
    pub when: Expr,
    pub then: Expr,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// Decimal digits as written, with an optional sign, point and exponent, so that no precision is lost.
    Number(String),
    Text(String),
    /// `YYYY-MM-DD`.
    Date(String),
    /// `YYYY-MM-DD HH:MM:SS`, with an optional fraction.
    Timestamp(String),
}

impl Literal {
    /// Whether a [`Literal::Number`] may hold this text.
    pub fn is_number(digits: &str) -> bool {
        digits.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) && digits.parse::<f64>().is_ok()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// Two or more arguments.
    And,
    /// Two or more arguments.
    Or,
    Not,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equality under which NULL equals NULL.
    NotDistinct,
    IsNull,
    /// The value, then the list.
    In,
    /// The value, the pattern, and optionally the escape character.
    Like,
    /// The same without regard to case.
    ILike,
    Add,
    Subtract,
    Multiply,
    /// Never truncates: 1 / 2 is 0.5.
    Divide,
    /// Truncates when both arguments are integers, as PostgreSQL, SQL Server and SQLite do.
    DivideByType,
    Modulo,
    Negate,
    /// Two or more arguments. NULL if any is.
    Concat,
    /// A `+` that joins strings and adds numbers, on arguments of unknown type.
    AddOrConcat,
}

impl Operator {
    /// Whether it takes this many arguments.
    pub fn accepts(self, count: usize) -> bool {
        match self {
            Self::Not | Self::IsNull | Self::Negate => count == 1,
            Self::And | Self::Or | Self::In | Self::Concat => count >= 2,
            Self::Like | Self::ILike => count == 2 || count == 3,
            _ => count == 2,
        }
    }

    /// Whether its arguments may come in any order.
    pub fn is_commutative(self) -> bool {
        matches!(
            self,
            Self::And | Self::Or | Self::Equal | Self::NotEqual | Self::NotDistinct | Self::Add | Self::Multiply
        )
    }
}

impl Expr {
    pub const NULL: Expr = Expr::Literal(Literal::Null);
    pub const TRUE: Expr = Expr::Literal(Literal::Boolean(true));
    pub const FALSE: Expr = Expr::Literal(Literal::Boolean(false));

    pub fn number(digits: impl ToString) -> Expr {
        Expr::Literal(Literal::Number(digits.to_string()))
    }

    pub fn text(text: impl Into<String>) -> Expr {
        Expr::Literal(Literal::Text(text.into()))
    }

    pub fn unary(operator: Operator, argument: Expr) -> Expr {
        Expr::Apply { operator, arguments: vec![argument] }
    }

    pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
        Expr::Apply { operator, arguments: vec![left, right] }
    }

    /// The conjunction, which is `TRUE` when there are no conditions.
    pub fn all(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        Self::chain(Operator::And, conditions.into_iter().collect(), Expr::TRUE)
    }

    /// The disjunction, which is `FALSE` when there are no conditions.
    pub fn any(conditions: impl IntoIterator<Item = Expr>) -> Expr {
        Self::chain(Operator::Or, conditions.into_iter().collect(), Expr::FALSE)
    }

    fn chain(operator: Operator, mut arguments: Vec<Expr>, empty: Expr) -> Expr {
        if arguments.len() > 1 { Expr::Apply { operator, arguments } } else { arguments.pop().unwrap_or(empty) }
    }

    /// A call by SQL name. A function that Braid does not know counts as non-deterministic.
    pub fn function(name: &str, arguments: Vec<Expr>) -> Expr {
        let name = name.to_lowercase();
        Expr::Function { deterministic: function::is_deterministic(&name), name, arguments }
    }

    /// A call to a function that the importer knows to be deterministic.
    pub fn pure_function(name: &str, arguments: Vec<Expr>) -> Expr {
        Expr::Function { name: name.to_lowercase(), arguments, deterministic: true }
    }

    pub fn as_column(&self) -> Option<ColumnId> {
        if let Expr::Column(column) = self { Some(*column) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Expr::Literal(Literal::Text(text)) = self { Some(text) } else { None }
    }

    /// The parts of a conjunction. `TRUE` has none.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match self {
            Expr::Apply { operator: Operator::And, arguments } => arguments.iter().flat_map(Expr::conjuncts).collect(),
            Expr::Literal(Literal::Boolean(true)) => Vec::new(),
            other => vec![other],
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Expr::Column(_) | Expr::Outer(_) | Expr::Literal(_) | Expr::Variable(_) => Vec::new(),
            Expr::Apply { arguments, .. }
            | Expr::Function { arguments, .. }
            | Expr::Unknown { reads: arguments, .. } => arguments.iter().collect(),
            Expr::Case { branches, otherwise } => {
                branches.iter().flat_map(|branch| [&branch.when, &branch.then]).chain([&**otherwise]).collect()
            }
            Expr::Cast { value, .. } => vec![value],
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Expr::Column(_) | Expr::Outer(_) | Expr::Literal(_) | Expr::Variable(_) => Vec::new(),
            Expr::Apply { arguments, .. }
            | Expr::Function { arguments, .. }
            | Expr::Unknown { reads: arguments, .. } => arguments.iter_mut().collect(),
            Expr::Case { branches, otherwise } => {
                let parts = branches.iter_mut().flat_map(|branch| [&mut branch.when, &mut branch.then]);
                parts.chain([&mut **otherwise]).collect()
            }
            Expr::Cast { value, .. } => vec![value],
        }
    }

    /// This expression and all inside it, parents first and from left to right.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// Applies `change` to every expression inside, children first, and then to this one.
    pub fn transform(&mut self, change: &mut impl FnMut(&mut Expr)) {
        for child in self.children_mut() {
            child.transform(change);
        }
        change(self);
    }

    /// The input columns that it reads, with repeats, and without outer ones.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> {
        self.descendants().filter_map(Expr::as_column)
    }

    pub fn outer_columns(&self) -> impl Iterator<Item = ColumnId> {
        self.descendants().filter_map(|expr| if let Expr::Outer(column) = expr { Some(*column) } else { None })
    }

    pub fn depth(&self) -> usize {
        let mut level = vec![self];
        let mut depth = 0;
        while !level.is_empty() {
            level = level.into_iter().flat_map(Expr::children).collect();
            depth += 1;
        }
        depth
    }

    pub fn is_deterministic(&self) -> bool {
        !self
            .descendants()
            .any(|expr| matches!(expr, Expr::Function { deterministic: false, .. } | Expr::Unknown { .. }))
    }

    /// Whether some row could make it raise an error, so that it must stay behind the filters that guard it.
    /// Numeric overflow is not counted.
    pub fn can_fail(&self) -> bool {
        self.descendants().any(|expr| match expr {
            Expr::Apply { operator: Operator::Divide | Operator::DivideByType | Operator::Modulo, arguments } => {
                !matches!(arguments.last(), Some(Expr::Literal(Literal::Number(n))) if n.parse().is_ok_and(|n: f64| n != 0.0))
            }
            Expr::Cast { value, to, safe } => {
                !safe && !matches!(**value, Expr::Literal(_)) && *to != DataType::Text { length: None }
            }
            Expr::Function { name, .. } => !function::never_fails(name),
            Expr::Unknown { .. } => true,
            _ => false,
        })
    }
}
