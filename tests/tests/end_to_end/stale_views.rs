//! `check` finds a view that no longer fits the flows, and `rebuild` mends it.

use std::fs;
use std::path::Path;

use expect_test::expect;
use serde_json::Value;

use crate::command_line::{braid, check, workplace};
use crate::fixtures::load;

fn meta(index: &Path) -> Value {
    serde_json::from_slice(&fs::read(index.join("meta.json")).unwrap()).unwrap()
}

#[test]
fn a_search_index_that_missed_a_change_is_found_and_rebuilt() {
    let folder = workplace();
    let index_of = |data: &str| {
        braid(&folder, &format!("ingest shop --data {data}"));
        assert_eq!(braid(&folder, &format!("check --data {data}")), "revision 1 is sound\n");
        folder.path().join(data).join("braid.db.search")
    };
    let old = index_of("old");
    fs::write(folder.path().join("shop/loads/us.sql"), load("elsewhere", 2)).unwrap();
    let new = index_of("new");

    // The old index claims to have followed the new log, and holds as many flows.
    let mut forged = meta(&old);
    forged["payload"] = meta(&new)["payload"].take();
    fs::write(old.join("meta.json"), forged.to_string()).unwrap();
    fs::remove_dir_all(&new).unwrap();
    fs::rename(old, new).unwrap();
    check(
        &folder,
        &["check --data new", "rebuild --data new", "check --data new"],
        expect![[r#"
            $ braid check --data new
            the search index differs from a fresh one in 1 answer, such as the words of shop/loads/us.sql, which `braid rebuild` mends
            error: found 1 problem
            exit 1
            $ braid rebuild --data new
            rebuilt, and no flow changed
            $ braid check --data new
            revision 1 is sound
        "#]],
    );
}
