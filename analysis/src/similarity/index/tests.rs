//! The index against comparing every flow, through random histories.

use braid_schema::{Edge, Opaque, Operation, Step, StepId};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Cancel;
use crate::similarity::{Algorithm, compare};

/// Few labels and settings, so that copies, near-copies and ties are common.
fn random_flow(rng: &mut ChaCha8Rng) -> Flow {
    let mut flow = Flow::default();
    for to in 0..rng.random_range(0..6) {
        let settings = (0..rng.random_range(0..3)).map(|key| (key.to_string(), rng.random_range(0..2).to_string()));
        let opaque = Opaque { settings: settings.collect(), ..Opaque::default() };
        let vendor_type = Some(rng.random_range(0..3).to_string());
        flow.add_step(Step { vendor_type, ..Step::new("step", Operation::Opaque(opaque)) });
        for input in 0..rng.random_range(0..=to.min(2)) {
            flow.edges.push(Edge::data(StepId(rng.random_range(0..to)), StepId(to), input));
        }
    }
    flow
}

type Estate = BTreeMap<Arc<str>, (Flow, ComparisonGraph)>;

fn scan(estate: &Estate, graph: &ComparisonGraph, query: Query<'_>) -> Vec<(Arc<str>, f64)> {
    let others = estate.iter().filter(|(name, _)| Some(&***name) != query.except);
    let mut hits: Vec<_> = others
        .map(|(name, (_, other))| (name.clone(), compare(graph, other, Algorithm::Auto, &Cancel::default()).similarity))
        .filter(|(_, similarity)| *similarity >= query.min_similarity)
        .collect();
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    hits.truncate(query.first);
    hits
}

fn scan_for_containers(estate: &Estate, graph: &ComparisonGraph, query: Query<'_>) -> Vec<(Arc<str>, f64)> {
    let share = |other| {
        let [own, theirs] = [graph, other].map(|graph| Shape::of(graph).weight());
        let distance = compare(graph, other, Algorithm::Auto, &Cancel::default()).distance;
        (own + theirs - distance) as f64 / (2 * own.max(1)) as f64
    };
    let others = estate.iter().filter(|(name, _)| Some(&***name) != query.except);
    let mut hits: Vec<_> = others.map(|(name, (_, other))| (name.clone(), share(other))).collect();
    hits.retain(|hit| hit.1 >= query.min_similarity);
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    hits.truncate(query.first);
    hits
}

#[test]
fn answers_equal_a_scan_after_any_history() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut index, mut estate) = (SimilarityIndex::default(), Estate::new());
    for round in 0..600 {
        let name: Arc<str> = rng.random_range(0..50).to_string().into();
        let flow = random_flow(&mut rng);
        let graph = ComparisonGraph::of(&flow);
        let mut query = Query {
            min_similarity: [0.0, 0.2, 0.5, 0.6, 1.0][rng.random_range(0..5)],
            first: [0, 1, 3, 100][rng.random_range(0..4)],
            except: None,
        };
        let mut entry = Entry::of(&flow);
        // The estate grows and shrinks in turn.
        if rng.random_bool(if round / 150 % 2 == 0 { 0.9 } else { 0.1 }) {
            index.insert(name.clone(), entry);
            estate.insert(name.clone(), (flow, graph.clone()));
            (entry, query.except) = (index.entry(&name).unwrap(), Some(&*name));
        } else {
            index.remove(&name);
            estate.remove(&name);
            assert!(index.entry(&name).is_none());
        }

        let found = index.similar(&entry, query, &Cancel::default());
        let hits: Vec<_> = found.hits.iter().map(|hit| (hit.name.clone(), hit.comparison.similarity)).collect();
        assert_eq!((hits, found.truncated), (scan(&estate, &graph, query), false), "round {round}: {query:?}");

        if round % 4 == 0 {
            let found = index.containing(&entry, query, &Cancel::default());
            let hits: Vec<_> = found.hits.iter().map(|hit| (hit.name.clone(), hit.share)).collect();
            assert_eq!((hits, found.truncated), (scan_for_containers(&estate, &graph, query), false), "round {round}");
        }
        assert_eq!(index.similar_by_scan(&entry, query, &Cancel::default()), found);
        assert!(index.survivors(&entry, query.min_similarity) >= found.hits.len());

        if round % 20 == 0 {
            let mut fresh = SimilarityIndex::default();
            estate.iter().rev().for_each(|(name, (flow, _))| fresh.insert(name.clone(), Entry::of(flow)));
            assert_eq!(fresh.similar(&entry, query, &Cancel::default()), found);
        }
    }
}

#[test]
fn a_cancelled_query_says_that_it_is_truncated() {
    let mut flow = Flow::default();
    flow.add_step(Step::new("step", Operation::Opaque(Opaque::default())));
    let mut index = SimilarityIndex::default();
    index.insert("stored".into(), Entry::of(&flow));
    let cancel = Cancel::default();
    cancel.cancel();
    let found = index.similar(&Entry::of(&flow), Query { min_similarity: 0.6, first: 10, except: None }, &cancel);
    assert_eq!(found, SimilarFlows { hits: Vec::new(), truncated: true });
}
