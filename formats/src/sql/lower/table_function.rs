//! Functions in a `FROM`. Each expands one row, and reads the tables before it as outer columns.

use braid_schema::{
    Assignment, Column, Dataset, DatasetKind, Dialect, Expr, FileFormat, JoinKind, Literal, Operation, StepId,
};
use sqlparser::ast::{self, TableFactor};

use super::from::Input;
use super::function::arguments;
use super::{Lowering, Outcome, Relation, unknown, unsupported};
use crate::sql::catalog::Table;
use crate::sql::name::{Name, among};

/// A column, and whether it holds a part of the arguments rather than a position in them.
type Output = (String, bool);

impl Lowering<'_, '_> {
    pub(super) fn table_function(&mut self, factor: &TableFactor) -> Outcome<StepId> {
        let values =
            |names: Vec<&ast::Ident>| names.into_iter().map(|name| (name.value.clone(), true)).collect::<Vec<_>>();
        match factor {
            TableFactor::UNNEST { alias, array_exprs, with_offset, with_offset_alias, with_ordinality } => {
                let offset = with_offset.then(|| with_offset_alias.as_ref().map_or("offset", |name| &name.value));
                self.unnest(array_exprs, alias.as_ref(), offset.or(with_ordinality.then_some("ordinality")))
            }
            TableFactor::Table {
                name,
                alias,
                args: Some(ast::TableFunctionArgs { args, .. }),
                with_ordinality,
                ..
            }
            | TableFactor::Function { name, args, alias, with_ordinality, .. } => {
                self.named_function(&name.into(), args, alias.as_ref(), *with_ordinality)
            }
            TableFactor::TableFunction { expr: ast::Expr::Function(call), alias }
                if let ast::FunctionArguments::List(list) = &call.args =>
            {
                self.named_function(&(&call.name).into(), &list.args, alias.as_ref(), false)
            }
            TableFactor::TableFunction { expr, alias } => {
                self.expand("table", &[expr], vec![(Column::WILDCARD.to_owned(), true)], alias.as_ref())
            }
            TableFactor::JsonTable { json_expr, columns, alias, .. } => {
                self.expand("json_table", &[json_expr], json_columns(columns), alias.as_ref())
            }
            TableFactor::OpenJsonTable { json_expr, columns, alias, .. } => {
                let listed = values(columns.iter().map(|column| &column.name).collect());
                let outputs = if listed.is_empty() { outputs("key value type") } else { listed };
                self.expand("openjson", &[json_expr], outputs, alias.as_ref())
            }
            TableFactor::XmlTable { passing, columns, alias, .. } => {
                let documents: Vec<_> = passing.arguments.iter().map(|argument| &argument.expr).collect();
                let output = |it: &ast::XmlTableColumn| {
                    (it.name.value.clone(), it.option != ast::XmlTableColumnOption::ForOrdinality)
                };
                self.expand("xmltable", &documents, columns.iter().map(output).collect(), alias.as_ref())
            }
            _ => unsupported("this kind of table"),
        }
    }

    /// Several arrays are read side by side, a column for each.
    pub(super) fn unnest(
        &mut self,
        arrays: &[ast::Expr],
        alias: Option<&ast::TableAlias>,
        position: Option<&str>,
    ) -> Outcome<StepId> {
        let element = alias.filter(|_| arrays.len() == 1).map_or("unnest", |alias| &alias.name.value);
        let mut rows = self.block(|this| {
            let arrays = this.exprs(arrays)?;
            let series =
                arrays.iter().map(|array| (element.to_owned(), Expr::pure_function("unnest", vec![array.clone()])));
            let position =
                position.map(|name| (name.to_owned(), Expr::pure_function(name_of_position(this.rules.0), Vec::new())));
            Ok(this.series(series.chain(position).collect()))
        })?;
        // BigQuery also spreads the fields of an element that is a struct.
        match rows.columns.first().map(|(_, column)| *column).filter(|_| self.rules.is(Dialect::Bigquery)) {
            Some(element) if alias.is_none() => {
                let fields = self.spread(Expr::Column(element));
                let spread = self.compute(rows.step, fields);
                rows.step = spread.step;
                rows.columns.splice(..1, spread.columns);
            }
            element => self.scope().elements.extend(element),
        }
        self.enter_as(rows, alias, Name::plain("unnest"), None)
    }

