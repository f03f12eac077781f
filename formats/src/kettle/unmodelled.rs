//! The settings that change what a step gives, and that the operations which it becomes do not state.
//!
//! Only a value other than the dialog's default is kept, so versions of the tools that save more settings, or fewer, agree.
//! What only concerns speed, logging or looks is not listed.

use std::collections::BTreeMap;

use braid_schema::{Operation, Step};

use super::document::Node;
use super::element::Element;

const TEXT_INPUTS: &str = "textfileinput textfileinput2 oldtextfileinput csvinput parallelgzipcsvinput fixedinput";
const OTHER_INPUTS: &str = "excelinput propertyinput loadfileinput xbaseinput getxmldata jsoninput jsonnormalizeinput \
    yamlinput xmlinputstream parquetfileinput getfilenames getsubfolders getfilesrowscount";
const TEXT_OUTPUTS: &str = "textfileoutput textfileoutputlegacy";
const OTHER_OUTPUTS: &str = "exceloutput typeexitexcelwriterstep typeexitexcelwritertransform xmloutput jsonoutput \
    sqlfileoutput propertyoutput parquetfileoutput";

/// Types of step, and their settings. `flag?path=default,default` counts if the flag is set and the value is no default.
/// An empty value is always a default, and so is `N` where no other is named.
type Table = &'static [(&'static [&'static str], &'static str)];

const SETTINGS: Table = &[
    (
        &[TEXT_INPUTS, OTHER_INPUTS],
        "file/exclude_filemask|files/file/exclude_filemask file/include_subfolders|files/file/include_subfolders",
    ),
    (&[TEXT_INPUTS, OTHER_INPUTS, TEXT_OUTPUTS, OTHER_OUTPUTS], "encoding|charset_name=utf-8,us-ascii"),
    (
        &[TEXT_INPUTS],
        "newline_possible date_format_lenient=y date_format_locale=en_us rownum?rownumByFile schemaDefinition \
         error_ignored?error_line_skipped line_width line_feed=y",
    ),
    (
        &["excelinput"],
        "header=y noempty=y stoponempty error_ignored sheets/sheet/startrow=0 sheets/sheet/startcol=0 strict_types",
    ),
    (&["getfilenames"], "filter/filterfiletype=all_files filefield?wildcard_Field filefield?exclude_wildcard_Field"),
    (&["getfilenames"], "filefield?dynamic_include_subfolders"),
    (&["getfilesrowscount"], "rowseparator_format=cr row_separator"),
    (&["getxmldata"], "namespaceaware ignorecomments usetoken fields/field/result_type=valueof"),
    (&["jsoninput", "jsonnormalizeinput"], "ignoreMissingPath|ignoreMissingField=y defaultPathLeafToNull=y"),
    (
        &["jsonnormalizeinput"],
        "arrayHandling=stringify beyondDepthBehavior=stringify fieldSeparator=. maxFlattenDepth=-1",
    ),
    (&["loadfileinput"], "fields/field/element_type=content"),
    (&["propertyinput"], "file_type=property section resolvevaluevariable"),
    (&["xmlinputstream"], "nrRowsToSkip=0 enableTrim=y enableNamespaces"),
    (&["beaminput beamoutput"], "file_description_name windowed"),
    (&[TEXT_OUTPUTS, OTHER_OUTPUTS], "file/SpecifyFormat?file/date_time_format file/splitevery=0 file/zipped"),
    (&[OTHER_OUTPUTS], "header=y footer name_space xml_main_element=rows xml_repeat_element=row startingCell=a1"),
    (&[OTHER_OUTPUTS], "template/enabled?template/filename file/nullisblank file/omit_null_values"),
    (&[OTHER_OUTPUTS], "fields/field/content_type=element fields/field/formula"),
    (&["jsonoutput"], "jsonBloc=data nrRowsInBloc=1 compatibility_mode"),
    (&["sqlfileoutput"], "schema table create truncate dateformat"),
    (&["addxml"], "encoding=utf-8 file/omitXMLheader file/omitNullValues"),
    (
        &[OTHER_OUTPUTS, "addxml"],
        "fields/field/format fields/field/decimal=. fields/field/group=, fields/field/currency fields/field/nullif",
    ),
    (&["tableoutput"], "ignore_errors truncate?only_when_have_rows partitioning_enabled?partitioning_field"),
    (&["tableoutput"], "partitioning_enabled?partitioning_daily"),
    (&["update"], "error_ignored"),
    (&["dimensionlookup"], "update?min_year=1900 update?max_year=2199"),
    (&["dimensionlookup combinationlookup"], "sequence"),
    (&["dblookup"], "lookup/value/trim_type=none"),
    (&["sequence"], "max_value=999999999 counter_name"),
    (&["groupby memorygroupby"], "give_back_row"),
    (&["sortrows"], "fields/field/case_sensitive fields/field/collator_enabled"),
    (&["unique uniquerowsbyhashset"], "reject_duplicate_row"),
    (&["denormaliser"], "fields/field/target_null_string"),
    (&["fieldsplitter"], "escape_string fields/field/idrem"),
    (&["splitfieldtorows splitfieldtorows3"], "rownum?resetrownumber=y"),
    (&["regexeval"], "canoneq"),
    (&["creditcardvalidator"], "onlydigits"),
    (
        &["selectvalues"],
        "fields/meta/date_format_lenient fields/meta/date_format_locale fields/meta/date_format_timezone \
         fields/meta/lenient_string_to_number fields/meta/encoding fields/meta/roundingType=half_even",
    ),
    (&["setvariable"], "fields/field/variable_type=root_job,root_workflow"),
    (&["set_variables"], "fields/field/variable_type=jvm"),
    (&["abort"], "row_threshold=0"),
    (&["delay"], "timeout|maximumTimeout scaletime=0,seconds"),
    (&["wait_for_file"], "filename maximum_timeout|maximumTimeout=0 success_on_timeout|successOnTimeout"),
    (&["mail"], "destination destinationCc destinationBCc subject comment"),
    (&["transexecutor pipelineexecutor jobexecutor workflowexecutor"], "group_size=1 group_field group_time"),
    (&["trans pipeline job workflow"], "arg_from_previous params_from_previous parameters/pass_all_parameters=y"),
    (&["trans pipeline job workflow"], "clear_rows clear_files wait_until_finished=y"),
    (&["repeat"], "variable_value keep_values"),
    (&["copy_files move_files delete_files"], "include_subfolders"),
    (&["copy_files move_files"], "overwrite_files=y iffileexists=do_nothing"),
    (&["create_file delete_file"], "fail_if_file_exists=y fail_if_file_not_exists"),
];

