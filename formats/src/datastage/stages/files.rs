//! Sequential files, data sets, workbooks and the files in object stores.

use braid_schema::{Dataset, Operation, Target, WriteMode};

use super::passive::{self, read_columns, target_keys};
use crate::canvas::{Outcome, Unsupported};
use crate::datastage::design::Link;
use crate::datastage::expression::volatile;
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Settings;

pub(super) const LOCAL: &[&str] = &[
    "PxSequentialFile",
    "PxDataSet",
    "PxFileSet",
    "PxLookupFileSet",
    "PxCFF",
    "FileConnectorPX",
    "UnstructuredDataConnectorPX",
    "CSeqFileStage",
    "CHashedFileStage",
];

pub(super) const REMOTE: &[&str] = &[
    "AmazonS3PX",
    "AzureDatalakePX",
    "GoogleCloudStoragePX",
    "azureblobstorage",
    "azurefilestorage",
    "box",
    "cloudobjectstoragePX",
    "dropbox",
    "ftp",
    "generics3",
    "hdfs-apache",
    "http",
    "minio",
    "volumes",
];

/// What says how a file is laid out, with the value that it has unless it is changed.
const LAYOUT: &[(&str, &str, &str)] = &[
    ("delimiter", "delim|coldelim|delimiter|fielddelimiter", ","),
    ("quote", "quote|quotechar", "double"),
    ("null", "nullfield", ""),
    ("schema file", "schemafile", ""),
    ("first rows", "first", ""),
    ("range", "areaexpression|range", ""),
];

pub(super) fn stage(lowering: &mut Lowering<'_>) -> Outcome {
    passive::access(lowering, write, read).map(drop)
}

/// The files that some settings name.
pub(super) fn named(lowering: &Lowering<'_>, settings: &Settings) -> Vec<Dataset> {
    let is_pattern = settings.text("selection") == "pattern" || settings.text("writemethod") == "filepattern";
    let mut paths = settings.texts(if is_pattern { "filepattern" } else { "file" });
    let vendor_type = lowering.stage().vendor_type.as_str();
    if paths.is_empty() {
        let names = match vendor_type {
            "PxDataSet" => "dataset",
            "PxLookupFileSet" => "fileset|table",
            "http" => "url|filename",
            _ => "fileset|filename|outputfile|filepattern",
        };
        paths.extend(Some(settings.text(names)).filter(|path| !path.is_empty() && !path.starts_with('<')));
    }
    let is_remote = REMOTE.iter().any(|remote| remote.eq_ignore_ascii_case(vendor_type));
    let store = Some(settings.text("bucket|container|host|connectionname")).filter(|it| is_remote && !it.is_empty());
    let folder = Some(settings.text("directory")).filter(|it| vendor_type == "CHashedFileStage" && !it.is_empty());
    let sheet = settings.text("areaexpression").split_once('!').map(|(sheet, _)| sheet);
    let sheet = sheet.or(Some(settings.text("sheetname|writemodecreatesheetname"))).filter(|it| !it.is_empty());
    let dataset = |path: &str| {
        let path = lowering.fill(&folder.map_or_else(|| path.to_owned(), |folder| format!("{folder}/{path}")));
        let file = Dataset::file(sheet.map_or_else(|| path.clone(), |sheet| format!("{path}#{sheet}")));
        store.map_or_else(|| file.clone(), |store| Dataset { namespace: lowering.fill(store), ..file.clone() })
    };
    paths.into_iter().map(dataset).collect()
}

fn files(lowering: &Lowering<'_>, settings: &Settings) -> Result<Vec<Dataset>, Unsupported> {
    if !settings.all("filter").is_empty() || settings.flag("withfilter") {
        return Err("its data goes through a command".into());
    }
    Some(named(lowering, settings)).filter(|files| !files.is_empty()).ok_or("it names no file".into())
}

fn read(lowering: &mut Lowering<'_>, link: &Link, settings: &Settings) -> Outcome {
    // A text file has no more columns than its link, unless a schema file lists them.
    let describes_itself = !matches!(lowering.stage().vendor_type.as_str(), "PxSequentialFile" | "CSeqFileStage");
    let has_more = link.propagates && (describes_itself || settings.has("schemafile"));
    let facts = [("sourcenamefield", "file_name"), ("recordnumberfield", "record_number")];
    let facts: Vec<_> =
        facts.iter().map(|(name, fact)| (settings.text(name), fact)).filter(|it| !it.0.is_empty()).collect();
    let columns = link.columns.iter().filter(|column| facts.iter().all(|(name, _)| *name != column.name));
    let stored = Link { columns: columns.cloned().collect(), ..Link::default() };
    let mut parts = Vec::new();
    for file in files(lowering, settings)? {
        read_columns(lowering, file, &stored, has_more);
        keep_layout(lowering, settings);
        for (name, fact) in &facts {
            lowering.add(name, volatile(fact, Vec::new()), None);
        }
        parts.push(std::mem::take(&mut lowering.rows));
    }
    lowering.rows = lowering.merge(parts, false);
    Ok(())
}

fn write(lowering: &mut Lowering<'_>, link: &Link, settings: &Settings) -> Outcome {
    let appends = settings.text("appendoverwrite|writemode") == "append"
        || settings.text("datasetmode").starts_with(">>")
        || settings.flag("append");
    // A hashed file holds one row for each key.
    let is_keyed = lowering.stage().vendor_type == "CHashedFileStage" && !settings.flag("clearfile|deletefile");
    let mode = match (is_keyed, appends) {
        (true, _) => WriteMode::Upsert,
        (_, true) => WriteMode::Append,
        _ => WriteMode::Replace,
    };
    for dataset in files(lowering, settings)? {
        let names = link.columns.iter().filter(|column| is_keyed && column.is_key).map(|column| column.name.as_str());
        let (keys, fields) = (target_keys(lowering, names), lowering.all_fields());
        lowering.then(Operation::Target(Target { dataset, mode, fields, keys, returns: Vec::new() }));
        keep_layout(lowering, settings);
    }
    Ok(())
}

fn keep_layout(lowering: &mut Lowering<'_>, settings: &Settings) {
    // A `.dsx` file has them all in one text.
    let in_format =
        |name: &str| settings.text("schemaformat").split(", ").find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    for (name, names, default) in LAYOUT {
        let own = names.split('|').next().unwrap_or_default().replace("field", "_field");
        let value = in_format(&own).unwrap_or(settings.text(names)).trim_matches('\'');
        let is_default = value == *default || matches!(value, "\"" | "comma");
        lowering.keep_setting(name, if is_default { "" } else { value });
    }
    if settings.flag("firstlinecolumnnames|colheaders|firstlineheader") {
        lowering.keep_setting("header", "true");
    }
}