    fn named_function(
        &mut self,
        name: &Name,
        written: &[ast::FunctionArg],
        alias: Option<&ast::TableAlias>,
        is_numbered: bool,
    ) -> Outcome<StepId> {
        let (function, values) = (name.last().to_lowercase(), arguments(written));
        let arguments = &values[..];
        if function == "unnest" {
            let arrays: Vec<_> = arguments.iter().map(|array| (*array).clone()).collect();
            return self.unnest(&arrays, alias, is_numbered.then_some("ordinality"));
        }
        let named = alias.map_or(0, |alias| alias.columns.len());
        let generated =
            self.block(|this| Ok(this.generated(&function, arguments, named)?.map(|series| this.series(series))))?;
        if let Some(rows) = generated {
            return self.enter_as(rows, alias, name.clone(), None);
        }
        if let [receiver @ .., _] = &name.0[..]
            && self.is_method(receiver, &function)
        {
            let value = ast::Expr::CompoundIdentifier(receiver.to_vec());
            return self.expand(&function, &[&[&value], arguments].concat(), outputs("node"), alias);
        }
        if let Some(table) = self.stored_result(name, &function, arguments)? {
            let (mut rows, spare) = self.source(&table);
            if table.dataset.kind != DatasetKind::File {
                rows.step = self.block(|this| {
                    let arguments = this.exprs(arguments.iter().copied())?;
                    let step = this.provide_for(rows.step, &arguments);
                    Ok(this.filter(step, vec![unknown(format!("arguments of {name}"), arguments)]))
                })?;
            } else if arguments.len() > 1 {
                let options: Vec<_> = written[1..].iter().map(ToString::to_string).collect();
                self.builder.flow.steps[rows.step.index()].settings.insert("options".to_owned(), options.join(", "));
            }
            return self.enter_as(rows, alias, name.clone(), Some(spare));
        }
        if among(&function, "OPENQUERY OPENROWSET DBLINK IDENTIFIER RESULT_SCAN EXTERNAL_QUERY") {
            return unsupported(format!("reading through {function}"));
        }
        let listed = alias.iter().flat_map(|alias| &alias.columns).map(|column| (column.name.value.clone(), true));
        let mut outputs = match (known_outputs(&function, self.rules.0), listed.collect::<Vec<_>>()) {
            (Some(mut known), listed) => {
                known.extend(listed.into_iter().skip(known.len() + usize::from(is_numbered)));
                known
            }
            _ if among(
                &function,
                "GENERATE_SERIES RANGE REGEXP_SPLIT_TO_TABLE STRING_TO_TABLE JSON_OBJECT_KEYS JSONB_OBJECT_KEYS \
                    REGEXP_MATCHES JSONB_PATH_QUERY GENERATE_SUBSCRIPTS SKEYS SVALS",
            ) =>
            {
                let alias = alias.filter(|_| !self.rules.is(Dialect::Duckdb));
                vec![(alias.map_or(&function, |alias| &alias.name.value).clone(), true)]
            }
            (None, listed) if listed.is_empty() => vec![(Column::WILDCARD.to_owned(), true)],
            (None, listed) => listed,
        };
        outputs.extend(is_numbered.then(|| ("ordinality".to_owned(), false)));
        self.expand(&function, arguments, outputs, alias)
    }

    /// The dataset behind a function that reads a file, or that the estate defines.
    fn stored_result(&mut self, name: &Name, function: &str, arguments: &[&ast::Expr]) -> Outcome<Option<Table>> {
        if function.starts_with("read_") || function == "parquet_scan" {
            let path = self.block(|this| this.optional_expr(arguments.first().copied()))?;
            if let Some(Expr::Literal(Literal::Text(path))) = path {
                let format = match (function, arguments.len()) {
                    ("read_parquet" | "parquet_scan", 1) => Some(FileFormat::Parquet),
                    ("read_csv" | "read_csv_auto", 1) => Some(FileFormat::Detected),
                    _ => None,
                };
                return Ok(Some(Table::new(Dataset::file(path).in_format(format), None)));
            }
        }
        Ok(self.catalog.routine(name, &mut self.notes).map(|_| Table::new(self.catalog.dataset(name), None)))
    }

