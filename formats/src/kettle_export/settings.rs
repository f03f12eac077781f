//! A step's settings one by one, and what may differ in each between the callers of one mapping.

use super::tool::Tool;
use crate::kettle::{Document, Element, Node, names_step};

/// What a step has that changes no row. How it shares out its rows is compared with its hops.
const NOT_COMPARED: &[&str] = &["name", "description", "distribute", "gui", "draw", "xloc", "yloc", "nr"];

/// The settings in which both tools replace variables, by the types of step. Nothing else can be a parameter.
const SUBSTITUTED: &[(&str, &str)] = &[
    ("connection", "server database port username"),
    ("tableinput", "sql limit"),
    ("dbjoin execsql sql", "sql"),
    ("tableoutput dimensionlookup combinationlookup", "schema table"),
    ("dblookup insertupdate update delete synchronizeaftermerge", "lookup/schema lookup/table"),
    ("dbproc", "procedure"),
    ("csvinput fixedinput", "filename"),
    ("textfileinput textfileinput2 excelinput getxmldata jsoninput propertyinput", "file/name file/filemask"),
    ("getfilenames", "file/name file/filemask"),
    ("textfileoutput exceloutput typeexitexcelwriterstep typeexitexcelwritertransform xmloutput", "file/name"),
    ("getvariable", "fields/field/variable"),
    ("setvariable", "fields/field/default_value"),
    ("setvalueconstant", "fields/field/value"),
    ("rowgenerator", "limit"),
    ("sequence", "start_at increment_by max_value schema seqname"),
    ("replacestring", "fields/field/replace_string fields/field/replace_by_string"),
    ("stringcut", "fields/field/cut_from fields/field/cut_to"),
    ("regexeval", "script"),
    ("writetolog write_to_log", "logmessage logsubject"),
    ("abort", "message row_threshold"),
    ("trans job pipeline workflow", "filename parameters/parameter/value"),
    ("sql", "sqlfilename"),
    ("file_exists delete_file create_file", "filename"),
    ("create_folder", "foldername"),
    ("table_exists eval_table_content", "schemaname tablename"),
    ("truncate_tables", "fields/field/schemaname fields/field/name"),
];

/// The types of step that replace variables in one setting only if a flag says so: the type, the setting, the flag.
const SWITCHED: &[(&str, &str, &str)] = &[
    ("tableinput", "sql", "variables_active"),
    ("dbjoin", "sql", "replace_vars"),
    ("execsql", "sql", "replace_variables"),
    ("sql", "sql", "useVariableSubstitution"),
    ("setvalueconstant", "fields/field/value", "usevar"),
    ("regexeval", "script", "usevar"),
];

/// The settings that name a field of the rows, which a call can rename on the way in and out. A path that starts with
/// a slash may stand at any depth.
const FIELDS: &[(&str, &str)] = &[
    ("selectvalues", "/name /rename"),
    ("filterrows", "/leftvalue /rightvalue"),
    ("sortrows unique uniquerowsbyhashset ifnull nullif setvalueconstant", "fields/field/name count_field"),
    ("constant rowgenerator datagrid getvariable systeminfo", "fields/field/name"),
    ("dblookup insertupdate update delete", "lookup/key/name lookup/key/name2 lookup/value/rename"),
    ("dbjoin", "parameter/field/name"),
    ("streamlookup", "lookup/key/name lookup/key/field lookup/value/name lookup/value/rename"),
    ("dimensionlookup", "fields/key/name fields/date/name fields/return/rename"),
    ("mergejoin", "keys_1/key keys_2/key"),
    ("groupby memorygroupby", "group/field/name fields/field/aggregate fields/field/subject"),
    ("calculator", "/field_name /field_a /field_b /field_c"),
    ("sequence", "valuename"),
    ("tableoutput", "fields/field/stream_name"),
    ("valuemapper", "field_to_use target_field"),
    ("switchcase", "fieldname"),
    ("setvariable", "fields/field/field_name"),
    ("setvaluefield", "fields/field/name fields/field/replaceby"),
    ("stringcut stringoperations replacestring", "/in_stream_name /out_stream_name"),
];

