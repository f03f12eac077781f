//! The index against a scan of random bags.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

type Bag = BTreeMap<u64, u32>;

/// Some features are in most bags, some in few, and some are common only among the first bags.
fn random_bag(rng: &mut ChaCha8Rng, number: u32) -> Bag {
    let most_weight = if number < 100 { 1 } else { [1, 2, 3, 300][rng.random_range(0..4)] };
    let feature = |_| {
        let features = [4, 40, 4000][rng.random_range(0..3)];
        let early = number < 100 && rng.random_bool(0.3);
        let feature = if early { 100 + rng.random_range(0..5) } else { rng.random_range(0..features) };
        (feature, rng.random_range(1..=most_weight))
    };
    (0..number % 7).map(feature).collect()
}

fn weight(bag: &Bag) -> u64 {
    bag.values().copied().map(u64::from).sum()
}

fn check(index: &OverlapIndex, bags: &[Bag], query: &Bag, least: f64, score: impl Fn(u64, u64) -> f64 + Copy) {
    let shared = |bag: &Bag| bag.iter().map(|(key, own)| u64::from(*own.min(query.get(key).unwrap_or(&0)))).sum();
    let mut expected = BTreeMap::<u64, Vec<u32>>::new();
    for (bag, id) in bags.iter().zip(0..) {
        let score = score(shared(bag), weight(bag));
        if score >= least {
            expected.entry(score.to_bits()).or_default().push(id);
        }
    }
    let mut search = index.search(query.clone().into_iter(), least, score);
    while let Some((score, mut ids)) = search.next(least) {
        ids.sort_unstable();
        assert_eq!(Some((score.to_bits(), ids)), expected.pop_last(), "{query:?}");
    }
    assert_eq!(expected, BTreeMap::new(), "{query:?}");
}

#[test]
fn scores_and_their_order_are_those_of_a_scan() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut index, mut bags) = (OverlapIndex::default(), Vec::new());
    for id in 0..6000 {
        let bag = random_bag(&mut rng, id);
        if id % 199 == 0 {
            let (own, least) = (weight(&bag), [0.0, 0.3, 0.6, 1.0][rng.random_range(0..4)]);
            check(&index, &bags, &bag, least, |shared, weight| (2 * shared) as f64 / (own + weight).max(1) as f64);
            check(&index, &bags, &bag, least, |shared, _| shared as f64 / own.max(1) as f64);
        }
        index.insert(id, bag.iter().map(|(feature, weight)| (*feature, *weight)));
        bags.push(bag);
    }
    assert!(index.blocks.len() > index.filling.len(), "some band fills more than one block");
}
