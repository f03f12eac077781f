//! The fields that the tools' settings name and add.

use braid_schema::{ColumnId, DataType, Expr, Field, Literal, Measure, Operation, Operator};

use super::Lowering;
use crate::canvas::Slot;
use crate::canvas::values::in_order;
use crate::kettle::element::Element;
use crate::kettle::expression::{Conversion, TEXT};
use crate::kettle::scope::PROPERTY;

impl Lowering<'_> {
    /// A field that was added after a wildcard is called `name_1` if the wildcard holds a `name` too. Where the file
    /// uses both names, neither can be told for sure.
    pub(super) fn doubt_namesakes(&mut self, asked: &str) {
        let name = asked.strip_suffix("_1").filter(|_| self.rows.position(asked).is_none()).unwrap_or(asked);
        let (key, second) = (name.to_lowercase(), format!("{name}_1"));
        if !self.tool.scope.document.doubled_names.contains(&key) || self.rows.removed.contains(&key) {
            return;
        }
        let is_open = self.rows.position(&second).is_none() && self.rows.may_have(&second);
        let Some(position) = self.rows.position(name).filter(|_| is_open) else { return };
        let column = self.rows.slots[position].column;
        let mut earlier = self.rows.slots[..position].iter().filter(|slot| slot.is_wildcard());
        let Some(wildcard) = earlier.find(|slot| slot.column != self.family(column)).map(|slot| slot.column) else {
            return;
        };
        self.compute(Vec::new());
        let [first, second] = [name, &second].map(|name| {
            let reads = vec![Expr::Column(self.member(wildcard, name)), Expr::Column(column)];
            let doubtful = self.new_column(name, None);
            self.assign(doubtful, Expr::Unknown { text: name.to_owned(), reads });
            Slot { name: name.to_owned(), column: doubtful }
        });
        self.rows.slots.splice(position..=position, [first, second]);
    }

    /// Adds a field that a step gives only if it is named.
    pub(in crate::kettle) fn add_named(&mut self, name: &str, value: Expr, data_type: Option<DataType>) {
        if !name.is_empty() {
            self.add(&self.tool.scope.expand(name), value, data_type);
        }
    }

    /// The fields of a list, each with the dataset's name at the path `column` and the rows' at `field`.
    pub(in crate::kettle) fn fields(&mut self, list: &[Element<'_>], column: &str, field: &str) -> Vec<Field> {
        self.settle();
        list.iter().map(|item| Field::new(item.text(column), self.value(item.text(field)))).collect()
    }

    /// The value of a setting that may hold variables, converted. An empty one is NULL.
    pub(in crate::kettle) fn setting(&self, text: &str, conversion: &Conversion<'_>) -> Expr {
        if text.is_empty() { Expr::NULL } else { conversion.apply(self.tool.scope.template(text), Some(&TEXT)) }
    }

    /// The value of a setting that holds a whole number.
    pub(in crate::kettle) fn number(&self, text: &str) -> Expr {
        self.setting(text.trim(), &Conversion::to(Some(DataType::BigInt)))
    }

    /// Keeps only so many rows, unless the setting is empty or 0.
    pub(in crate::kettle) fn limit(&mut self, count: &str) {
        if !matches!(count.trim(), "" | "0" | "-1") {
            self.then(Operation::Limit { count: Some(self.number(count)), offset: None });
        }
    }

    /// Adds a field that counts the rows from 1 as they arrive, if it is named.
    pub(in crate::kettle) fn count_rows(&mut self, name: &str, partition: Vec<Expr>) {
        if !name.is_empty() {
            self.add_in_order(name, "row_number", Vec::new(), partition, Some(DataType::BigInt));
        }
    }

    /// Adds a field from a window function over the rows in their order of arrival. The rows must be settled.
    pub(in crate::kettle) fn add_in_order(
        &mut self,
        name: &str,
        function: &str,
        arguments: Vec<Expr>,
        partition: Vec<Expr>,
        data_type: Option<DataType>,
    ) -> ColumnId {
        self.settle();
        let column = self.new_field(&self.tool.scope.expand(name), data_type);
        let measure = Measure::new(column, function, arguments);
        in_order(self, measure, partition);
        column
    }
}

/// The text that a value spells, if it is made of constants and variables alone.
pub(super) fn template_text(value: &Expr) -> Option<String> {
    match value {
        Expr::Literal(Literal::Text(text)) => Some(text.clone()),
        Expr::Function { name, arguments, .. } if name == PROPERTY => {
            Some(format!("${{{}}}", template_text(arguments.first()?)?))
        }
        Expr::Variable(name) => Some(format!("${{{name}}}")),
        Expr::Apply { operator: Operator::Concat, arguments } => arguments.iter().map(template_text).collect(),
        _ => None,
    }
}
