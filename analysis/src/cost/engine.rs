//! Abstract costs (Böhm, §3.2.2). They are not compared between steps: they scale a step's own measured time when its
//! rows change, as `W' = W * C' / C` (Eq. 3.1).

use braid_schema::{Operation, SetOperator, SideEffect};
use serde::{Deserialize, Serialize};

/// Whose formulas apply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// Joins and groups by hashing, as most SQL and ETL engines do, and pays for the rows that a step gives too.
    #[default]
    Hashing,
    /// The dissertation's, which compares each row with each.
    NestedLoop,
}

/// The operators of the dissertation's Table 3.2.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operator {
    Receive,
    /// Reads or writes another system, or is opaque code.
    Invoke,
    /// Computes columns, or makes several rows of one.
    Translation,
    Selection,
    /// `distinct` if it drops duplicates from unsorted rows.
    Projection {
        distinct: bool,
    },
    Join {
        merge: bool,
    },
    /// `merge` on sorted inputs, and for UNION ALL.
    SetOperation {
        merge: bool,
    },
    Orderby,
    Groupby {
        sorted: bool,
    },
    Window,
    /// With the number of predicates that are tested on the average row.
    Switch {
        tests: f64,
    },
    /// It only takes time.
    Delay,
}

/// A hashing engine's work to put a row into a table or to sort it in, beside that to look one up or to pass it on.
const BUILD: f64 = 2.0;

impl Operator {
    /// A router is taken to test every case.
    pub fn of(operation: &Operation) -> Self {
        match operation {
            Operation::Values { .. } => Self::Receive,
            Operation::Source { .. } | Operation::Target(_) | Operation::Call(_) | Operation::Opaque(_) => Self::Invoke,
            Operation::Derive { .. } | Operation::Expand { .. } => Self::Translation,
            Operation::Filter { .. } | Operation::Limit { .. } => Self::Selection,
            Operation::Pass { effect: SideEffect::Wait } => Self::Delay,
            Operation::Project { .. } | Operation::Pass { .. } => Self::Projection { distinct: false },
            Operation::Distinct { sorted, .. } => Self::Projection { distinct: !sorted },
            Operation::Join { sorted, .. } => Self::Join { merge: *sorted },
            Operation::Lookup { .. } => Self::Join { merge: false },
            Operation::Union { operator, .. } => Self::SetOperation { merge: *operator == SetOperator::UnionAll },
            Operation::Sort { .. } => Self::Orderby,
            Operation::Aggregate { sorted, .. } => Self::Groupby { sorted: *sorted },
            Operation::Window { .. } => Self::Window,
            Operation::Router { cases, .. } => {
                Self::Switch { tests: cases.iter().filter(|case| case.condition.is_some()).count().max(1) as f64 }
            }
        }
    }
}

impl Engine {
    /// Never falls when a count grows.
    pub fn cost(self, operator: Operator, inputs: &[f64], out: f64) -> f64 {
        let all = inputs.iter().fold(0.0, |sum, rows| sum + rows);
        let first = inputs.first().copied().unwrap_or(0.0);
        let others = inputs.iter().skip(1).fold(0.0, |sum, rows| sum + rows);
        let sorting = all * all.max(1.0).log2();
        match (self, operator) {
            (_, Operator::Delay) => 0.0,
            (_, Operator::Receive | Operator::Invoke | Operator::Translation) => all + out,
            (_, Operator::Orderby) => sorting,
            (_, Operator::Switch { tests }) => tests * all,

            (Self::NestedLoop, Operator::Join { merge: false }) => first + first * others,
            (Self::NestedLoop, Operator::SetOperation { merge: false }) => first + others * out / 2.0,
            (Self::NestedLoop, Operator::Groupby { sorted: false }) => all + all * out / 2.0,
            (Self::NestedLoop, Operator::Projection { distinct: true } | Operator::Window) => all * out / 2.0,
            (Self::NestedLoop, _) => all,

            (Self::Hashing, Operator::Join { merge: false } | Operator::SetOperation { merge: false }) => {
                first + BUILD * others + out
            }
            (Self::Hashing, Operator::Groupby { sorted: false } | Operator::Projection { distinct: true }) => {
                BUILD * (all + out)
            }
            (Self::Hashing, Operator::Window) => sorting + out,
            (Self::Hashing, _) => all + out,
        }
    }
}
