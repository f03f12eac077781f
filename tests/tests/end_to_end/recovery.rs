//! Backups, restores and a disk that takes no more.

use std::path::Path;
use std::process::Command;

use braid_tests::Server;
use serde_json::{Value, json};

use crate::command_line::{braid, workplace};
use crate::fixtures::load;
use crate::operation::eventually;
use crate::{BINARY, ingest, run, server};

fn everything(server: &Server) -> Value {
    let query = r#"{ history { nodes { revision at summary author } } search(text: "paid") { flow { name } }
        flows { nodes { name versions { version source } } } }"#;
    server.send(query, json!({}))
}

#[test]
fn a_backup_of_a_running_server_restores_whole_and_overwrites_nothing() {
    let (original, mut restored, folder) = (server(), server(), tempfile::tempdir().unwrap());
    (1..=3).for_each(|n| _ = ingest(&original, &[("a.sql", &load("a", n)), (&format!("b{n}.sql"), &load("b", n))]));
    let (saved, before) = (folder.path().to_str().unwrap(), everything(&original));
    assert!(run(&["backup", saved], &original.repository()).starts_with("backed up"));
    ingest(&original, &[("later.sql", &load("later", 1))]);
    assert!(run(&["backup", saved], &original.repository()).contains("exists already"));
    assert!(run(&["restore", saved], &original.repository()).contains("exists already"));

    let repository = restored.repository();
    restored.restart(|data| {
        std::fs::remove_dir_all(data).unwrap();
        assert!(run(&["restore", saved], &repository).starts_with("restored revision 3"));
    });
    assert_eq!(everything(&restored), before);
    assert_eq!(run(&["check", "--server", &restored.url], &[]), "revision 3 is sound\n");
    assert_eq!(ingest(&restored, &[("a.sql", &load("a", 9))])["revision"], 4);
}

#[test]
fn a_damaged_backup_is_not_restored() {
    let (mut server, to) = (crate::sqlite_server(), tempfile::tempdir().unwrap());
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let repository = server.repository();
    server.restart(|_| assert!(run(&["backup", to.path().to_str().unwrap()], &repository).starts_with("backed up")));
    let path = to.path().join("braid.db");
    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(11).position(|it| it == b"INSERT INTO").unwrap();
    bytes[at] = b'i';
    std::fs::write(&path, bytes).unwrap();
    let refusal =
        run(&["restore", to.path().to_str().unwrap(), "--data", &format!("{}/new", to.path().display())], &[]);
    assert!(refusal.contains("has changed since it was stored") && !to.path().join("new").exists(), "{refusal}");
}

#[test]
fn a_restore_leaves_the_backup_as_it_is_and_needs_no_right_to_write_it() {
    let (server, folder) = (server(), tempfile::tempdir().unwrap());
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let [saved, first, second] = ["saved", "first", "second"].map(|it| format!("{}/{it}", folder.path().display()));
    assert!(run(&["backup", &saved], &server.repository()).starts_with("backed up"));
    let file = folder.path().join("saved/braid.db");
    let before = std::fs::read(&file).unwrap();
    assert!(run(&["restore", &saved, "--data", &first], &[]).starts_with("restored revision 1"));
    assert!(std::fs::read(&file).unwrap() == before);

    assert_eq!(run(&["check", "--data", &saved], &[]), "revision 1 is sound\n");
    let mut permissions = file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(&file, permissions).unwrap();
    assert!(run(&["restore", &saved, "--data", &second], &[]).starts_with("restored revision 1"));
}

#[test]
fn nothing_is_restored_under_the_log_of_a_deleted_database() {
    let (mut server, folder) = (crate::sqlite_server(), tempfile::tempdir().unwrap());
    let (saved, repository) = (folder.path().to_str().unwrap(), server.repository());
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let before = everything(&server);
    assert!(run(&["backup", saved], &repository).starts_with("backed up"));
    ingest(&server, &[("later.sql", &load("later", 1))]);
    server.restart(|data| {
        std::fs::remove_file(data.join("braid.db")).unwrap();
        assert!(run(&["restore", saved], &repository).contains("braid.db-wal exists already"));
        std::fs::remove_file(data.join("braid.db-wal")).unwrap();
        assert!(run(&["restore", saved], &repository).starts_with("restored revision 1"));
    });
    assert_eq!(everything(&server), before);
}

#[test]
fn a_search_index_whose_files_were_cut_short_is_built_again() {
    let mut server = crate::sqlite_server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let before = everything(&server);
    for length in [0, 5, 20] {
        server.restart(|data| {
            let files = data.join("braid.db.search").read_dir().unwrap().map(|file| file.unwrap().path());
            for file in files.filter(|file| file.extension().is_some_and(|it| it == "idx")) {
                std::fs::File::options().write(true).open(file).unwrap().set_len(length).unwrap();
            }
        });
        assert_eq!(everything(&server), before);
    }
}

