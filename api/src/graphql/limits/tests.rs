//! The meter is the judge of the forecast.

use async_graphql::{Request, Variables};
use braid_schema::Limit;
use braid_store::Location;
use futures_util::FutureExt;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::allowance::{Allowance, Amount};
use super::forecast::{Forecaster, Question};
use crate::graphql::Api;
use crate::graphql::document::operation;
use crate::service::{Caller, Content, Service, Upload, on_behalf_of};

/// A type, a field of it, and the type of that field if it is an object.
const FIELDS: &[(&str, &str, &str)] = &[
    ("Query", "flows", "FlowConnection"),
    ("Query", "flows(first: $few)", "FlowConnection"),
    ("Query", "flow(name: \"0.sql\")", "Flow"),
    ("Query", "flow(name: \"none\")", "Flow"),
    ("Query", "multiFlow(name: \"estate\")", "MultiFlow"),
    ("Query", "__type(name: \"Edge\")", "__Type"),
    ("FlowConnection", "nodes", "Flow"),
    ("FlowConnection", "totalCount", ""),
    ("MultiFlow", "requirements", "Flow"),
    ("MultiFlow", "steps", "Step"),
    ("Flow", "steps", "Step"),
    ("Flow", "versions", "Flow"),
    ("Flow", "similar", "SimilarFlows"),
    ("Flow", "advice", "Advice"),
    ("Flow", "missingCallees", ""),
    ("Flow", "json", ""),
    ("Flow", "__typename", ""),
    ("Advice", "pipeline", "Pipeline"),
    ("Pipeline", "stages", "PipelineStage"),
    ("PipelineStage", "steps", "Step"),
    ("PipelineStage", "operators", ""),
    ("SimilarFlows", "nodes", "Comparison"),
    ("Comparison", "other", "Flow"),
    ("Step", "id", ""),
    ("Step", "usedBy", ""),
    ("Step", "__typename", ""),
    ("__Type", "fields", "__Field"),
    ("__Field", "name", ""),
];

struct Shop {
    api: Api,
    forecaster: Forecaster,
    _folder: tempfile::TempDir,
}

impl Shop {
    /// Three flows of three steps.
    async fn open() -> Self {
        let load = |n: u8| {
            let text = format!("INSERT INTO t (id) SELECT id FROM orders WHERE total > {n}");
            Upload { path: format!("{n}.sql"), content: Ok(Content::Text(text)), format: None, dialect: None }
        };
        let folder = tempfile::tempdir().unwrap();
        let service = Service::open(&Location::folder(folder.path())).await.unwrap();
        service.ingest((0..3).map(load).collect(), Vec::new()).await.unwrap();
        Self { api: Api::new(service.clone()), forecaster: Forecaster::new(service), _folder: folder }
    }

    async fn forecast(&self, query: &str) -> Result<Amount, Limit> {
        let allowance = Allowance::default();
        self.count(query, &allowance).await.map(|()| allowance.spent())
    }

    async fn count(&self, query: &str, allowance: &Allowance) -> Result<(), Limit> {
        let mut request = Request::new(query);
        let (document, operation) = operation(&mut request).unwrap();
        let question =
            Question { document: document.clone(), operation: operation.clone(), variables: Variables::default() };
        on_behalf_of(Caller::OWNER, self.forecaster.count(&question, allowance)).await
    }

    async fn meter(&self, query: &str) -> Amount {
        let allowance = Allowance::default();
        let response = on_behalf_of(Caller::OWNER, self.api.0.execute(Request::new(query).data(allowance.clone())));
        assert_eq!(response.await.errors, [], "{query}");
        allowance.spent()
    }
}

fn selection(object: &str, depth: u32, random: &mut ChaCha8Rng) -> String {
    let fields: Vec<_> = FIELDS.iter().filter(|it| it.0 == object && (depth < 5 || it.2.is_empty())).collect();
    let mut text = "{ __typename ".to_owned();
    for _ in 0..random.random_range(1..=2) {
        let Some((_, field, inner)) = fields.choose(random) else { break };
        let inner = if inner.is_empty() { String::new() } else { selection(inner, depth + 1, random) };
        for _ in 0..*[1, 1, 1, 2, 4].choose(random).unwrap() {
            let directive = ["", "", "", "@skip(if: true)", "@include(if: true)", "@skip(if: $yes)"].choose(random);
            let field = format!("a{}: {field} {} {inner}", random.random::<u32>(), directive.unwrap());
            text += &if random.random_bool(0.2) { format!("... on {object} {{ {field} }} ") } else { field + " " };
        }
    }
    text + "}"
}

fn repeated(count: usize, field: &str) -> String {
    (0..count).map(|n| format!("a{n}: {field} ")).collect()
}

#[tokio::test]
async fn a_forecast_never_counts_more_than_the_answer_holds() {
    let (shop, mut random, mut items) = (Shop::open().await, ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..150 {
        let (uses, fields) = ("flows(first: $few) @skip(if: $yes) { totalCount }", selection("Query", 0, &mut random));
        let query =
            format!("query($few: Int = 2, $yes: Boolean = true) {{ {uses} ...f }} fragment f on Query {fields}");
        let (least, all) = (shop.forecast(&query).await.unwrap(), shop.meter(&query).await);
        assert!(least.items <= all.items && least.bytes <= all.bytes && least.work <= all.work, "{query}");
        items += least.items;
    }
    assert!(items > 1000, "{items}");
}

#[tokio::test]
async fn a_forecast_counts_every_item_of_lists_within_lists() {
    let shop = Shop::open().await;
    let query = format!("{{ {} }}", repeated(5, "flows { nodes { name a: steps { id } b: steps { kind } } }"));
    assert_eq!([shop.forecast(&query).await.unwrap().items, shop.meter(&query).await.items], [5 * 3 * (1 + 6); 2]);
}

#[tokio::test]
async fn a_forecast_finds_the_limit_that_repeats_would_pass() {
    let shop = Shop::open().await;
    let sources = "similar { nodes { other { source } } }";
    let query = format!("{{ flows {{ nodes {{ {} }} }} }}", sources.repeat(4000));
    assert_eq!(shop.forecast(&query).await.unwrap_err(), Limit::AnswerWork);
}

#[tokio::test]
async fn type_names_count_only_where_they_are_multiplied() {
    let shop = Shop::open().await;
    let query = format!("{{ {} revision }}", repeated(100, "__typename"));
    assert!(shop.forecast(&query).await.unwrap().bytes <= shop.meter(&query).await.bytes);
    let bytes = async |fields: &str| shop.meter(&format!("{{ flows {{ nodes {{ name {fields} }} }} }}")).await.bytes;
    assert_eq!(bytes("__typename @skip(if: true)").await, bytes("").await);
    assert_eq!(bytes("t: __typename").await, bytes("").await + 3 * 101);
}

#[tokio::test]
async fn a_forecast_counts_work_before_it_begins_it() {
    let (shop, allowance) = (Shop::open().await, Allowance::default());
    let query = format!("{{ flow(name: \"0.sql\") {{ {} }} }}", repeated(4, "similar { truncated }"));
    _ = shop.count(&query, &allowance).now_or_never();
    assert_eq!(allowance.spent().work, 4 * 20);
}
