//! What a step does.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ColumnId, Flow, is_default};
use crate::{Dataset, Expr};

/// The order of a row's columns means nothing here: importers resolve positions, and targets name what they write.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Operation {
    /// Reads these columns of a dataset.
    Source {
        dataset: Dataset,
        columns: Vec<ColumnId>,
    },
    /// Rows that the flow itself spells out.
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Expr>>,
        /// How many times they are given, if not once.
        #[serde(default, skip_serializing_if = "is_default")]
        repeat: Option<Expr>,
    },
    /// Writes its rows, if it has an input, and hands them on.
    Target(Target),
    /// Keeps the rows for which the condition is true.
    Filter {
        condition: Expr,
    },
    /// Adds columns, each computed from the input alone, and then drops some. A rename assigns a bare column.
    Derive {
        assignments: Vec<Assignment>,
        #[serde(default, skip_serializing_if = "is_default")]
        drops: Vec<ColumnId>,
    },
    /// Makes any number of rows of each row: an unnest, an unpivot, a split or a parse. Each assignment gives a series
    /// of values, such as `unnest(list)`.
    Expand {
        assignments: Vec<Assignment>,
        #[serde(default, skip_serializing_if = "is_default")]
        drops: Vec<ColumnId>,
    },
    /// Keeps only these columns.
    Project {
        columns: Vec<ColumnId>,
    },
    /// Two inputs that share no column.
    Join {
        kind: JoinKind,
        condition: Expr,
        /// A merge join, which is right only on inputs sorted by its keys.
        #[serde(default, skip_serializing_if = "is_default")]
        sorted: bool,
    },
    /// For each row of its first input, finds the matching rows of the second, which shares no column with it.
    Lookup {
        condition: Expr,
        matching: Matching,
        /// A row without a match is dropped, not filled with NULLs.
        #[serde(default, skip_serializing_if = "is_default")]
        required: bool,
    },
    /// Gives its keys and measures, a row for each group. Without keys that is one row even for no input.
    Aggregate {
        keys: Vec<ColumnId>,
        measures: Vec<Measure>,
        /// Subsets of the keys to group by in turn, if not just all of them.
        #[serde(default, skip_serializing_if = "is_default")]
        grouping_sets: Vec<Vec<ColumnId>>,
        /// A group is a run of adjacent rows, so it needs sorted input.
        #[serde(default, skip_serializing_if = "is_default")]
        sorted: bool,
    },
    /// Adds a column for each function.
    Window {
        functions: Vec<WindowFunction>,
    },
    /// Keeps the first row for each value of the keys, or of all columns if there are no keys.
    Distinct {
        #[serde(default, skip_serializing_if = "is_default")]
        keys: Vec<ColumnId>,
        /// Only adjacent rows are compared, so it needs sorted input.
        #[serde(default, skip_serializing_if = "is_default")]
        sorted: bool,
    },
    Sort {
        keys: Vec<SortKey>,
    },
    /// Takes rows in the order of its input.
    Limit {
        count: Option<Expr>,
        #[serde(default, skip_serializing_if = "is_default")]
        offset: Option<Expr>,
    },
    /// Combines its inputs into new columns. SQL's `UNION` is this and a distinct.
    Union {
        #[serde(default, skip_serializing_if = "is_default")]
        operator: SetOperator,
        columns: Vec<UnionColumn>,
    },
    /// Sends each row, or a job's control, out of some of its ports.
    Router {
        #[serde(default, skip_serializing_if = "is_default")]
        routing: Routing,
        cases: Vec<RouterCase>,
    },
    Call(Call),
    /// Leaves its rows, if it has an input, as they are.
    Pass {
        #[serde(default, skip_serializing_if = "is_default")]
        effect: SideEffect,
    },
    Opaque(Opaque),
}

/// A new column and its value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    pub column: ColumnId,
    pub value: Expr,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub dataset: Dataset,
    pub mode: WriteMode,
    /// What is written. The field `*` writes a wildcard's columns under their own names.
    pub fields: Vec<Field>,
    /// What finds the rows to update or delete.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Vec<TargetKey>,
    /// New columns that the dataset gives back under their names, such as a generated key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub returns: Vec<ColumnId>,
}