/// The settings that name a column of a table, or else something that is no field of the rows.
const NO_FIELDS: &[(&str, &str)] = &[
    ("tableoutput", "fields/field/column_name"),
    ("dblookup insertupdate update delete", "lookup/key/field lookup/value/name"),
    ("dimensionlookup", "/lookup fields/date/from fields/date/to fields/return/name fields/return/version"),
];

/// An element with a text and no children.
pub(super) struct Setting<'a> {
    /// With a number for each element after the first of its tag.
    pub path: String,
    /// The path in lower case, without numbers.
    pub kind: String,
    pub element: Element<'a>,
}

impl<'a> Setting<'a> {
    pub fn text(&self) -> &'a str {
        self.element.own_text()
    }

    pub fn takes_variables(&self, step_type: &str, tool: Tool) -> bool {
        is_listed(SUBSTITUTED, step_type, &self.kind) || tool.is_hop() && self.kind == "connection"
    }

    pub fn names_field(&self, step_type: &str) -> bool {
        is_listed(FIELDS, step_type, &self.kind)
    }

    /// Whether its text could be the name of a field of the rows, for all that is known of its type of step.
    pub fn may_name_field(&self, step_type: &str) -> bool {
        let is_type = self.kind == "type" || self.kind.ends_with("/type");
        step_type != "connection" && !is_type && !is_listed(NO_FIELDS, step_type, &self.kind)
    }

    /// The step of the same file that it names.
    pub fn named_step(&self, document: &Document<'_>) -> Option<usize> {
        let is_label = self.kind.ends_with("_tag") || self.kind.ends_with("description");
        // These name the steps of a mapping's own file.
        let is_inward = ["mappings/input/mapping/output_", "mappings/output/mapping/input_"];
        let is_inward = is_inward.iter().any(|start| self.kind.starts_with(start));
        document.find(self.text()).filter(|_| names_step(&self.kind) && !is_label && !is_inward)
    }
}

/// The setting of a type of step that takes variables only if a flag is set, and that flag.
pub(super) fn switch(step_type: &str) -> Option<(&'static str, &'static str)> {
    SWITCHED.iter().find(|(listed, _, _)| *listed == step_type).map(|(_, setting, flag)| (*setting, *flag))
}

/// The text that sets such a flag. Kettle's SQL entry takes only `T`, as did Hop's until it came to write `Y` and `N`.
pub(super) fn switched_on(step: Element<'_>, flag: &str, tool: Tool) -> &'static str {
    let takes_letter_t = tool.is_job() && (!tool.is_hop() || matches!(step.word(flag).as_str(), "t" | "f"));
    if takes_letter_t { "T" } else { "Y" }
}

/// Those of a step, and under `error/` those of its error handling.
pub(super) fn of_step<'a>(node: &Node<'a>) -> Vec<Setting<'a>> {
    let mut settings = of(node.element);
    let handling = node.errors.into_iter().flat_map(of);
    settings.extend(handling.map(|it| Setting {
        path: format!("error/{}", it.path),
        kind: format!("error/{}", it.kind),
        ..it
    }));
    settings
}

/// In the order of their paths.
pub(super) fn of(holder: Element<'_>) -> Vec<Setting<'_>> {
    let setting = |(path, element): (String, _)| {
        let tags: Vec<_> = path.split('/').map(|tag| tag.split_once('[').map_or(tag, |(tag, _)| tag)).collect();
        let kind = tags.join("/").to_lowercase();
        Setting { path, kind, element }
    };
    let leaves = holder.leaves(NOT_COMPARED).into_iter().filter(|(_, leaf)| !is_blank(leaf.own_text()));
    let mut settings: Vec<_> = leaves.map(setting).collect();
    settings.sort_by(|a, b| a.path.cmp(&b.path));
    settings
}

/// Spaces on one line are a value, such as a separator. With a line end they are the layout of an empty list.
fn is_blank(text: &str) -> bool {
    text.is_empty() || text.trim().is_empty() && (text.contains('\n') || text.len() > 1)
}

fn is_listed(table: &[(&str, &str)], step_type: &str, kind: &str) -> bool {
    let mut paths =
        table.iter().filter(|(types, _)| types.split(' ').any(|it| it == step_type)).flat_map(|it| it.1.split(' '));
    paths.any(|path| path == kind || path.starts_with('/') && kind.ends_with(path))
}
