//! What is committed reads back, at every revision.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use braid_schema::{Flow, Format, Operation, SideEffect, Step, native};
use chrono::DateTime;
use rand::{Rng, SeedableRng};
use sea_orm::ConnectionTrait;

use super::*;

pub(crate) fn flow(name: &str, step: &str, revision: Revision) -> StoredFlow {
    let model = Flow { steps: vec![Step::new(step, Operation::Pass { effect: SideEffect::None })], ..Flow::default() };
    StoredFlow {
        name: name.into(),
        version: revision,
        created: revision,
        since: revision,
        path: name.into(),
        position: 0,
        source: Source { text: Digest::of(step), format: Format::Braid, dialect: None },
        tags: BTreeSet::from(["nightly".to_owned()]),
        diagnostics: Vec::new(),
        model_digest: Digest::of(&native::write_compact(&model)),
        model: Arc::new(model),
    }
}

fn write(revision: Revision, flows: impl IntoIterator<Item = (String, Option<StoredFlow>)>) -> Write {
    let mut write = Write { revision, summary: format!("write {revision}"), ..Write::default() };
    for (name, flow) in flows {
        write.texts.extend(flow.iter().map(|flow| (flow.model_digest, native::write_compact(&flow.model))));
        write.texts.extend(flow.iter().map(|flow| (flow.source.text, flow.model.steps[0].name.clone())));
        write.changes.push(FlowChange { flow: name.as_str().into(), kind: ChangeKind::Changed, version: revision });
        write.flows.insert(name.into(), flow.map(Arc::new));
    }
    write
}

fn second(second: i64) -> DateTime<chrono::Utc> {
    DateTime::from_timestamp(second, 0).unwrap()
}

#[tokio::test]
async fn every_revision_of_a_random_history_reads_back_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(&folder.path().join("what? 100%"));
    let store = Store::open(&location).await.unwrap();
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut states = vec![BTreeMap::new()];
    for revision in 1..=40 {
        let mut state = states.last().unwrap().clone();
        let name = format!("flow{}", rng.random_range(0..6));
        let step = format!("step{}", rng.random_range(0..3));
        let next = (!state.contains_key(&name) || rng.random_bool(0.6)).then(|| flow(&name, &step, revision));
        store.commit(&mut write(revision, [(name.clone(), next.clone())]), second(revision.into())).await.unwrap();
        state.remove(&name);
        state.extend(next.map(|flow| (name, flow)));
        states.push(state);
    }
    drop(store);
    let store = Store::open(&location).await.unwrap();
    for (state, revision) in states.iter().zip(0..) {
        let stored = store.flows(revision, HashMap::new()).await.unwrap();
        let stored: BTreeMap<_, _> = stored.iter().map(|flow| (flow.name.to_string(), (**flow).clone())).collect();
        assert_eq!(&stored, state);
        assert_eq!(store.flow("flow0", revision).await.unwrap().as_deref(), state.get("flow0"));
        assert_eq!(store.revision_at(Some(second(revision.into()))).await.unwrap(), revision);
    }
    let ever: BTreeSet<_> = states.iter().flat_map(BTreeMap::keys).cloned().collect();
    let removed: BTreeSet<_> = store.removed_flows().await.unwrap().iter().map(|it| it.name.to_string()).collect();
    assert_eq!(removed, &ever - &states[40].keys().cloned().collect());
    assert_eq!(store.verify().await.unwrap(), Vec::<String>::new());
}

#[tokio::test]
async fn a_write_of_more_rows_than_a_statement_takes_is_whole_and_a_failed_one_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::folder(folder.path())).await.unwrap();
    let many = (0..3000).map(|n| n.to_string()).map(|name| (name.clone(), Some(flow(&name, &name, 1))));
    store.commit(&mut write(1, many), second(9)).await.unwrap();
    let mut clashing = write(2, [("0".to_owned(), None), ("1".to_owned(), Some(flow("1", "again", 1)))]);
    store.commit(&mut clashing, second(10)).await.unwrap_err();
    assert_eq!(store.revision_at(None).await.unwrap(), 1);
    assert_eq!(store.flows(2, HashMap::new()).await.unwrap().len(), 3000);
    let event = store.commit(&mut write(2, [("0".to_owned(), None)]), second(5)).await.unwrap();
    assert_eq!(event.at, second(9), "the log's time never runs backwards");
}

#[tokio::test]
async fn a_second_process_is_told_the_servers_address() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    let store = Store::open(&location).await.unwrap();
    store.announce("http://127.0.0.1:7").unwrap();
    let refusal = Store::open(&location).await.err().unwrap().to_string();
    assert!(refusal.ends_with("reach it with --server http://127.0.0.1:7"), "{refusal}");
}

#[tokio::test]
async fn a_newer_format_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    let store = Store::open(&location).await.unwrap();
    store.db.execute_unprepared("INSERT INTO seaql_migrations VALUES ('m2099_future', 0)").await.unwrap();
    drop(store);
    assert!(matches!(Store::open(&location).await, Err(StoreError::NewerFormat(name)) if name == "m2099_future"));
}

#[tokio::test]
async fn verification_finds_a_text_that_was_tampered_with() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::folder(folder.path())).await.unwrap();
    store.commit(&mut write(1, [("a".to_owned(), Some(flow("a", "step", 1)))]), second(1)).await.unwrap();
    store.db.execute_unprepared("UPDATE text SET content = 'other'").await.unwrap();
    assert!(store.verify().await.unwrap()[0].ends_with("has changed since it was stored"));
}

#[tokio::test]
async fn settings_read_back_as_of_each_revision_and_kinds_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&Location::folder(folder.path())).await.unwrap();
    let writes = [("size", Some("1")), ("colour", Some("2")), ("size", Some("3")), ("size", None)];
    for ((kind, value), revision) in writes.into_iter().zip(1..) {
        let settings = Settings::from([(kind.to_owned(), [("key".to_owned(), value.map(str::to_owned))].into())]);
        store.commit(&mut Write { revision, settings, ..Write::default() }, second(1)).await.unwrap();
    }
    for (size, revision) in [None, Some("1"), Some("1"), Some("3"), None].into_iter().zip(0..) {
        assert_eq!(store.setting("size", "key", revision).await.unwrap().as_deref(), size);
    }
    assert_eq!(format!("{:?}", store.settings(None, 4).await.unwrap()), r#"{"colour": {"key": "2"}}"#);
    assert_eq!(format!("{:?}", store.settings(Some("size"), 3).await.unwrap()), r#"{"size": {"key": "3"}}"#);
}

#[test]
fn a_snapshot_reads_back_unless_it_was_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let snapshots = Snapshots::at(&Location::folder(folder.path()));
    snapshots.save("view", &vec![1, 2, 3]).unwrap();
    assert_eq!(snapshots.load("view"), Some(vec![1, 2, 3]));
    let path = folder.path().join("braid.db.views/view");
    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() = 4;
    std::fs::write(&path, bytes).unwrap();
    assert_eq!(snapshots.load::<Vec<i32>>("view"), None);
}