/// A column of a dataset, and the value that goes into it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    pub value: Expr,
    /// An upsert leaves it as it is in a row that exists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub insert_only: bool,
}

/// The condition `name operator value` on a target's rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetKey {
    pub name: String,
    pub operator: crate::Operator,
    pub value: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteMode {
    Append,
    /// Creates the dataset, or empties it first.
    Replace,
    Upsert,
    Update,
    Delete,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The rows of the first input that have a match, each once, with only its columns.
    Semi,
    /// The rows of the first input for which the condition is never true, with only its columns.
    Anti,
}

/// What a lookup makes of a row's matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Matching {
    /// Adds the columns of the first, in the order of the second input.
    First,
    Last,
    /// Gives a row for each.
    All,
    /// Adds the columns of the only one, and fails if there are more: a scalar sub-query.
    Single,
    /// Adds only this column, which says whether there is one: `EXISTS`.
    Exists(ColumnId),
    /// Adds only this column: true if the condition is ever true, else NULL if it is ever NULL, else false. SQL's `IN`.
    Any(ColumnId),
}

/// An aggregate function. `count(*)` is `count` without arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    pub column: ColumnId,
    /// In lower case. A tool's own function carries the tool's name.
    pub function: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Vec<Expr>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub distinct: bool,
    /// Only the rows for which this is true count.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filter: Option<Expr>,
    /// The order in which the function sees its rows: inside a group, or inside a window's partition.
    #[serde(default, skip_serializing_if = "is_default")]
    pub order: Vec<SortKey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WindowFunction {
    pub measure: Measure,
    #[serde(default, skip_serializing_if = "is_default")]
    pub partition: Vec<Expr>,
    /// As in SQL, if not the default: `ROWS BETWEEN 2 PRECEDING AND CURRENT ROW`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frame: Option<String>,
    /// Rows count in their order of arrival, as in a running total or a row counter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sorted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SortKey {
    pub value: Expr,
    #[serde(default, skip_serializing_if = "is_default")]
    pub descending: bool,
    /// Importers settle this by the rule of their dialect or tool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls_first: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetOperator {
    #[default]
    UnionAll,
    Intersect,
    IntersectAll,
    Except,
    ExceptAll,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UnionColumn {
    pub column: ColumnId,
    /// One for each input. An input that has none gives NULL.
    pub from: Vec<Option<ColumnId>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Routing {
    /// To the first case whose condition is true.
    #[default]
    First,
    /// To every case whose condition is true.
    Every,
    /// Deals rows out to the cases in turn. They have no conditions.
    RoundRobin,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouterCase {
    /// The `output` of this case's edges.
    pub port: String,
    /// The case without one gets what no other case takes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub condition: Option<Expr>,
}

/// Runs another flow. It hands on the columns of its inputs except `drops`, and adds those of `outputs`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// The name of the called flow or, if that is `missing`, the reference as written.
    pub callee: String,
    /// The estate holds no such flow.
    #[serde(default, skip_serializing_if = "is_default")]
    pub missing: bool,
    /// The reference fits the callee only in part, so lineage through the body is uncertain.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guessed: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: BTreeMap<String, Expr>,
    /// The columns that the callee reads from its ports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: Vec<Binding>,
    /// New columns, which the callee writes to its ports.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outputs: Vec<Binding>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub drops: Vec<ColumnId>,
    /// A sub-flow as it runs here, with the arguments filled in. Without it, lineage across the call is uncertain.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<Box<Flow>>,
    /// The called procedure as it runs here, if data passes between the two. It shares this flow's temporary datasets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub procedure: Option<Box<Flow>>,
    /// A refactoring cut the body out of this flow, and the call means exactly those steps, put back in its place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub extracted: bool,
    /// Where each of the extracted steps stood among the flow's steps before any refactoring.
    #[serde(default, skip_serializing_if = "is_default")]
    pub places: Vec<u32>,
}

impl Call {
    /// Its body or its procedure.
    pub fn inner(&self) -> Option<&Flow> {
        self.body.as_deref().or(self.procedure.as_deref())
    }
}

/// Ties a column of the caller to a column of one of the callee's port datasets.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub column: ColumnId,
    pub port: String,
    pub name: String,
}

/// What a step that changes no row does instead.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SideEffect {
    #[default]
    None,
    /// Where a job begins.
    Start,
    Log,
    Wait,
    /// Ends the run with an error.
    Abort,
    /// Sends a message to someone.
    Notify,
}

