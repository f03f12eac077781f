//! Small flows for the tests.

use braid_formats::{FileSet, import, recognize_text};
use braid_schema::{Edge, Flow, Opaque, Operation, Step, StepId};

const TABLES: &str = "
    CREATE TABLE sale (id INT, shop_id INT, net INT, tax INT);
    CREATE TABLE refund (id INT, shop_id INT, net INT, tax INT);
    CREATE TABLE shop (id INT, city TEXT, opened INT, closed INT);";

/// A query with a join, a calculation and two conditions.
pub(super) const BASE: &str = "SELECT p.city, s.net + s.tax AS gross FROM sale s JOIN shop p ON s.shop_id = p.id WHERE s.net > 5 AND p.city <> 'x'";

/// The flow that fills the table `report` with a query's rows.
pub(super) fn report(query: &str) -> Flow {
    statement(&format!("CREATE TABLE report AS {query}"))
}

pub(super) fn statement(sql: &str) -> Flow {
    let file = |path, text| recognize_text(path, text, None, None).unwrap();
    let estate: FileSet = [file("tables.sql", TABLES)].into_iter().collect();
    import(&file("load.sql", sql), &estate).unwrap().flows.remove(0).flow
}

/// Steps that run one after the other, as `edges` say.
pub(super) fn job(operations: impl IntoIterator<Item = Operation>, edges: &[(u32, u32)]) -> Flow {
    let steps =
        operations.into_iter().zip(0..).map(|(operation, number)| Step::new(format!("step {number}"), operation));
    let edges = edges.iter().map(|&(from, to)| Edge::control(StepId(from), StepId(to)));
    Flow { steps: steps.collect(), edges: edges.collect(), ..Flow::default() }
}

pub(super) fn script(text: &str) -> Operation {
    Operation::Opaque(Opaque { settings: [("script".to_owned(), text.to_owned())].into(), ..Opaque::default() })
}
