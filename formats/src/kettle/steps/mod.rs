//! The meaning of each type of step in a transformation.

mod calculator;
mod call;
mod compute;
mod database_read;
mod database_write;
mod document;
mod file_format;
mod file_parse;
mod file_read;
mod file_write;
mod generate;
pub(super) mod group;
mod join;
mod reshape;
mod route;
mod select;
mod sequence;
pub(super) mod sql;
pub(super) mod sql_text;
mod text;
mod variables;

use braid_schema::SideEffect;

use super::element::Element;
use super::lowering::{Lowering, Outcome};

type Lower = fn(&mut Lowering<'_>, Element<'_>) -> Outcome;

pub(super) fn lower(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let kind = lowering.node().type_key();
    if let Some(lower) = with_one_input(&kind) {
        lowering.read_input();
        return lower(lowering, step);
    }
    let lower = with_own_inputs(&kind).ok_or(match kind.as_str() {
        "scriptvaluemod" | "scriptvalue" | "script" | "superscript" | "userdefinedjavaclass" => "it runs a script",
        _ => "Braid does not model this type of step",
    })?;
    lower(lowering, step)
}

/// The steps that work on the union of all their hops.
fn with_one_input(kind: &str) -> Option<Lower> {
    Some(match kind {
        "dummy" => |lowering, _| lowering.pass(SideEffect::None),
        "writetolog" => |lowering, _| lowering.pass(SideEffect::Log),
        "abort" => |lowering, _| lowering.pass(SideEffect::Abort),
        "delay" | "blockuntilstepsfinish" | "blockuntiltransformsfinish" => {
            |lowering, _| lowering.pass(SideEffect::Wait)
        }
        "mail" | "syslogmessage" => |lowering, _| lowering.pass(SideEffect::Notify),

        "selectvalues" => select::select_values,
        "setvaluefield" => select::copy_fields,
        "setvalueconstant" => select::set_constants,
        "constant" => generate::add_constants,
        "calculator" => calculator::lower,
        "janino" => compute::java_expressions,
        "formula" => compute::formulas,
        "valuemapper" => compute::map_values,
        "numberrange" => compute::number_ranges,
        "ifnull" => compute::if_null,
        "nullif" => compute::null_if,
        "coalesce" => compute::coalesce,
        "checksum" => compute::checksum,
        "fileexists"
        | "filelocked"
        | "tableexists"
        | "columnexists"
        | "webserviceavailable"
        | "creditcardvalidator" => compute::probe,
        "fake" => generate::fake,
        "concatfields" => text::concatenate,
        "replacestring" => text::replace,
        "stringcut" => text::cut,
        "stringoperations" => text::operations,
        "fieldsplitter" => text::split,
        "regexeval" => text::evaluate_regex,
        "addxml" => document::add_xml,
        "html2text" | "typeexitedi2xmlstep" | "typeexitedi2xmltransform" => document::convert,
        "jsonoutput" => document::json_output,

        "filterrows" => route::filter,
        "javafilter" => route::java_filter,
        "switchcase" => route::switch,

        "sortrows" | "sortedmerge" => sequence::sort,
        "unique" | "uniquerowsbyhashset" => sequence::unique,
        "sequence" => sequence::number_rows,
        "fieldschangesequence" => sequence::number_runs,
        "analyticquery" => sequence::lead_and_lag,
        "detectlastrow" => sequence::mark_last_row,
        "blockingstep" | "blockingtransform" => sequence::block,
        "samplerows" => sequence::sample,
        "reservoirsampling" => sequence::sample_at_random,

        "groupby" | "memorygroupby" => group::group_by,
        "denormaliser" => group::pivot,
        "flattener" | "flatterner" => group::flatten,
        "detectemptystream" => group::detect_empty,
        "normaliser" => reshape::unpivot,
        "splitfieldtorows3" | "splitfieldtorows" => reshape::split_to_rows,
        "clonerow" => reshape::clone_rows,
        "stepmetastructure" | "transformmetastructure" => reshape::describe_fields,

        "dblookup" => database_read::lookup,
        "dbjoin" => sql::database_join,
        "dbproc" => call::procedure,
        "dimensionlookup" => database_read::dimension,
        "combinationlookup" => database_write::combination,
        "tableoutput" | "verticabulkloader" => database_write::table_output,
        "pgbulkloader" | "mysqlbulkloader" | "orabulkloader" | "monetdbbulkloader" => database_write::bulk_load,
        "insertupdate" | "update" | "delete" => database_write::change,
        "synchronizeaftermerge" => database_write::synchronize,

        "textfileoutput"
        | "textfileoutputlegacy"
        | "exceloutput"
        | "typeexitexcelwriterstep"
        | "typeexitexcelwritertransform"
        | "xmloutput"
        | "cubeoutput"
        | "sqlfileoutput"
        | "propertyoutput"
        | "parquetfileoutput"
        | "beamoutput" => file_write::lower,
        "setvariable" => variables::set,
        "mappingoutput" | "rowstoresult" | "filestoresult" => call::output_port,
        "transexecutor" | "pipelineexecutor" | "jobexecutor" | "workflowexecutor" => call::executor,
        _ => return None,
    })
}

/// The steps that tell their hops apart, or need none.
fn with_own_inputs(kind: &str) -> Option<Lower> {
    Some(match kind {
        "rowgenerator" => generate::repeat_row,
        "datagrid" => generate::grid,
        "getvariable" => variables::get,
        "systeminfo" | "randomvalue" => generate::system_values,
        "tableinput" => sql::table_input,
        "execsql" => sql::execute,
        "textfileinput"
        | "textfileinput2"
        | "oldtextfileinput"
        | "csvinput"
        | "parallelgzipcsvinput"
        | "fixedinput"
        | "excelinput"
        | "propertyinput"
        | "loadfileinput"
        | "xbaseinput"
        | "cubeinput"
        | "beaminput"
        | "parquetfileinput"
        | "getxmldata"
        | "jsoninput"
        | "jsonnormalizeinput"
        | "yamlinput"
        | "xmlinputstream"
        | "getfilenames"
        | "getsubfolders"
        | "getfilesrowscount" => file_read::lower,
        "mappinginput" | "rowsfromresult" | "recordsfromstream" | "injector" | "filesfromresult" => call::input_port,
        "mapping" | "simplemapping" | "multimapping" => call::mapping,
        "append" | "prioritizestreams" | "streamschema" => join::append,
        "mergejoin" => join::merge_join,
        "multiwaymergejoin" => join::multiway_join,
        "joinrows" => join::product,
        "mergerows" => join::compare_rows,
        "streamlookup" => join::stream_lookup,
        "validator" => route::validate,
        _ => return None,
    })
}
