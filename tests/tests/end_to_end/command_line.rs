//! Commands on a folder of files, and what they print.

use std::fs;
use std::process::Command;

use expect_test::{Expect, expect};
use tempfile::TempDir;

use crate::BINARY;
use crate::fixtures::{ORDERS, chains, load, zip};

/// A working folder that holds the project `shop`.
pub fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("shop/ddl.sql", ORDERS.to_owned()),
        ("shop/loads/eu.sql", load("spend", 1)),
        ("shop/loads/us.sql", load("spend", 2)),
        ("shop/notes.txt", "Nothing to import.".to_owned()),
        ("shop/.git/old.sql", load("old", 1)),
    ];
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// What a command prints, and its exit code if it fails. Arguments are split at spaces.
pub fn braid(folder: &TempDir, command: &str) -> String {
    crate::printed(Command::new(BINARY).args(command.split(' ')).current_dir(folder))
}

#[track_caller]
pub fn check(folder: &TempDir, commands: &[&str], expected: Expect) {
    expected.assert_eq(
        &commands.iter().map(|command| format!("$ braid {command}\n{}", braid(folder, command))).collect::<String>(),
    );
}

#[test]
fn a_dbt_project_replaces_no_file_unasked() {
    let (folder, export) = (workplace(), "export eu.sql --format dbt --out out");
    braid(&folder, "ingest shop");
    check(
        &folder,
        &["export eu.sql --format dbt", export, export],
        expect![[r#"
        $ braid export eu.sql --format dbt
        error: a dbt project needs a folder: --out PATH
        exit 1
        $ braid export eu.sql --format dbt --out out
        wrote 5 files to out
        $ braid export eu.sql --format dbt --out out
        wrote 5 files to out
    "#]],
    );
    for path in ["out/profiles.yml", "out/models/mine.sql"] {
        fs::write(folder.path().join(path), "mine").unwrap();
    }
    let (forced, unknown) = (format!("{export} --force"), format!("{export} --parameter day=1"));
    check(
        &folder,
        &[export, &forced, &unknown, &format!("{export} --dialect sqlite")],
        expect![[r#"
        $ braid export eu.sql --format dbt --out out
        error: the export would change out/profiles.yml, so nothing was written; --force allows it
        exit 1
        $ braid export eu.sql --format dbt --out out --force
        wrote 5 files to out
        out/models/mine.sql is no part of this export, and dbt will read it too
        $ braid export eu.sql --format dbt --out out --parameter day=1
        error: the flow has no variable day
        exit 1
        $ braid export eu.sql --format dbt --out out --dialect sqlite
        error: dbt projects are written for DuckDB and PostgreSQL, but not for SQLite
        exit 1
    "#]],
    );
    assert_eq!(fs::read_to_string(folder.path().join("out/models/mine.sql")).unwrap(), "mine");
}

#[test]
fn a_folder_goes_in_and_findings_come_out() {
    let commands = [
        "similar eu.sql",
        "ingest shop",
        "similar eu.sql",
        "similar loads",
        "lineage spend --column spent --direct-only",
        "lineage orders --direction downstream --as-of 2001-01-01",
        "lineage order",
        "query {revision}",
        "check",
        "rebuild",
    ];
    check(
        &workplace(),
        &commands,
        expect![[r#"
            $ braid similar eu.sql
            error: there is no repository at .braid/braid.db: make one with `braid ingest`, or name one with --data
            exit 1
            $ braid ingest shop
            complete  shop/ddl.sql (0 flows)
            complete  shop/loads/eu.sql
            complete  shop/loads/us.sql
            skipped   shop/notes.txt
                       the file is text of no format that Braid reads
            2 flows in 4 files, 3 complete, 1 skipped; revision 1
            $ braid similar eu.sql
            Flows like shop/loads/eu.sql

            0.971  shop/loads/us.sql  (distance 4)
                   steps: 3 the same, 1 changed, 0 removed, 0 added
                   ~ FILTER "filter"
                       ~ condition 1 < total  ->  2 < total
            $ braid similar loads
            error: there is no flow "loads"; did you mean one of these?
              shop/loads/eu.sql
              shop/loads/us.sql
            exit 1
            $ braid lineage spend --column spent --direct-only
            1 dataset upstream
              orders
            2 flows upstream
              shop/loads/eu.sql
              shop/loads/us.sql
            1 column edge upstream
              spent of spend <- total of orders
                  sum(orders.total)  [shop/loads/eu.sql:1 "write spend"]
                  sum(orders.total)  [shop/loads/us.sql:1 "write spend"]
            $ braid lineage orders --direction downstream --as-of 2001-01-01
            error: no flow read or wrote "orders" at that time
            exit 1
            $ braid lineage order
            error: no flow reads or writes "order"; did you mean one of these?
              orders
            exit 1
            $ braid query {revision}
            {
              "data": {
                "revision": 1
              }
            }
            $ braid check
            revision 1 is sound
            $ braid rebuild
            rebuilt, and no flow changed
        "#]],
    );
}

#[test]
fn prune_removes_only_what_is_gone_under_its_own_prefix() {
    let folder = workplace();
    braid(&folder, "ingest shop --as shop2");
    fs::write(folder.path().join("shop/g.graph"), chains(&[("a", "x y")])).unwrap();
    braid(&folder, "ingest shop");
    fs::remove_file(folder.path().join("shop/loads/us.sql")).unwrap();
    fs::write(folder.path().join("shop/g.graph"), "").unwrap();
    check(
        &folder,
        &["ingest shop/ --prune --strict", "ingest shop/ddl.sql --prune"],
        expect![[r#"
            $ braid ingest shop/ --prune --strict
            unchanged shop/ddl.sql (0 flows)
            failed    shop/g.graph
                       the file is empty
                       what was stored for this path stays as it was
            unchanged shop/loads/eu.sql
            skipped   shop/notes.txt
                       the file is text of no format that Braid reads
            pruned    shop/loads/us.sql
            1 flow in 4 files, 2 unchanged, 1 skipped, 1 failed, 1 pruned; revision 3
            error: 1 file failed
            exit 1
            $ braid ingest shop/ddl.sql --prune
            error: --prune needs folders or zips, since a file does not tell what else is gone
            exit 1
        "#]],
    );
    let files: serde_json::Value = serde_json::from_str(&braid(&folder, "query {files{nodes{path}}}")).unwrap();
    crate::check(
        &files,
        expect![
            "[shop/ddl.sql, shop/g.graph, shop/loads/eu.sql, shop2/ddl.sql, shop2/loads/eu.sql, shop2/loads/us.sql]"
        ],
    );
}

#[test]
fn a_zip_stands_for_the_folder_of_its_name_and_a_damaged_one_prunes_nothing() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    let bytes = zip(&[("shop/ddl.sql", ORDERS), ("shop/loads/eu.sql", &load("spend", 1))]);
    fs::write(folder.path().join("shop.zip"), &bytes[..50]).unwrap();
    check(
        &folder,
        &["ingest shop.zip --prune"],
        expect![[r#"
        $ braid ingest shop.zip --prune
        failed    shop.zip
                   the zip is damaged or cut short: invalid Zip archive: Could not find EOCD
        0 flows in 1 file, 1 failed; revision 1
        error: no file could be imported
        exit 1
    "#]],
    );
    fs::write(folder.path().join("shop.zip"), bytes).unwrap();
    check(
        &folder,
        &["ingest shop.zip --prune"],
        expect![[r#"
        $ braid ingest shop.zip --prune
        unchanged shop/ddl.sql (0 flows)
        unchanged shop/loads/eu.sql
        pruned    shop/loads/us.sql
        1 flow in 2 files, 2 unchanged, 1 pruned; revision 2
    "#]],
    );
}

#[test]
fn an_old_zip_beside_its_folder_overwrites_nothing() {
    let folder = workplace();
    fs::write(folder.path().join("shop/loads.zip"), zip(&[("eu.sql", &load("old", 1))])).unwrap();
    assert!(braid(&folder, "ingest shop").contains("skipped   shop/loads.zip"));
    assert!(braid(&folder, "export eu.sql --format source").contains("spend"));
}

#[test]
fn a_running_server_is_reached_by_its_address_and_can_be_backed_up() {
    let (folder, server) = (workplace(), crate::sqlite_server());
    let (data, url) = (server.data_folder(), &server.url);
    assert!(braid(&folder, &format!("ingest shop --data {data}")).contains(&format!("--server {url}")));
    let report = braid(&folder, &format!("ingest shop --server {url} --json --tag eu --dialect POSTGRES"));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["revision"], 1);
    assert_eq!(braid(&folder, &format!("backup saved --data {data}")), "backed up to saved\n");
    for format in ["braid", "xlm", "bpmn", "svg", "sql", "source"] {
        let served = braid(&folder, &format!("export eu.sql --format {format} --server {url}"));
        assert!(served.contains("spend") && !served.contains("exit 1"), "{served}");
        assert_eq!(braid(&folder, &format!("export shop/loads/eu.sql --format {format} --data saved")), served);
    }
}

#[test]
fn mistakes_are_named_before_anything_is_stored() {
    let folder = workplace();
    let commands =
        ["ingest shop shop/ddl.sql --as x", "ingest shop --as ../x", "ingest shop --database mysql://db/braid"];
    check(
        &folder,
        &commands,
        expect![[r#"
            $ braid ingest shop shop/ddl.sql --as x
            error: shop and shop/ddl.sql would both give "x/ddl.sql": import them apart, with --as
            exit 1
            $ braid ingest shop --as ../x
            error: --as: the path must be relative, and without ".."
            exit 1
            $ braid ingest shop --database mysql://db/braid
            error: name a database as sqlite://PATH or as postgres://USER@HOST/NAME
            exit 1
        "#]],
    );
    assert!(braid(&folder, "ingest shop nowhere").starts_with("error: nowhere: "));
    assert!(!folder.path().join(".braid").exists());
    assert!(braid(&folder, "query {revision} --data typo").contains("starting a new repository at typo"));
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = workplace();
    fs::write(folder.path().join("a.sql"), "INSERT INTO \"x\u{1b}[2Jy\" SELECT id FROM orders").unwrap();
    braid(&folder, "ingest a.sql");
    assert!(braid(&folder, "lineage orders --direction down").contains("x\\u{1b}[2Jy"));
}

#[test]
fn multi_flows_are_made_and_shown() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    let commands = [
        "multi-flow integrate spend eu.sql",
        "multi-flow integrate spend us.sql --dry-run",
        "multi-flow integrate spend us.sql --pick sources --expect-version 0",
        "multi-flow integrate spend us.sql --pick sources --expect-version 1",
        "multi-flow show spend",
        "multi-flow remove spend us.sql --json",
        "multi-flow objective spend run-time",
        "multi-flow show spent",
        "multi-flow list",
    ];
    check(
        &folder,
        &commands,
        expect![[r#"
        $ braid multi-flow integrate spend eu.sql
        shop/loads/eu.sql is in spend, version 1: 0 steps reused, 4 added
        $ braid multi-flow integrate spend us.sql --dry-run
        Alternatives for shop/loads/us.sql in spend, cheapest first. Nothing was changed; * is what would be done.

        * automatic
            Share what the objective finds worth sharing
            7 steps in all; 2 steps reused, 3 added
            rewrites: split, partial match

          full-matches
            Share only the steps that give exactly its rows
            7 steps in all; 1 step reused, 3 added

          none
            No integration: it runs beside the others as it came
            8 steps in all; 0 steps reused, 4 added
        $ braid multi-flow integrate spend us.sql --pick sources --expect-version 0
        error: "spend" is at version 1, not 0
        exit 1
        $ braid multi-flow integrate spend us.sql --pick sources --expect-version 1
        shop/loads/us.sql is in spend, version 2: 1 step reused, 3 added
        $ braid multi-flow show spend
        spend, version 2, 2 requirements, for fewest steps: 7 steps
        Picked for shop/loads/us.sql: sources
           1  read orders: customer, total, status
              used by shop/loads/eu.sql, shop/loads/us.sql
           2  keep rows where 1 < total AND status = 'paid'
              after 1; used by shop/loads/eu.sql
           3  aggregate SUM(total) = sum(total) by customer
              after 2; used by shop/loads/eu.sql
           4  append spend: customer, spent = SUM(total)
              after 3; used by shop/loads/eu.sql
           5  keep rows where 2 < total AND status = 'paid'
              after 1; used by shop/loads/us.sql
           6  aggregate SUM(total) = sum(total) by customer
              after 5; used by shop/loads/us.sql
           7  append spend: customer, spent = SUM(total)
              after 6; used by shop/loads/us.sql
        $ braid multi-flow remove spend us.sql --json
        {
          "name": "spend",
          "requirementCount": 1,
          "version": 3
        }
        $ braid multi-flow objective spend run-time
        spend is at version 4, for run time
        $ braid multi-flow show spent
        error: there is no multi-flow "spent"; did you mean one of these?
          estate
          spend
        exit 1
        $ braid multi-flow list
        estate
        spend
    "#]],
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    check(
        &folder,
        &["similar laods/eu.sql", "export Loads/US.slq --format svg", "lineage odrers"],
        expect![[r#"
        $ braid similar laods/eu.sql
        error: there is no flow "laods/eu.sql"; did you mean one of these?
          shop/loads/eu.sql
        exit 1
        $ braid export Loads/US.slq --format svg
        error: there is no flow "Loads/US.slq"; did you mean one of these?
          shop/loads/us.sql
        exit 1
        $ braid lineage odrers
        error: no flow reads or writes "odrers"; did you mean one of these?
          orders
        exit 1
    "#]],
    );
}

#[test]
fn a_script_gets_json_and_tells_a_finding_from_a_failure() {
    let folder = workplace();
    braid(&folder, "ingest shop");
    let json = |command: &str| serde_json::from_str::<serde_json::Value>(&braid(&folder, command)).unwrap();
    let commands = ["check --json", "rebuild --json", "backup saved --json", "generate --flows 2 --out made --json"];
    crate::check(&commands.map(json).into(), expect!["[[] 1, 1 null, saved, 2 made]"]);
    crate::check(
        &json("source-to-target --prefix shop/loads/eu --json")[1],
        expect![
            "yes sum(orders.total) shop/loads/eu.sql 1 append aggregation total orders default write spend spent spend default"
        ],
    );
    for (command, end) in [
        ("duplicates --fail-on-any", "error: found 1 cluster\nexit 3\n"),
        ("drift --fail-on-any --json", "error: found 1 finding\nexit 3\n"),
        ("drift --fail-on-any --prefix shop/loads/eu", "0 findings\n"),
        ("drift --fail-on-any --data nowhere", "exit 1\n"),
        ("drfit", "exit 2\n"),
    ] {
        let printed = braid(&folder, command);
        assert!(printed.ends_with(end), "{command}: {printed}");
    }
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let folder = workplace();
    assert!(braid(&folder, "refactor undo --help").ends_with("Examples:\n  braid refactor undo convert_to_euros\n"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(braid(&folder, &format!("completions {shell}")).contains("min-similarity"), "{shell}");
    }
}

#[test]
fn a_number_that_json_cannot_carry_is_refused() {
    let folder = workplace();
    for command in ["statistics settings --window-seconds nan", "optimize settings --margin inf", "cost a --scale nan"]
    {
        let refusal = braid(&folder, command);
        assert!(refusal.contains("this is no finite number") && refusal.ends_with("exit 2\n"), "{refusal}");
    }
}