/// A file in the place of the index's folder stands in for a disk without room.
#[test]
fn a_server_that_cannot_write_its_index_answers_and_gets_ready_once_it_can() {
    let mut server = crate::sqlite_server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let (before, index) = (everything(&server), format!("{}/braid.db.search", server.data_folder()));
    server.restart(|_| {
        std::fs::remove_dir_all(&index).unwrap();
        std::fs::write(&index, "").unwrap();
    });
    assert_eq!(server.ask(r#"{ flow(name: "a.sql") { version } }"#)["version"], 1);
    assert!(server.send(r#"{ search(text: "paid") { flow { name } } }"#, json!({}))["errors"].is_array());
    assert_eq!(server.get("/ready", &[]).status(), 503);
    std::fs::remove_file(&index).unwrap();
    eventually(|| server.get("/ready", &[]).status() == 200);
    assert_eq!(everything(&server), before);
}

/// A cap on the size of files, in blocks, stands in for the disk, which a test cannot fill.
#[cfg(unix)]
pub fn capped(blocks: u32) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$@""#), "sh", BINARY]);
    shell
}

#[cfg(unix)]
#[test]
fn a_write_that_the_disk_refuses_fails_and_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let data = ["--data".to_owned(), folder.path().to_str().unwrap().to_owned()];
    let (mut process, url) = braid_tests::spawn(capped(2000).arg("serve").args(&data));
    let ingest = |name: &str, padding: usize| {
        let path = folder.path().join(name);
        std::fs::write(&path, format!("-- {}\n{}", "x".repeat(padding), load("a", 1))).unwrap();
        run(&["ingest", path.to_str().unwrap(), "--server", &url], &[])
    };
    let outputs = [ingest("before.sql", 0), ingest("long.sql", 3 << 20), ingest("after.sql", 0)];
    process.kill().unwrap();
    process.wait().unwrap();
    assert_eq!(outputs.each_ref().map(|output| output.contains("exit 1")), [false, true, false], "{outputs:?}");
    assert_eq!(run(&["check"], &data), "revision 2 is sound\n");
    let names = run(&["query", "{ flows { nodes { name } } }"], &data);
    assert!(names.contains("before.sql") && names.contains("after.sql") && !names.contains("long.sql"), "{names}");
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_after_the_commit_is_said_to_hold_the_write() {
    let folder = tempfile::tempdir().unwrap();
    let skipped: String = (0..3000).map(|number| format!(r#"{{ path: "{number:0900}.txt", text: "" }}"#)).collect();
    let sound = r#"{ path: "a.sql", text: "INSERT INTO a SELECT id FROM b" }"#;
    let request = format!("mutation {{ ingest(files: [{sound} {skipped}]) {{ revision }} }}");
    std::fs::write(folder.path().join("request"), request).unwrap();
    let refusal = crate::printed(capped(2000).args(["query", "--file", "request"]).current_dir(&folder));
    assert!(refusal.contains("error: the files that could be read are stored, but not the list"), "{refusal}");
    assert_eq!(braid(&folder, "check"), "revision 1 is sound\n");
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[cfg(unix)]
#[test]
fn a_backup_leaves_no_part_of_itself_or_of_one_that_was_cut_short() {
    let folder = workplace();
    let saved = folder.path().join("saved");
    braid(&folder, "ingest shop");
    let refusal = crate::printed(capped(80).args(["backup", "saved"]).current_dir(&folder));
    assert!(refusal.ends_with("exit 1\n"), "{refusal}");
    assert_eq!(file_names(&saved), [""; 0]);
    std::fs::write(saved.join("braid.db.part"), "left by a crash").unwrap();
    assert_eq!(braid(&folder, "backup saved"), "backed up to saved\n");
    assert_eq!(file_names(&saved), ["braid.db"]);
}

/// A folder in the place of the view's file makes the last step of saving fail.
#[test]
fn a_view_that_cannot_be_saved_leaves_no_part_and_fails_no_command() {
    let folder = workplace();
    let views = folder.path().join(".braid/braid.db.views");
    braid(&folder, "ingest shop");
    std::fs::create_dir_all(views.join("similarity")).unwrap();
    let printed = braid(&folder, "similar eu.sql");
    assert!(printed.contains("shop/loads/us.sql") && !printed.contains("exit"), "{printed}");
    assert_eq!(file_names(&views), ["similarity"]);
}
