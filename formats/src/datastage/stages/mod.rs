//! What each stage of a parallel or server job means.

mod aggregate;
mod change;
mod connection;
mod container;
mod database;
mod database_write;
mod dimension;
mod files;
mod generate;
mod hierarchical;
mod join;
mod keys;
mod lookup;
mod modify;
mod opaque;
mod passive;
mod reshape;
mod route;
pub(super) mod sort;
mod transformer;
mod variables;
mod xml;

use braid_schema::{Expr, SideEffect};
pub(super) use opaque::{opaque, opaque_settings};

use super::design::{ENTRY, EXIT, LOCAL_CONTAINER, SHARED_CONTAINER};
use super::expression::{Scope, own};
use super::lowering::Lowering;
use crate::canvas::{Outcome, StepType};

/// The condition of one link can hold those of all before it.
const MAX_LINKS: usize = 256;

pub(super) type Lower = fn(&mut Lowering<'_>) -> Outcome;

pub(super) const STAGES: &[StepType<Lower>] = &[
    StepType::new(
        connection::CONNECTORS,
        "A table or its SQL, with the SQL that runs before and after",
        database::stage,
    ),
    StepType::new(
        connection::OLDER_STAGES,
        "The same, if the stage has a table or SQL under a known name",
        database::stage,
    ),
    StepType::new(files::LOCAL, "A file", files::stage),
    StepType::new(files::REMOTE, "A file, in the namespace of its bucket, host or connection", files::stage),
    StepType::new(
        &["CTransformerStage", "CBASICTransformerStage"],
        "Derivations, filters and routers. Windows for variables that carry state, and an expansion for a loop",
        transformer::transformer,
    ),
    StepType::new(&["PxLookup"], "A lookup for each reference link", lookup::lookup),
    StepType::new(&["PxJoin"], "A join for each input after the first", join::join),
    StepType::new(&["PxMerge"], "A join for each update link, and an anti-join for its rejects", join::merge),
    StepType::new(&["PxFunnel", "CCollector"], "A union by name", join::funnel),
    StepType::new(&["PxChangeCapture"], "An outer join, the change code, and a filter on it", change::capture),
    StepType::new(&["PxDifference"], "The same, with its own codes", change::difference),
    StepType::new(&["PxCompare"], "An outer join on the rows' places, and a derivation of the result", change::compare),
    StepType::new(&["PxChangeApply"], "An outer join, a filter for deletions, and the changed values", change::apply),
    StepType::new(&["PxSCD"], "A lookup, and a filter for the rows that update the dimension", dimension::dimension),
    StepType::new(&["PxFilter"], "A filter or a router", route::filter),
    StepType::new(&["PxSwitch"], "A router", route::switch),
    StepType::new(&["PxSample"], "A router on chance", route::sample),
    StepType::new(&["PxCopy"], "Its mappings", copy),
    StepType::new(&["PxModify"], "Its drops, renames and conversions", modify::modify),
    StepType::new(&["PxSort"], "A sort, which may keep distinct keys and mark their changes", sort::sort),
    StepType::new(&["PxRemDup"], "A distinct on its keys", sort::remove_duplicates),
    StepType::new(&["PxHead", "PxTail"], "A limit", sort::head_or_tail),
    StepType::new(&["PxAggregator"], "An aggregate", aggregate::aggregator),
    StepType::new(&["AGGREGATOR"], "An aggregate, from the derivations of its link", aggregate::server_aggregator),
    StepType::new(&["PxPivot"], "An expansion or an aggregate", reshape::pivot),
    StepType::new(&["PxXMLInput", "XMLInputPX", "XMLInput"], "An expansion by the XPaths of its columns", xml::input),
    StepType::new(
        &["PxXMLOutput", "XMLOutputPX", "XMLOutput"],
        "A file whose columns are the XPaths, or a document in a column",
        xml::output,
    ),
    StepType::new(
        &["XMLStagePX"],
        "An expansion or a file, if its assembly only parses one document or composes one file",
        hierarchical::stage,
    ),
    StepType::new(&["PxColumnImport"], "A derivation of each field of a text", reshape::column_import),
    StepType::new(&["PxColumnExport"], "A derivation of one text", reshape::column_export),
    StepType::new(&["PxChecksum"], "A derivation", generate::checksum),
    StepType::new(&["PxRowGenerator"], "Repeated values", generate::rows),
    StepType::new(&["PxColumnGenerator"], "A derivation", generate::columns),
    StepType::new(&["PxSurrogateKeyGenerator"], "A row number", generate::counted_key),
    StepType::new(
        &["PxSurrogateKeyGeneratorN"],
        "`nextval` of its key source, or a write to that",
        generate::stored_key,
    ),
    StepType::new(&["PxPeek"], "A log", peek),
    StepType::new(&[SHARED_CONTAINER], "A call with a body", container::shared),
    StepType::new(&[ENTRY], "A read from a port", container::entry),
    StepType::new(&[EXIT], "A write to a port", container::exit),
    StepType::new(&[LOCAL_CONTAINER, "CIPCStage"], "A step that hands its rows on", hand_on),
];

pub(super) fn lower(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    if stage.settings.has("unreadproperties") {
        return Err("its properties are not well-formed XML".into());
    }
    if stage.inputs.len() + stage.outputs.len() + stage.settings.all("where").len() > MAX_LINKS {
        return Err(format!("it has more than {MAX_LINKS} links and where clauses").into());
    }
    // Every database connector has these properties, whatever its type is called.
    let is_connector = stage.settings.has("generatesql") && stage.settings.has("selectstatement|writemode|tablename");
    let lower = StepType::find(STAGES, &stage.vendor_type).or(is_connector.then_some(database::stage as Lower));
    lower.ok_or("Braid has no meaning for its type")?(lowering)
}

fn copy(lowering: &mut Lowering<'_>) -> Outcome {
    let scope = lowering.begin();
    lowering.finish(&scope)
}

fn hand_on(lowering: &mut Lowering<'_>) -> Outcome {
    lowering.begin();
    lowering.finish(&Scope::by_name())
}

fn peek(lowering: &mut Lowering<'_>) -> Outcome {
    let mut scope = lowering.begin();
    scope.make("peek()", own("printed", lowering.rows.columns().into_iter().map(Expr::Column).collect()));
    lowering.pass(SideEffect::Log)?;
    lowering.finish(&scope)
}
