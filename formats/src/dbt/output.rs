//! The rows that a node gives, on their way into its table.

use braid_schema::{Column, ColumnId, Expr, Field, FlowBuilder, Operation, Operator, Step, StepId, Stream, TargetKey};

use crate::sql::{Rows, number_repeats};

pub(super) struct Output {
    pub builder: FlowBuilder,
    stream: Stream,
    /// Under the names that they have in the table.
    pub columns: Vec<(String, ColumnId)>,
}

impl Output {
    pub fn new(builder: FlowBuilder, Rows { stream, mut columns }: Rows) -> Self {
        number_repeats(columns.iter_mut().map(|(name, _)| name));
        Self { builder, stream, columns }
    }

    /// The rows of a step without inputs, which makes these columns.
    pub fn of_step(mut builder: FlowBuilder, columns: Vec<Column>, step: impl FnOnce(Vec<ColumnId>) -> Step) -> Self {
        let columns: Vec<_> = columns.into_iter().map(|it| (it.name.clone(), builder.flow.add_column(it))).collect();
        let stream = builder.add(step(columns.iter().map(|(_, column)| *column).collect()), []).into();
        Self { builder, stream, columns }
    }

    /// Hands the rows through one more step.
    pub fn add(&mut self, step: Step) -> StepId {
        let id = self.builder.add(step, [self.stream.clone()]);
        self.stream = id.into();
        id
    }

    pub fn then(&mut self, operation: Operation) {
        self.add(Step::new(operation.kind().name().to_lowercase(), operation));
    }

    pub fn layout(&self) -> Vec<Column> {
        let column = |(name, id): &(String, _)| Column { name: name.clone(), ..self.builder.flow.column(*id).clone() };
        self.columns.iter().map(column).collect()
    }

    pub fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(|(name, column)| Field::new(name, Expr::Column(*column))).collect()
    }

    pub fn keys(&mut self, settings: &[&str]) -> Vec<TargetKey> {
        let key = |setting: &&str| {
            let name = column_name(setting).unwrap_or(setting);
            let name = self.find(name).map_or(name, |(name, _)| name).to_owned();
            TargetKey { name, operator: Operator::Equal, value: self.value(setting) }
        };
        settings.iter().map(key).collect()
    }

    /// The value of a setting that is a column's name or, less often, SQL. SQL is kept as text, with the columns that
    /// it seems to use.
    pub fn value(&mut self, setting: &str) -> Expr {
        let name = column_name(setting);
        if let Some((_, column)) = name.and_then(|name| self.find(name)) {
            return Expr::Column(*column);
        }
        let wildcards = self.columns.iter().filter(|(name, _)| name == Column::WILDCARD).map(|(_, column)| *column);
        let wildcards: Vec<_> = wildcards.collect();
        let reads: Vec<_> = match name {
            Some(name) => wildcards.into_iter().map(|wildcard| self.builder.member(wildcard, name)).collect(),
            None => {
                let words = setting.split(|letter: char| !is_name_letter(letter));
                words.filter_map(|word| self.find(word)).map(|(_, column)| *column).chain(wildcards).collect()
            }
        };
        match (name, &reads[..]) {
            (Some(_), [only]) => Expr::Column(*only),
            _ => Expr::Unknown { text: setting.to_owned(), reads: reads.into_iter().map(Expr::Column).collect() },
        }
    }

    fn find(&self, name: &str) -> Option<&(String, ColumnId)> {
        let exact = self.columns.iter().find(|(other, _)| other == name);
        exact.or_else(|| self.columns.iter().find(|(other, _)| other.to_lowercase() == name.to_lowercase()))
    }
}

/// The name without its quotes, if the text is just a name.
pub(super) fn column_name(text: &str) -> Option<&str> {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close).filter(|it: &&str| !it.contains(close));
    let quoted = [('"', '"'), ('`', '`'), ('[', ']')].into_iter().find_map(inside);
    quoted.or_else(|| text.chars().all(is_name_letter).then_some(text)).filter(|name| *name != Column::WILDCARD)
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}
