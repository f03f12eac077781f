//! Files, which DuckDB reads and writes, and Spark reads.

use braid_schema::{ColumnId, DataType, Dataset, Delimited, Expr, FileFormat, StepId, Target, WriteMode};

use super::Refusal;
use super::engine::Engine;
use super::select::{Closing, OrderKey, Relation, Select, Value};
use super::tables::check_name;
use super::target::NO_ROWS;
use super::writer::Writer;

impl Writer<'_> {
    /// What stands in a `FROM` clause for a file that knows its own columns.
    pub fn file(&self, dataset: &Dataset) -> Result<String, Refusal> {
        let path = self.path(dataset)?;
        match (dataset.format.as_deref(), self.engine) {
            (Some(FileFormat::Parquet), Engine::Duckdb) => Ok(format!("read_parquet({path})")),
            (Some(FileFormat::Parquet), _) => Ok(format!("parquet.{}", self.engine.identifier(&dataset.name, true)?)),
            (_, Engine::Duckdb) => Ok(format!("read_csv({path})")),
            _ => Err(format!("only DuckDB can work out the layout of {} as the flow has it", dataset.name)),
        }
    }

    /// Reads every field as a text and then casts it, so that a value which does not fit is an error.
    pub fn read_text(
        &mut self,
        dataset: &Dataset,
        layout: &Delimited,
        columns: &[ColumnId],
    ) -> Result<Select, Refusal> {
        let path = self.path(dataset)?;
        if dataset.name.contains(['*', '?', '[', '{']) {
            return Err(format!("{} would be taken for a pattern of names", dataset.name));
        }
        let [delimiter, quote] = self.signs(layout)?;
        let fields =
            |form: &dyn Fn(usize) -> String| (0..layout.columns.len()).map(form).collect::<Vec<_>>().join(", ");
        let header = layout.header;
        let (table, line) = if self.engine == Engine::Duckdb {
            let fields = fields(&|place| format!("'field{place}': 'VARCHAR'"));
            let options = "auto_detect = false, null_padding = true, strict_mode = false, parallel = false";
            let signs = format!("delim = {delimiter}, quote = {quote}, escape = {quote}, header = {header}");
            (format!("read_csv({path}, {signs}, {options}, columns = {{{fields}}})"), "row_number() OVER ()")
        } else {
            let (view, fields) = (self.new_name(), fields(&|place| format!("field{place} STRING")));
            // With `multiLine` a file is read in one piece, and so in order.
            let options =
                format!("sep {delimiter}, quote {quote}, escape {quote}, header '{header}', multiLine 'true'");
            self.push(format!(
                "CREATE OR REPLACE TEMPORARY VIEW {view} ({fields}) USING csv OPTIONS (path {path}, {options})"
            ))?;
            self.clean_up.push(format!("DROP VIEW {view}"));
            (view, "monotonically_increasing_id()")
        };
        let place = |column: &ColumnId| {
            let name = &self.flow.column(*column).name;
            let place = layout.columns.iter().position(|it| it == name);
            Ok((*column, format!("field{}", place.ok_or_else(|| format!("its file has no field {name}"))?)))
        };
        let names = columns.iter().map(place).collect::<Result<_, Refusal>>()?;
        let mut rows = self.read(Relation { table, names, ..Relation::default() })?;
        for &column in columns.iter().filter(|column| !self.layout.masked.contains(column)) {
            if let Some(to) =
                self.flow.column(column).data_type.clone().filter(|it| !matches!(it, DataType::Text { .. }))
            {
                let value =
                    self.value(&rows, &Expr::Cast { value: Box::new(Expr::Column(column)), to, safe: false })?;
                rows.values.insert(column, value);
            }
        }
        rows.order = vec![OrderKey::ascending(Value::Computed(line.into()))];
        self.close(rows, &Closing::default())
    }

    pub fn write_file(&mut self, step: StepId, target: &Target, rows: Option<Select>) -> Result<(), Refusal> {
        let (path, name) = (self.path(&target.dataset)?, &target.dataset.name);
        let options = match target.dataset.format.as_deref() {
            _ if self.engine != Engine::Duckdb => {
                return Err(format!("it would make a folder of parts, and not the file {name}"));
            }
            _ if target.mode != WriteMode::Replace => return Err(format!("it adds to the file {name}")),
            _ if name.contains('*') => return Err(format!("the name {name} changes from run to run")),
            Some(FileFormat::Delimited(layout)) => {
                let [delimiter, quote] = self.signs(layout)?;
                let ending = if layout.carriage_return { r", NEW_LINE '\r\n'" } else { "" };
                format!(
                    "FORMAT csv, DELIMITER {delimiter}, QUOTE {quote}, ESCAPE {quote}, HEADER {}{ending}",
                    layout.header
                )
            }
            Some(FileFormat::Parquet) => "FORMAT parquet".into(),
            _ => "FORMAT csv".into(),
        };
        let (_, query) = self.fields(step, target, rows.ok_or(NO_ROWS)?, true)?;
        self.push(format!("COPY (\n{query}\n) TO {path} ({options})"))
    }

    fn path(&self, dataset: &Dataset) -> Result<String, Refusal> {
        let name = &dataset.name;
        if !matches!(self.engine, Engine::Duckdb | Engine::Spark) {
            return Err(format!("{name} is a file, and a script there works on tables"));
        }
        if dataset.format.is_none() {
            return Err(format!("the layout of the file {name} is not known in full"));
        }
        check_name(dataset)?;
        self.engine.text(name)
    }

    fn signs(&self, layout: &Delimited) -> Result<[String; 2], Refusal> {
        let quote = layout.quote.map(String::from).unwrap_or_default();
        Ok([self.engine.text(&layout.delimiter.to_string())?, self.engine.text(&quote)?])
    }
}
