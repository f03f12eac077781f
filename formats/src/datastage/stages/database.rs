//! The database stages: what they read, and the SQL that they run before and after.

use std::sync::LazyLock;

use braid_schema::{Expr, Opaque, Operation, Step, StepId};
use regex::{Captures, Regex};

use super::connection::{database, table};
use super::database_write::write;
use super::passive::{self, is_server_stage, read_columns};
use crate::canvas::respell::standard_sql;
use crate::canvas::{Database, Outcome, Rows, Slot, Unsupported};
use crate::datastage::design::{Link, Role};
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Settings;

pub(super) const IN_FILE: &str = "its SQL is in a file";

const BEFORE: &[&str] = &["beforesql|before|staticbeforesql|staticstatement|open", "beforesqlnode|beforenode"];
const AFTER: &[&str] = &["aftersqlnode|afternode", "aftersql|after|close"];

pub(super) fn stage(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let inputs = stage.inputs.iter().map(|link| &lowering.link(*link).receiver);
    let links = inputs.chain(stage.outputs.iter().map(|link| &lowering.link(*link).sender));
    let settings = links.take(1).fold(stage.settings.clone(), |all, own| all.with(own));
    let before = scripts(lowering, &settings, BEFORE, Vec::new());
    let accesses = lowering.after(before.iter().copied(), |lowering| passive::access(lowering, write, read))?;
    scripts(lowering, &settings, AFTER, accesses);
    Ok(())
}

/// Runs the scripts of these settings in turn after some steps, and gives what the next has to wait for.
fn scripts(lowering: &mut Lowering<'_>, settings: &Settings, names: &[&str], mut earlier: Vec<StepId>) -> Vec<StepId> {
    let database = database(lowering, settings);
    for names in names.iter().filter(|names| settings.has(names) && !settings.is_off("beforeafter")) {
        let own = names.split('|').next().unwrap_or_default();
        let is_in_file = settings.flag(&format!("readfromfile{own}|{own}.readfromfile"));
        let sql = if is_in_file { Err(IN_FILE.into()) } else { statement(lowering, &database, settings.text(names)) };
        earlier = vec![lowering.after(earlier.iter().copied(), |lowering| match sql {
            Ok(sql) => lowering.script(&database, &sql, &[]),
            Err(Unsupported(why)) => {
                lowering.warn("OPAQUE_STEP", format!("what it runs before or after its work is not understood: {why}"));
                let settings = [("sql".to_owned(), lowering.fill(settings.text(names)))].into();
                lowering.builder.add(Step::new("", Operation::Opaque(Opaque { settings, ..Opaque::default() })), [])
            }
        })];
    }
    earlier
}

/// SQL with its parameters left open, unless one of them is all of it.
pub(super) fn statement(
    lowering: &mut Lowering<'_>,
    database: &Database,
    written: &str,
) -> Result<String, Unsupported> {
    let sql = lowering.fill(written.trim());
    let bare = sql.trim_end_matches(';');
    let sql = match sql.starts_with("${") && bare.find('}') == Some(bare.len() - 1) {
        true => lowering.fill_defaults(written)?,
        false if sql.starts_with("FILE=") => return Err(IN_FILE.into()),
        false => sql,
    };
    Ok(readable(database, sql))
}

/// A database without a dialect may be Db2 or Teradata.
fn readable(database: &Database, sql: String) -> String {
    if database.dialect.is_none() { standard_sql(&sql).into_owned() } else { sql }
}

/// The query that a stage was given, unless it makes its own.
fn given_query(settings: &Settings) -> Option<&str> {
    let makes_own =
        settings.flag("generatesql") || settings.text("readmode") == "general" || settings.text("selection") == "table";
    Some(settings.text("selectstatement|query|usersql|sqlprimary|sqlref|fullgeneratedsql"))
        .filter(|it| !it.is_empty() && !makes_own)
}

/// Whether a link's query runs for each row of the stage that it leads to. That stage then lowers it.
pub(super) fn is_sparse(link: &Link, settings: &Settings) -> bool {
    link.role == Role::Reference && given_query(settings).is_some_and(|sql| !placeholders(sql).1.is_empty())
}

