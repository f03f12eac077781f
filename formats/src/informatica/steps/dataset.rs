//! The table or file of a source, a target or a lookup, as its session names it.

use braid_schema::Dataset;

use crate::canvas::{Database, Unsupported};
use crate::informatica::element::contains;
use crate::informatica::mapping::graph::Node;
use crate::informatica::session::{EXTENSION, LOADER, REMOTE_FILE};
use crate::informatica::tool::{Lowering, keep_setting};

/// The settings that name a file.
pub(super) struct FileSettings {
    folder: &'static str,
    name: &'static str,
    list: &'static str,
    command: &'static str,
}

pub(super) const SOURCE_FILE: FileSettings = FileSettings {
    folder: "Source file directory",
    name: "Source filename",
    list: "Source filetype",
    command: "Input Type",
};
pub(super) const TARGET_FILE: FileSettings =
    FileSettings { folder: "Output file directory", name: "Output filename", list: "#none", command: "Output Type" };
pub(super) const LOOKUP_FILE: FileSettings = FileSettings {
    folder: "Lookup source file directory",
    name: "Lookup source filename",
    list: "Lookup source filetype",
    command: "Input Type",
};

/// A session may write a table's definition to a file. An external loader's file only carries the rows to the table.
pub(super) fn is_file(node: &Node<'_>) -> bool {
    let (extension, kind) = (node.setting(EXTENSION), node.get("DATABASETYPE"));
    match extension {
        _ if node.says(LOADER, "YES") => false,
        "" => ["flat file", "xml", "vsam", "pwx_seq"].iter().any(|word| contains(kind, word)),
        _ => ["file", "xml", "vsam"].iter().any(|word| contains(extension, word)),
    }
}

pub(super) fn table(
    lowering: &Lowering<'_>,
    database: &Database,
    owner: &str,
    name: &str,
) -> Result<Dataset, Unsupported> {
    let [owner, name] = [owner.trim_end_matches('.'), name].map(|it| lowering.tool.variables.expand(it));
    Ok(database.table(&owner, &name).ok_or("it names no table")?)
}

/// The value of a setting that stands in for the name of the definition.
pub(super) fn name_or<'a>(node: &Node<'a>, setting: &str) -> &'a str {
    Some(node.setting(setting)).filter(|name| !name.is_empty()).unwrap_or(node.definition.name)
}

impl FileSettings {
    /// Without a session, and where a command stands in for it, a file goes by the name of its definition.
    pub fn file(&self, lowering: &mut Lowering<'_>, node: &Node<'_>, definition: &str) -> Dataset {
        if node.says(self.command, "Command") {
            lowering.warn("UNKNOWN_FILE", "a command stands in for its file");
            return Dataset::file(definition);
        }
        if node.says(self.list, "Indirect") {
            lowering.warn("UNKNOWN_FILE", "its file only lists the files that hold the rows");
        }
        if !node.setting(REMOTE_FILE).is_empty() {
            return Dataset::file(lowering.tool.variables.path("", node.setting(REMOTE_FILE)));
        }
        let names = [self.name, "File Name Override", "File Name"].map(|it| node.setting(it));
        match names.into_iter().find(|name| !name.is_empty()) {
            Some(name) => Dataset::file(lowering.tool.variables.path(node.setting(self.folder), name)),
            None => Dataset::file(definition),
        }
    }

    /// Gives the last step the file's layout, where it differs from plain lines with commas.
    pub fn describe(&self, lowering: &mut Lowering<'_>, node: &Node<'_>) {
        let is_fixed = node.says("DELIMITED", "NO");
        let usual = [
            ("DELIMITERS", ",", !is_fixed),
            ("QUOTE_CHARACTER", "NONE", !is_fixed),
            ("ESCAPE_CHARACTER", "", !is_fixed),
            ("SKIPROWS", "0", true),
            ("Header Options", "No Header", true),
            (self.list, "Direct", true),
            ("Command", "", node.says(self.command, "Command")),
        ];
        for (name, default, applies) in usual {
            if applies && !node.setting(name).is_empty() && !node.says(name, default) {
                keep_setting(lowering, name, lowering.tool.variables.expand(node.setting(name)));
            }
        }
        if is_fixed && node.get("DATABASETYPE") != "XML" {
            let widths: Vec<_> = node.ports.iter().map(|port| port.get("PRECISION")).collect();
            keep_setting(lowering, "widths", widths.join(", "));
        }
    }
}