/// A step that was not understood. It is taken to hand on the columns of all its inputs, though it may change them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Opaque {
    /// The vendor's settings, without the step's name and layout.
    #[serde(default, skip_serializing_if = "is_default")]
    pub settings: BTreeMap<String, String>,
    /// The columns that it seems to add, with a wildcard if there may be others.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adds: Vec<ColumnId>,
    /// The input columns that it seems to use. If none are listed it may use all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uses: Vec<ColumnId>,
    /// The datasets that it seems to read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: Vec<Dataset>,
    /// The datasets that it seems to write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub writes: Vec<Dataset>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum StepKind {
    Source,
    Target,
    Filter,
    Derive,
    Project,
    Join,
    Lookup,
    Aggregate,
    Window,
    Distinct,
    Sort,
    Limit,
    Union,
    Router,
    Call,
    Pass,
    Opaque,
}

impl StepKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Source => "SOURCE",
            Self::Target => "TARGET",
            Self::Filter => "FILTER",
            Self::Derive => "DERIVE",
            Self::Project => "PROJECT",
            Self::Join => "JOIN",
            Self::Lookup => "LOOKUP",
            Self::Aggregate => "AGGREGATE",
            Self::Window => "WINDOW",
            Self::Distinct => "DISTINCT",
            Self::Sort => "SORT",
            Self::Limit => "LIMIT",
            Self::Union => "UNION",
            Self::Router => "ROUTER",
            Self::Call => "CALL",
            Self::Pass => "PASS",
            Self::Opaque => "OPAQUE",
        }
    }
}

impl Operation {
    pub fn kind(&self) -> StepKind {
        match self {
            Self::Source { .. } | Self::Values { .. } => StepKind::Source,
            Self::Derive { .. } | Self::Expand { .. } => StepKind::Derive,
            Self::Target(_) => StepKind::Target,
            Self::Filter { .. } => StepKind::Filter,
            Self::Project { .. } => StepKind::Project,
            Self::Join { .. } => StepKind::Join,
            Self::Lookup { .. } => StepKind::Lookup,
            Self::Aggregate { .. } => StepKind::Aggregate,
            Self::Window { .. } => StepKind::Window,
            Self::Distinct { .. } => StepKind::Distinct,
            Self::Sort { .. } => StepKind::Sort,
            Self::Limit { .. } => StepKind::Limit,
            Self::Union { .. } => StepKind::Union,
            Self::Router { .. } => StepKind::Router,
            Self::Call(_) => StepKind::Call,
            Self::Pass { .. } => StepKind::Pass,
            Self::Opaque(_) => StepKind::Opaque,
        }
    }
}

impl Target {
    /// Whether it is an upsert that leaves the rows that exist as they are.
    pub fn only_adds_new_rows(&self) -> bool {
        self.mode == WriteMode::Upsert && !self.fields.is_empty() && self.fields.iter().all(|field| field.insert_only)
    }
}

impl Field {
    pub fn new(name: impl Into<String>, value: Expr) -> Self {
        Self { name: name.into(), value, insert_only: false }
    }
}

impl Measure {
    pub fn new(column: ColumnId, function: impl Into<String>, arguments: Vec<Expr>) -> Self {
        Self { column, function: function.into(), arguments, distinct: false, filter: None, order: Vec::new() }
    }
}