fn read(lowering: &mut Lowering<'_>, link: &Link, settings: &Settings) -> Outcome {
    if is_sparse(link, settings) {
        return Ok(());
    }
    let database = database(lowering, settings);
    if matches!(settings.text("readmode"), "call" | "call_statement") {
        let named =
            Some(settings.text("procedurename")).filter(|it| !it.is_empty()).map(|name| format!("CALL {name}()"));
        let call = lowering.fill(&named.unwrap_or_else(|| settings.text("callstatement").to_owned()));
        lowering.rows = lowering.procedure_rows(&database, &call, &[])?;
        return Ok(());
    }
    if settings.text("readmode") == "1" {
        return Err("it reads from a block of PL/SQL".into());
    }
    if given_query(settings).is_some() {
        lowering.rows = query(lowering, &database, link, settings, &mut |_, name| {
            Err(format!("nothing gives {name} a value").into())
        })?;
        return Ok(());
    }
    let dataset = table(lowering, &database, settings).ok_or("it names no table and no query")?;
    let clause =
        |names: [&str; 3]| names.into_iter().find_map(|name| settings.texts(name).first().copied()).unwrap_or_default();
    let filter = Some(clause(["sql.whereclause", "whereclause", "where"]))
        .filter(|it| !it.is_empty())
        .unwrap_or(settings.text("filter|where"));
    let rest = clause(["sql.otherclause", "otherclause", "otherclauses"]);
    if filter.is_empty() && rest.is_empty() && !settings.has("selectlist") {
        read_columns(lowering, dataset, link, false);
        return Ok(());
    }
    let names: Vec<_> = link.columns.iter().map(|column| column.name.as_str()).collect();
    let list = [settings.text("selectlist"), &names.join(", "), "*"]
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or("*")
        .to_owned();
    let first_word = filter.split(|it: char| it.is_whitespace() || it == '(').next().unwrap_or_default();
    let keyword = if filter.is_empty() || first_word.eq_ignore_ascii_case("where") { "" } else { "WHERE" };
    let sql = lowering.fill(&format!("SELECT {list} FROM {} {keyword} {filter} {rest}", dataset.name));
    lowering.rows = lowering.query(&database, &readable(&database, sql), &[])?;
    Ok(())
}

/// The rows of a stage's own query, under the names of its link's columns. `bind` gives a placeholder its value.
pub(super) fn query(
    lowering: &mut Lowering<'_>,
    database: &Database,
    link: &Link,
    settings: &Settings,
    bind: &mut dyn FnMut(&mut Lowering<'_>, &str) -> Result<Expr, Unsupported>,
) -> Result<Rows, Unsupported> {
    if settings.flag("readfromfileselect") {
        return Err(IN_FILE.into());
    }
    let (sql, names) = placeholders(&statement(lowering, database, given_query(settings).unwrap_or_default())?);
    let parameters = names.iter().map(|name| bind(lowering, name)).collect::<Result<Vec<_>, _>>()?;
    let mut rows = lowering.script_rows(database, &sql, &parameters)?;
    // Connectors match columns by name where they can, and the server stages always by position.
    let by_name = !is_server_stage(lowering) && link.columns.iter().all(|column| rows.position(&column.name).is_some());
    if !by_name && rows.wildcards().is_empty() && rows.slots.len() == link.columns.len() {
        let is_named = |slot: &Slot| !is_server_stage(lowering) && link.column(&slot.name).is_some();
        let agrees = rows
            .slots
            .iter()
            .zip(&link.columns)
            .all(|(slot, own)| !is_named(slot) || slot.name.eq_ignore_ascii_case(&own.name));
        if agrees {
            rows.slots.iter_mut().zip(&link.columns).for_each(|(slot, own)| slot.name.clone_from(&own.name));
        }
    }
    Ok(rows)
}

/// SQL with a `?` for each placeholder, and what they stood for: a column's name, or a number counted from 1.
pub(super) fn placeholders(sql: &str) -> (String, Vec<String>) {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"'[^']*'|--.*|/\*(?s:.*?)\*/|\$\{[^}]*\}|(?i:\bORCHESTRATE)\.("[^"]+"|[\w$#]+)|"[^"]*"|[\w:\])]:\w+|:(\w+)|(\?)"#;
        Regex::new(pattern).expect("it is valid")
    });
    let mut names = Vec::new();
    let sql = PLACEHOLDER.replace_all(sql, |found: &Captures<'_>| {
        let named = found.get(1).or(found.get(2)).map(|name| name.as_str().trim_matches('"').to_owned());
        let Some(name) = named.or(found.get(3).map(|_| (names.len() + 1).to_string())) else {
            return found[0].to_owned();
        };
        names.push(name);
        "?".to_owned()
    });
    (sql.into_owned(), names)
}
