//! What a search finds, and how its index outlasts crashes.

use proptest::prelude::*;

use super::*;
use crate::tests::flow;

fn indexed(location: &Location, flows: &[StoredFlow]) -> SearchIndex {
    let mut index = SearchIndex::open(location).unwrap();
    let next = Checkpoint { revision: index.checkpoint().revision + 1, at: 0 };
    index.update(flows.iter().map(|flow| (&*flow.name, Some(flow))), next).unwrap();
    index
}

fn found(index: &SearchIndex, text: &str) -> String {
    let mut names: Vec<_> = index.search(text, 10).unwrap().into_iter().map(|hit| hit.flow).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn a_word_is_found_however_its_parts_are_joined() {
    let folder = tempfile::tempdir().unwrap();
    let steps = ["customerID", "CUSTOMER_ID", "customer id", "customer_order_id", "dim_XMLParser2", "顧客マスタ"];
    let flows: Vec<_> =
        ["a", "b", "c", "d", "e", "f"].iter().zip(steps).map(|(name, step)| flow(name, step, 1)).collect();
    let index = indexed(&Location::folder(folder.path()), &flows);
    for (text, expected) in [
        ("customer", "a b c d"),
        ("CustomerId", "a b c"),
        ("customer_id", "a b c"),
        ("customerid", "a b"),
        ("id customer", "a b c d"),
        ("customer parser", ""),
        ("parser", "e"),
        ("xmlparser2", "e"),
        ("顧客", "f"),
        ("order:(\"id* -", "d"),
        ("?!", ""),
    ] {
        assert_eq!(found(&index, text), expected, "{text}");
    }
    assert_eq!(index.search("customer", 0).unwrap(), []);
    assert!(matches!(index.search(&"a ".repeat(MAX_SEARCH_WORDS + 1), 1), Err(StoreError::TooManyWords)));
}

#[test]
fn a_changed_flow_loses_its_old_words_and_the_index_outlives_its_process() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    drop(indexed(&location, &[flow("a", "apple", 1), flow("b", "apple", 1)]));
    let index = indexed(&location, &[flow("a", "pear", 2)]);
    assert_eq!((found(&index, "apple"), found(&index, "pear"), index.flow_count()), ("b".into(), "a".into(), 2));
}

#[test]
fn ties_go_by_name_whatever_the_order_of_arrival() {
    let folder = tempfile::tempdir().unwrap();
    let index = indexed(&Location::folder(folder.path()), &["d", "c", "b", "a"].map(|name| flow(name, "apple", 1)));
    assert_eq!(index.search("apple", 1).unwrap()[0].flow, "a");
}

#[test]
fn a_damaged_index_starts_out_empty() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    drop(indexed(&location, &[flow("a", "apple", 1)]));
    fs::write(location.search_folder().join("meta.json"), "{").unwrap();
    assert_eq!(SearchIndex::open(&location).unwrap().checkpoint(), Checkpoint::default());
}

#[test]
fn an_update_that_a_crash_cut_short_can_be_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let location = Location::folder(folder.path());
    drop(indexed(&location, &[flow("a", "apple", 1), flow("b", "apple", 1)]));
    // An update writes this file last.
    let meta = location.search_folder().join("meta.json");
    let before = fs::read(&meta).unwrap();
    drop(indexed(&location, &[flow("a", "pear", 2)]));
    fs::write(&meta, before).unwrap();
    let index = indexed(&location, &[flow("a", "pear", 2)]);
    assert_eq!((found(&index, "apple"), found(&index, "pear")), ("b".into(), "a".into()));
}

#[test]
fn a_snippet_is_the_part_of_the_line_that_matched() {
    assert_eq!(snippet(&flow("a", "Read <b>open</b> orders", 1), "orders"), "Read <b>open</b> orders");
    let long = format!("{} needle one", "hay ".repeat(80));
    assert_eq!(snippet(&flow("a", &long, 1), "needle"), "… hay hay hay hay needle one");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_spelling_of_a_name_has_the_same_parts(parts in prop::collection::vec("[a-z]{3,6}", 1..5)) {
        let capitalized: Vec<_> = parts.iter().map(|part| part[..1].to_uppercase() + &part[1..]).collect();
        for spelling in [parts.join("_"), parts.join("__").to_uppercase(), capitalized.concat()] {
            prop_assert_eq!(words(&spelling).collect::<Vec<_>>(), [Word { parts: parts.clone() }]);
        }
    }
}
