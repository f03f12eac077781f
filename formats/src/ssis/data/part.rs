//! A component at work: its settings, its expressions and the rows on its ports.

use std::ops::Deref;
use std::rc::Rc;

use braid_schema::Expr;

use super::columns::Fields;
use crate::canvas::{Rows, Unsupported};
use crate::ssis::connection::{self, Connection};
use crate::ssis::read::{Component, Element, Pipeline, Port, PortColumn};
use crate::ssis::scope::keep_setting;
use crate::ssis::text::Purpose;
use crate::ssis::{Lowering, expression};

/// The properties whose expressions are followed.
const FOLLOWED: &[&str] = &[
    "SqlCommand",
    "SqlCommandParam",
    "OpenRowset",
    "TableName",
    "TableOrViewName",
    "BulkInsertTableName",
    "FileName",
    "XMLData",
];

#[derive(Clone, Copy)]
pub(in crate::ssis) struct Part<'p> {
    pub pipeline: &'p Pipeline<'p>,
    component: &'p Component<'p>,
}

impl<'p> Deref for Part<'p> {
    type Target = &'p Component<'p>;

    fn deref(&self) -> &Self::Target {
        &self.component
    }
}

impl<'p> Part<'p> {
    pub fn new(pipeline: &'p Pipeline<'p>, index: usize) -> Self {
        Self { pipeline, component: &pipeline.components[index] }
    }

    pub fn property(self, name: &str) -> &'p str {
        self.element.property(name).trim()
    }

    /// What a property's expression gives if the data flow task has one for it, and else what is stored.
    pub fn setting(self, lowering: &mut Lowering<'_>, name: &str, purpose: Purpose) -> String {
        lowering.tool.setting(&format!("[{}].[{name}]", self.name), self.property(name), purpose)
    }

    pub fn connection(self, lowering: &mut Lowering<'_>) -> Rc<Connection> {
        let reference = self.element.list("connection").next().map_or("", |it| it.get("connectionManagerID"));
        connection::find(lowering, reference)
    }

    pub fn only_output(self) -> Result<&'p Port<'p>, Unsupported> {
        self.component.results().next().ok_or("it has no output".into())
    }

    /// Makes the rows of its first input the current ones.
    pub fn read_input(self, lowering: &mut Lowering<'_>) -> Fields {
        let rows = self.inputs.first().and_then(|input| self.take(lowering, input));
        lowering.start_from(rows.into_iter().collect());
        Fields::of(&lowering.rows)
    }

    pub fn take(self, lowering: &mut Lowering<'_>, input: &Port<'_>) -> Option<Rows> {
        lowering.take_input(*input.paths.first()?)
    }

    pub fn send(self, lowering: &mut Lowering<'_>, output: &Port<'_>, rows: &Rows) {
        lowering.current.sent.extend(output.paths.iter().map(|&path| (path, rows.clone())));
    }

    /// The value of the expression that a column or an output holds.
    pub fn expression(self, lowering: &mut Lowering<'_>, fields: &Fields, holder: Element<'_>, name: &str) -> Expr {
        let (stored, friendly) = (holder.property("Expression"), holder.property("FriendlyExpression"));
        let code = if stored.trim().is_empty() { friendly } else { stored };
        let names = |token: &str| {
            let id = match token.as_bytes().first()? {
                b'@' => return lowering.tool.variable(token),
                b'#' => self.pipeline.id(token)?,
                _ => self.input_columns().find(|column| self.pipeline.name_of(column) == token)?.id,
            };
            Some((Expr::Column(fields.get(id)?), self.pipeline.declared(id).and_then(PortColumn::data_type)))
        };
        let end = format!("[{name}].[FriendlyExpression]");
        let is_built = lowering.tool.own().expressions_of(self.name).any(|(path, _)| path.ends_with(&end));
        let reads = match expression::lower(code, &names) {
            Ok((value, _)) if !is_built => return value,
            Ok(_) => self.input_columns().filter_map(|column| fields.get(column.id)).map(Expr::Column).collect(),
            Err(reads) => reads,
        };
        lowering.unknown(if friendly.trim().is_empty() { code } else { friendly }, reads)
    }

    /// Sends the rejected rows out of the error output, and keeps the settings that no operation states.
    pub fn finish(self, lowering: &mut Lowering<'_>) {
        lowering.settle();
        self.send_rejected(lowering);
        let expressions =
            lowering.tool.own().expressions_of(self.name).map(|(path, code)| (path.trim_matches(['[', ']']), code));
        let unfollowed = expressions.filter(|(property, _)| !FOLLOWED.contains(property));
        let mut settings: Vec<_> =
            unfollowed.map(|(property, code)| (format!("{}_expression", property.to_lowercase()), code)).collect();
        settings.extend(self.on_error().map(|choice| ("on_error".to_owned(), choice)));
        if !settings.is_empty() && lowering.builder.flow.steps.last().is_some_and(|step| step.origin.is_none()) {
            settings.into_iter().for_each(|(name, value)| keep_setting(lowering, lowering.last_step(), &name, value));
        }
    }
}
