//! The source-to-target mapping, as CSV.

use std::borrow::Cow;
use std::collections::BTreeSet;

use braid_analysis::lineage::{ColumnEdge, FlowLineage, MappedColumn};
use braid_schema::Flow;
use braid_store::Revision;
use rayon::prelude::*;

use super::{FlowFilter, Service, compute};
use crate::error::{Code, Result};

/// A sheet of Excel holds a few more.
const MAX_ROWS: usize = 1_000_000;
const MAX_BYTES: usize = 512 << 20;
/// How many flows are traced side by side.
pub(super) const BATCH: usize = 64;

const HEADER: Row<&str> = [
    "flow",
    "step",
    "line",
    "mode",
    "target_namespace",
    "target_dataset",
    "target_column",
    "source_namespace",
    "source_dataset",
    "source_column",
    "relation",
    "expression",
    "certain",
];

pub(super) type Row<T = String> = [T; 13];

impl Service {
    /// A row for each source of each written column. `indirect` adds the sources that only steer.
    pub async fn source_to_target(
        &self,
        filter: FlowFilter,
        indirect: bool,
        as_of: Option<Revision>,
    ) -> Result<String> {
        let mut flows = self.flows(&filter, as_of, "", usize::MAX).await?.items;
        flows.retain(|flow| !flow.model.subflow);
        let writing = compute(move |cancel| {
            let failure = |error: csv::Error| Code::Internal.because(error);
            let (mut sheet, mut count) = (csv::Writer::from_writer(Vec::new()), 0);
            sheet.write_record(HEADER).map_err(failure)?;
            for batch in flows.chunks(BATCH).take_while(|_| !cancel.is_cancelled()) {
                let lineages: Vec<Vec<Row>> =
                    batch.par_iter().map(|flow| rows(&flow.name, &flow.model, indirect)).collect();
                for row in lineages.iter().flatten() {
                    count += 1;
                    if count > MAX_ROWS || sheet.get_ref().len() > MAX_BYTES {
                        let limit = format!("{MAX_ROWS} rows and {} MiB", MAX_BYTES >> 20);
                        return Err(
                            Code::LimitExceeded.because(format!("a mapping holds at most {limit}: give a prefix"))
                        );
                    }
                    sheet.write_record(row.iter().map(|cell| as_text(cell).into_owned())).map_err(failure)?;
                }
            }
            let bytes = sheet.into_inner().map_err(|error| Code::Internal.because(error))?;
            String::from_utf8(bytes).map_err(|error| Code::Internal.because(error))
        });
        writing.await?
    }
}

/// Those of one flow, with the cells that [`HEADER`] names.
pub(super) fn rows(flow: &str, model: &Flow, indirect: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for column in FlowLineage::explained(model).mapping(indirect) {
        if !column.edges.iter().any(|edge| edge.direct) {
            rows.push(row(flow, &column, None));
        }
        rows.extend(column.edges.iter().map(|edge| row(flow, &column, Some(edge))));
        if rows.len() > MAX_ROWS {
            break;
        }
    }
    rows
}

/// Without an edge, the column takes no values from any known source.
fn row(flow: &str, column: &MappedColumn, edge: Option<&ColumnEdge>) -> Row {
    let MappedColumn { target, step, mode, certain, .. } = column;
    let word = |variant: &dyn std::fmt::Debug| format!("{variant:?}").to_lowercase();
    let of_edge = |cell: &dyn Fn(&ColumnEdge) -> String| edge.map(cell).unwrap_or_default();
    let conditions = |edge: &ColumnEdge| {
        Vec::from_iter(edge.derivations.iter().map(|it| &*it.expression).collect::<BTreeSet<_>>()).join(" | ")
    };
    [
        flow.to_owned(),
        step.name.to_string(),
        step.line.map(|line| line.to_string()).unwrap_or_default(),
        mode.map(|mode| word(&mode)).unwrap_or_default(),
        target.dataset.namespace.clone(),
        target.dataset.name.clone(),
        target.name.clone(),
        of_edge(&|edge| edge.source.dataset.namespace.clone()),
        of_edge(&|edge| edge.source.dataset.name.clone()),
        of_edge(&|edge| edge.source.name.clone()),
        of_edge(&|edge| {
            edge.transformations
                .iter()
                .map(|how| word(how).replace("groupby", "group_by"))
                .collect::<Vec<_>>()
                .join(" ")
        }),
        edge.filter(|edge| !edge.direct).map_or_else(|| column.expression.clone(), conditions),
        if edge.map_or(*certain, |edge| edge.certain) { "yes" } else { "no" }.to_owned(),
    ]
}

/// Keeps a spreadsheet from running a cell as a formula, or from taking its first quote for such a guard.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_guarded = cell.starts_with(['\t', '\r', '\'']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    if is_guarded { format!("'{cell}").into() } else { cell.into() }
}
