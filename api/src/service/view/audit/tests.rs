//! Views that were spoiled are found, and mended by a rebuild.

use std::sync::Arc;

use braid_store::Location;

use super::answers::Answers;
use super::questions::Audited;
use crate::service::view::View;
use crate::service::{Content, Service, Upload};

async fn shop(location: &Location) -> Arc<Service> {
    let load = |(name, tail): (&str, &str)| Upload {
        path: format!("{name}.sql"),
        content: Ok(Content::Text(format!("INSERT INTO t (id) SELECT id FROM orders WHERE total > 1 {tail}"))),
        format: None,
        dialect: None,
    };
    let service = Service::open(location).await.unwrap();
    service.ingest([("a", ""), ("b", ""), ("c", "ORDER BY id LIMIT 5")].map(load).into(), Vec::new()).await.unwrap();
    service
}

/// Does what a faulty update would: the index loses a flow that the view believes it holds.
async fn spoil<I: Audited>(service: &Service, view: &View<I>) {
    drop(service.current(view).await.unwrap());
    view.write().await.index.take("a.sql");
}

async fn stale_views(service: &Arc<Service>) -> Vec<String> {
    let problems = service.check().await.unwrap();
    problems.iter().map(|it| it.split(" differs").next().unwrap().replace("the view of ", "")).collect()
}

#[tokio::test]
async fn stale_views_in_memory_are_found_and_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let service = shop(&Location::folder(folder.path())).await;
    spoil(&service, &service.lineage).await;
    spoil(&service, &service.similarity).await;
    spoil(&service, &service.duplicates).await;
    spoil(&service, &service.patterns.by_operator).await;
    spoil(&service, &service.estate).await;
    assert_eq!(
        stale_views(&service).await,
        ["lineage", "similarity", "duplicates", "patterns by operator", "the estate's multi-flow"]
    );
    assert_eq!(service.rebuild().await.unwrap(), None);
    assert_eq!(stale_views(&service).await, [""; 0]);
}

#[tokio::test]
async fn a_stale_view_on_disk_is_found_and_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    let service = shop(&location).await;
    spoil(&service, &service.duplicates_without_names).await;
    service.close().await.unwrap();
    drop(service);

    let service = Service::open(&location).await.unwrap();
    assert_eq!(stale_views(&service).await, ["duplicates without names"]);
    service.rebuild().await.unwrap();
    assert_eq!(stale_views(&service).await, [""; 0]);
}

#[test]
fn only_what_a_budget_left_open_may_be_missing() {
    let (mut whole, mut cut) = (Answers::default(), Answers::default());
    for (subject, answer) in [("a", 1), ("b", 2), ("c", 3)] {
        whole.give("the size of", subject, answer);
    }
    whole.give("the name of", "a", ());
    cut.give_unless_cut(true, "the size of", "a", 0);
    cut.give_unless_cut(false, "the size of", "b", 0);
    cut.give("the size of", "d", 4);
    assert_eq!(whole.differences(&cut), ["the name of a", "the size of b", "the size of d"]);
    assert_eq!(cut.differences(&whole), whole.differences(&cut));
}