    fn expand(
        &mut self,
        function: &str,
        arguments: &[&ast::Expr],
        outputs: Vec<Output>,
        alias: Option<&ast::TableAlias>,
    ) -> Outcome<StepId> {
        let rows = self.block(|this| {
            let arguments = this.exprs(arguments.iter().copied())?;
            let is_alone = outputs.len() == 1;
            let series = |(name, has_value): Output| {
                let value = match has_value {
                    true if name == Column::WILDCARD && function != "table" => unknown(function, arguments.clone()),
                    true if is_alone => Expr::pure_function(function, arguments.clone()),
                    true => Expr::pure_function(&format!("{function}.{name}"), arguments.clone()),
                    false => Expr::pure_function(&format!("{function}.{name}"), Vec::new()),
                };
                (name, value)
            };
            Ok(this.series(outputs.into_iter().map(series).collect()))
        })?;
        self.enter_as(rows, alias, Name::plain(function), None)
    }

    fn series(&mut self, series: Vec<(String, Expr)>) -> Relation {
        let start = self.one_row();
        let input = self.provide_for(start, series.iter().map(|(_, value)| value));
        let (mut columns, mut assignments) = (Vec::new(), Vec::new());
        for (name, value) in series {
            let column = self.builder.column(&name);
            columns.push((name, column));
            assignments.push(Assignment { column, value });
        }
        Relation { step: self.add(Operation::Expand { assignments, drops: Vec::new() }, [input]), columns }
    }

    /// Hive's `LATERAL VIEW`.
    pub(super) fn lateral_view(&mut self, inputs: Vec<Input>, view: &ast::LateralView) -> Outcome<Input> {
        let ast::Expr::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. }) =
            &view.lateral_view
        else {
            return unsupported("a LATERAL VIEW without a function");
        };
        let left = self.cross(inputs);
        let column = |name: &ast::Ident| ast::TableAliasColumnDef { name: name.clone(), data_type: None };
        let alias = Name::from(&view.lateral_view_name).0.pop().map(|name| ast::TableAlias {
            explicit: false,
            name,
            columns: view.lateral_col_alias.iter().map(column).collect(),
            at: None,
        });
        let name = Name::from(name);
        let right = self.named_function(&name, &list.args, alias.as_ref(), false)?;
        let is_outer = view.outer || name.last().to_lowercase().ends_with("_outer");
        let step = self.add_join(if is_outer { JoinKind::Left } else { JoinKind::Inner }, Expr::TRUE, left.step, right);
        Ok(Input { step, entries: left.entries.start..self.scope().entries.len() })
    }
}

fn name_of_position(dialect: Option<Dialect>) -> &'static str {
    if dialect == Some(Dialect::Bigquery) { "unnest.offset" } else { "unnest.ordinality" }
}

fn known_outputs(function: &str, dialect: Option<Dialect>) -> Option<Vec<Output>> {
    Some(outputs(match function {
        "flatten" => "seq key path index value this",
        "split_to_table" | "strtok_split_to_table" => "seq index value",
        "explode" | "explode_outer" => "col",
        "posexplode" | "posexplode_outer" => "pos col",
        "json_each" | "json_tree" if dialect == Some(Dialect::Sqlite) => "key value type atom id parent fullkey path",
        "json_each" | "jsonb_each" | "json_each_text" | "jsonb_each_text" => "key value",
        "string_split"
        | "json_array_elements"
        | "jsonb_array_elements"
        | "json_array_elements_text"
        | "jsonb_array_elements_text" => "value",
        _ => return None,
    }))
}

fn outputs(names: &str) -> Vec<Output> {
    names.split(' ').map(|name| (name.to_owned(), !among(name, "seq index pos"))).collect()
}

fn json_columns(columns: &[ast::JsonTableColumn]) -> Vec<Output> {
    let outputs = |column: &ast::JsonTableColumn| match column {
        ast::JsonTableColumn::Named(column) => vec![(column.name.value.clone(), true)],
        ast::JsonTableColumn::ForOrdinality(name) => vec![(name.value.clone(), false)],
        ast::JsonTableColumn::Nested(nested) => json_columns(&nested.columns),
    };
    columns.iter().flat_map(outputs).collect()
}
