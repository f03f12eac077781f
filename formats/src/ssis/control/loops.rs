//! What gives the variables of a loop their values in each round.

use braid_schema::{Column, Dataset, Expr, Operation};

use super::assign;
use crate::canvas::Outcome;
use crate::canvas::expression::template;
use crate::ssis::Lowering;
use crate::ssis::expression::volatile;
use crate::ssis::read::{Element, Task, is_true};
use crate::ssis::text::{self, Purpose};

/// A loop over the files of a folder.
pub(in crate::ssis) struct Files<'a>(Element<'a>);

/// The files whose names a container puts into this variable, if it does.
pub(in crate::ssis) fn files_of<'a>(container: &Task<'a>, variable: &str) -> Option<Files<'a>> {
    let files = Files::of(container.element.child("ForEachEnumerator")?)?;
    mappings(container).any(|(place, name)| place == "0" && name == variable).then_some(files)
}

/// The variables of a loop, each with the place of its value in an item.
pub(super) fn mappings<'a>(container: &Task<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    container.element.list("ForEachVariableMapping").map(|it| (it.get("ValueIndex"), it.get("VariableName").trim()))
}

impl<'a> Files<'a> {
    fn of(enumerator: Element<'a>) -> Option<Self> {
        (enumerator.data()?.tag() == "ForEachFileEnumeratorProperties").then_some(Self(enumerator))
    }

    fn stored(&self, name: &str) -> &'a str {
        self.0.data().into_iter().flat_map(Element::children).find_map(|it| it.attribute(name)).unwrap_or_default()
    }

    /// The folder with the pattern for the files' names. `text` works out an expression.
    fn full_pattern(&self, text: &mut dyn FnMut(&str) -> String) -> (String, String) {
        let mut setting = |property, name| {
            let code = self.0.expressions().find(|(own, _)| *own == property);
            code.map_or_else(|| self.stored(name).to_owned(), |(_, code)| text(code))
        };
        (setting("Directory", "Folder"), setting("FileSpec", "FileSpec"))
    }

    /// What the loop's variable holds: a path, a name, or a name without its extension.
    pub fn pattern(&self, text: &mut dyn FnMut(&str) -> String) -> String {
        let (folder, names) = self.full_pattern(text);
        match self.stored("FileNameRetrievalType") {
            "1" => names,
            "2" => names.rsplit_once('.').map_or(&*names, |(stem, _)| stem).to_owned(),
            _ => format!("{folder}/{names}"),
        }
    }
}

/// One of the expressions of a counting loop, which it need not have.
pub(super) fn assign_by(lowering: &mut Lowering<'_>, container: &Task<'_>, property: &str) -> Outcome {
    let code = container.element.get(property);
    if !code.trim().is_empty() && assign(lowering, code).is_err() {
        lowering.unknown(code, Vec::new());
    }
    Ok(())
}

pub(super) fn item<'a>(lowering: &mut Lowering<'a>, container: &Task<'a>) -> Outcome {
    let enumerator = container.element.child("ForEachEnumerator").ok_or("it has no enumerator")?;
    let mut mappings: Vec<_> = mappings(container).collect();
    mappings.sort_unstable();
    let data = enumerator.data().unwrap_or(enumerator);
    let holder = [data.get("VarName"), data.get("VariableName")].concat();
    let values: Vec<_> = if let Some(files) = Files::of(enumerator) {
        let (folder, names) = files.full_pattern(&mut |code| lowering.tool.text(code, Purpose::Name));
        let pattern = text::path(&format!("{folder}/{names}")).unwrap_or_default();
        let function = if is_true(files.stored("Recurse")) { "each_file_below" } else { "each_file" };
        let value = volatile(function, vec![template(&pattern, |name| Expr::Variable(name.to_owned()))]);
        vec![value; mappings.len()]
    } else if !holder.is_empty() {
        let name =
            |place| if data.tag() == "FEEADO" { record_column(place) } else { Dataset::VARIABLE_COLUMN.to_owned() };
        let mut names: Vec<_> = mappings.iter().map(|(place, _)| name(place)).collect();
        names.dedup();
        let fields = names.into_iter().map(|name| (name.clone(), Column::named(name))).collect();
        lowering.read(Dataset::variable(lowering.tool.qualified(&holder)), fields);
        mappings.iter().map(|(place, _)| lowering.value(&name(place))).collect()
    } else if data.tag() == "FEIEItems" {
        listed_items(lowering, data, &mappings)
    } else if mappings.is_empty() {
        Vec::new()
    } else {
        let kind = enumerator.get("CreationName").split(',').next().unwrap_or_default();
        let value = lowering.unknown(kind, Vec::new());
        vec![value; mappings.len()]
    };
    for ((_, variable), value) in mappings.into_iter().zip(values) {
        lowering.set_variable(&lowering.tool.qualified(variable), value);
    }
    Ok(())
}

/// The column of a variable that holds rows. Loops know these only by their places, from 0.
pub(in crate::ssis) fn record_column(place: impl std::fmt::Display) -> String {
    format!("column_{place}")
}

fn listed_items(lowering: &mut Lowering<'_>, items: Element<'_>, mappings: &[(&str, &str)]) -> Vec<Expr> {
    let row = |item: Element<'_>| {
        let cells: Vec<_> = item.children().map(|cell| cell.get("Value")).collect();
        let cell = |place: &str| cells.get(place.parse::<usize>().ok()?).copied().map(Expr::text);
        mappings.iter().map(|(place, _)| cell(place).unwrap_or(Expr::NULL)).collect()
    };
    let columns: Vec<_> = mappings.iter().map(|(place, _)| lowering.new_field(&record_column(place), None)).collect();
    lowering.then(Operation::Values {
        columns: columns.clone(),
        rows: items.children().map(row).collect(),
        repeat: None,
    });
    columns.into_iter().map(Expr::Column).collect()
}
