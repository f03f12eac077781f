//! Components that list, copy and delete whole files, here or on a server. A remote file is named by its URL.

use braid_schema::WriteMode;

use crate::canvas::{Outcome, Unsupported};
use crate::talend::java::text::file;
use crate::talend::lowering::Lowering;
use crate::talend::node::{Node, is_blank};
use crate::talend::schema::Declared;

pub(super) fn inspect(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let path = match node.vendor_type {
        "tFileList" => listed(lowering, node)?,
        "tFTPFileList" => below(&server(lowering, node)?, &listed(lowering, node)?),
        "tFTPFileExist" | "tFTPFileProperties" => {
            below(&server(lowering, node)?, &joined(lowering, node, "REMOTEDIR", "FILENAME")?)
        }
        "tWaitForFile" => joined(lowering, node, "DIRECTORY", "FILEMASK")?,
        "tS3List" => return list_buckets(lowering, node),
        _ => lowering.known_name(node.first(&["FILE_NAME", "FILENAME"]), "file")?,
    };
    let facts = node.columns().iter().filter(|_| node.vendor_type.ends_with("Properties"));
    let step = lowering.read_schema(file(&path), facts.map(Declared::field).collect());
    lowering.keep_parameters(step, node, &[("LIST_MODE", "FILES")]);
    if node.flag("IFEXCLUDE") {
        lowering.keep_parameters(step, node, &[("EXCLUDEFILEMASK", "")]);
    }
    Ok(())
}

fn list_buckets(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let lines = node.table("BUCKETS");
    if lines.is_empty() || node.flag("LIST_ALL_BUCKETS") {
        return Err("it lists all buckets".into());
    }
    for line in lines {
        let bucket = lowering.known_name(line.get("BUCKET_NAME"), "bucket")?;
        let prefix = lowering.name(line.get("OBJECT_PREFIX")).unwrap_or_default();
        lowering.read_schema(file(&format!("s3://{bucket}/{prefix}*")), Vec::new());
    }
    Ok(())
}

pub(super) fn change(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.take_main();
    let path = match node.vendor_type {
        "tFTPDelete" => below(&server(lowering, node)?, &listed(lowering, node)?),
        "tCreateTemporaryFile" => format!("${{{}_FILEPATH}}", node.name),
        "tS3Delete" => object(lowering, node)?,
        _ if node.flag("FOLDER_FILE") => lowering.known_name(node.get("PATH"), "file")?,
        _ if node.flag("FOLDER") => below(&lowering.known_name(node.get("DIRECTORY"), "folder")?, "*"),
        _ => lowering.known_name(node.get("FILENAME"), "file")?,
    };
    let mode = if node.vendor_type.ends_with("Delete") { WriteMode::Delete } else { WriteMode::Append };
    lowering.write(file(&path), mode, Vec::new());
    Ok(())
}

pub(super) fn copy(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.take_main();
    let pairs = pairs(lowering, node)?;
    let passing = std::mem::take(&mut lowering.rows);
    for (from, to) in pairs {
        let copy = lowering.copy_file(file(&from), file(&to), WriteMode::Replace);
        if matches!(node.vendor_type, "tFileArchive" | "tFileUnarchive") {
            lowering.keep_setting(copy, "archive", if node.vendor_type == "tFileArchive" { "pack" } else { "unpack" });
        }
        if node.flag("REMOVE_FILE") {
            lowering.delete_after(copy, file(&from));
        }
    }
    lowering.rows = passing;
    Ok(())
}

/// The paths that it copies from and to.
fn pairs(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<Vec<(String, String)>, Unsupported> {
    let mut path = |name| lowering.known_name(node.get(name), "file");
    let pair = match node.vendor_type {
        "tFileCopy" if node.flag("ENABLE_COPY_DIRECTORY") => {
            (below(&path("SOURCE_DERECTORY")?, "*"), below(&path("DESTINATION")?, "*"))
        }
        "tFileCopy" => {
            let (from, folder) = (path("FILENAME")?, path("DESTINATION")?);
            let renamed = node.flag("RENAME").then(|| lowering.name(node.get("DESTINATION_RENAME")));
            let name = renamed.map(|name| name.unwrap_or("*".to_owned()));
            let to = below(&folder, name.as_deref().unwrap_or(base_name(&from)));
            (from, to)
        }
        "tFileArchive" if node.get("ARCHIVE_FORMAT") == "gzip" => (path("SOURCE_FILE")?, path("TARGET")?),
        "tFileArchive" => (below(&path("SOURCE")?, "*"), path("TARGET")?),
        "tFileUnarchive" => (path("ZIPFILE")?, below(&path("DIRECTORY")?, "*")),
        "tS3Get" => (object(lowering, node)?, lowering.known_name(node.get("FILE"), "file")?),
        "tS3Put" => (lowering.known_name(node.get("FILE"), "file")?, object(lowering, node)?),
        _ => return transfers(lowering, node),
    };
    Ok(vec![pair])
}

fn transfers(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<Vec<(String, String)>, Unsupported> {
    let local = lowering.known_name(node.get("LOCALDIR"), "folder")?;
    let remote = below(&server(lowering, node)?, &lowering.name(node.get("REMOTEDIR")).unwrap_or("*".to_owned()));
    let (from, to) = if node.vendor_type == "tFTPGet" { (remote, local) } else { (local, remote) };
    let mut pairs = Vec::new();
    for line in node.table("FILES") {
        let mut name = |code| lowering.name(code).unwrap_or("*".to_owned());
        let (mask, new) = (name(line.get("FILEMASK")), Some(line.get("NEWNAME")).filter(|it| !is_blank(it)).map(name));
        pairs.push((below(&from, &mask), below(&to, new.as_ref().unwrap_or(&mask))));
    }
    if pairs.is_empty() { Err("it names no file".into()) } else { Ok(pairs) }
}

fn listed(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<String, Unsupported> {
    let (folder, mask) = lowering.listing(node).ok_or("the Java that names its files is not understood")?;
    if folder == "*" { Err("Java computes the name of its folder".into()) } else { Ok(below(&folder, &mask)) }
}

fn joined(lowering: &mut Lowering<'_>, node: &Node<'_>, folder: &str, name: &str) -> Result<String, Unsupported> {
    let folder = lowering.known_name(node.get(folder), "folder")?;
    Ok(below(&folder, &lowering.name(node.get(name)).unwrap_or("*".to_owned())))
}

fn server(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<String, Unsupported> {
    let shared = lowering.tool.job.node(node.get("CONNECTION")).filter(|_| node.flag("USE_EXISTING_CONNECTION"));
    let owner = shared.unwrap_or(node);
    let scheme = if owner.flag("SFTP") { "sftp" } else { "ftp" };
    Ok(format!("{scheme}://{}", lowering.known_name(owner.get("HOST"), "server")?))
}

pub(super) fn object(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Result<String, Unsupported> {
    Ok(format!("s3://{}", joined(lowering, node, "BUCKET", "KEY")?))
}

fn below(folder: &str, name: &str) -> String {
    format!("{}/{}", folder.trim_end_matches(['/', '\\']), name.trim_start_matches(['/', '\\']))
}

/// A variable may hold folders too, so a name that begins with one is not known.
fn base_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    if name.len() == path.len() && name.starts_with("${") { "*" } else { name }
}