/// Those that a dataset's format states, where it has one.
const LAYOUT: Table = &[
    (&[TEXT_INPUTS, TEXT_OUTPUTS], "separator enclosure=\" header=y footer compression|file/compression=none"),
    (
        &[TEXT_INPUTS],
        "escapechar noempty=y error_ignored header?nr_headerlines=1 footer?nr_footerlines line_wrapped?nr_wraps \
         layout_paged?nr_lines_per_page layout_paged?nr_lines_doc_header fields/field/group=,",
    ),
    (
        &[TEXT_OUTPUTS],
        "format=dos enclosure_forced enclosure_fix_disabled endedLine file/pad file/fast_dump fields/field/format \
         fields/field/decimal=. fields/field/group=, fields/field/currency fields/field/nullif fields/field/length=-1 \
         fields/field/precision=-1 fields/field/trim_type=none",
    ),
];

/// Gives them to the step that reads, writes or calls among those that a vendor step became, or else to the last.
pub(super) fn keep(node: &Node<'_>, steps: &mut [Step]) {
    let is_main =
        |it: &Step| matches!(it.operation, Operation::Source { .. } | Operation::Target(_) | Operation::Call(_));
    let place = steps.iter().position(is_main).unwrap_or(steps.len().saturating_sub(1));
    let Some(step) = steps.get_mut(place) else { return };
    let kind = node.type_key();
    step.settings.extend(settings(SETTINGS, &kind, node.element));
    if step.operation.datasets().all(|dataset| dataset.format.is_none()) {
        step.settings.extend(settings(LAYOUT, &kind, node.element));
        let fields = node.element.texts("fields/field/name");
        if fields.len() > 1 && (is_among(&kind, TEXT_INPUTS) || kind == "excelinput") {
            step.settings.insert("order of fields".to_owned(), fields.join(", ").to_lowercase());
        }
    }
}

fn is_among(kind: &str, kinds: &str) -> bool {
    kinds.split(' ').any(|it| it == kind)
}

fn settings(table: Table, kind: &str, step: Element<'_>) -> BTreeMap<String, String> {
    let rows = table.iter().filter(|(kinds, _)| kinds.iter().any(|kinds| is_among(kind, kinds)));
    rows.flat_map(|(_, settings)| settings.split(' ')).filter_map(|entry| setting(entry, step)).collect()
}

/// A list's values each come after the name of their field.
fn setting(entry: &str, step: Element<'_>) -> Option<(String, String)> {
    let entry = match entry.split_once('?') {
        Some((flag, rest)) => step.flag(flag).then_some(rest)?,
        None => entry,
    };
    let (paths, defaults) = entry.split_once('=').unwrap_or((entry, "n"));
    let value = |element: Element<'_>| {
        let value = spelled(element.own_text())?;
        let bare = value.trim_matches('\'');
        if defaults.split(',').chain([defaults]).any(|default| default.eq_ignore_ascii_case(bare)) {
            return None;
        }
        let holder = element.node().and_then(|node| node.parent()).map(Element::new);
        Some(match holder.filter(|holder| ["field", "meta", "value"].contains(&holder.tag())) {
            Some(field) => format!("{}: {value}", field.text("name|target_name|variable_name").to_lowercase()),
            None => value,
        })
    };
    let mut values: Vec<_> = step.all(paths).into_iter().filter_map(value).collect();
    values.sort_unstable();
    let name = paths.split('|').next()?.rsplit('/').next()?;
    let name = if paths.starts_with("fields/") { format!("field {name}") } else { name.to_owned() };
    (!values.is_empty()).then(|| (name, values.join(", ")))
}

/// A flag as `Y` or `N`, a whole number as it is, and a text in quotes. Spaces and tabs alone may be a separator.
fn spelled(text: &str) -> Option<String> {
    Some(match text.trim().to_lowercase().as_str() {
        "" if text.is_empty() || text.contains('\n') => return None,
        "y" | "yes" | "true" => "Y".to_owned(),
        "n" | "no" | "false" => "N".to_owned(),
        number if number.parse::<i64>().is_ok() => number.to_owned(),
        _ => format!("'{}'", text.replace('\'', "''")),
    })
}
