//! Precision and recall of similar flows and clusters: `cargo bench -p braid-tests --bench duplicates -- [MIMIC_IV]`.
//!
//! The truth is the families that the generator planted and, given the folder `mimic-iv` of MIT-LCP/mimic-code, that each
//! concept's BigQuery and PostgreSQL files belong together.

use std::collections::{BTreeMap, BTreeSet};

use braid_tests::Server;
use braid_tests::bench::{arguments, list};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_braid-under-test");
const GENERATED_FLOWS: usize = 2000;
const THRESHOLDS: [f64; 4] = [0.6, 0.7, 0.8, 0.9];

/// Two names, in order.
type Pairs = BTreeSet<[String; 2]>;

fn main() {
    planted_families();
    if let Some(folder) = arguments().first() {
        mimic_concepts(folder, [Some("bigquery"), Some("postgres")]);
        mimic_concepts(folder, [None, None]);
    }
}

fn planted_families() {
    let (server, estate) = (Server::start(BINARY, &[]), braid_seed::generate(GENERATED_FLOWS, 1));
    server.ingest_texts(estate.files.iter().map(|file| (&file.path, &file.text)));
    let families =
        estate.families.iter().map(|it| [std::slice::from_ref(&it.original), &it.copies, &it.near_copies].concat());
    println!("\n{GENERATED_FLOWS} generated flows with {} planted families", estate.families.len());
    report(&server, &families.collect::<Vec<_>>());
}

fn mimic_concepts(folder: &str, dialects: [Option<&str>; 2]) {
    let server = Server::start(BINARY, &[]);
    for (part, dialect) in [("buildmimic", dialects[1]), ("concepts", dialects[0]), ("concepts_postgres", dialects[1])]
    {
        let flags: Vec<_> = dialect.into_iter().flat_map(|dialect| ["--dialect", dialect]).collect();
        server.ingest_path(format!("{folder}/{part}"), &flags);
    }
    let mut concepts = BTreeMap::<_, Vec<_>>::new();
    for name in server.nodes("flows", "prefix: \"concepts\"", "name").iter().map(|flow| text(&flow["name"])) {
        concepts.entry(name.split_once('/').map(|it| it.1.to_owned())).or_default().push(name);
    }
    let twins: Vec<_> = concepts.into_values().filter(|names| names.len() == 2).collect();
    println!("\n{} MIMIC concepts, {} --dialect", twins.len(), if dialects[0].is_some() { "with" } else { "without" });
    report(&server, &twins);
}

fn report(server: &Server, families: &[Vec<String>]) {
    let family_of: BTreeMap<_, _> = families.iter().flat_map(|it| it.iter().map(move |name| (name, it))).collect();
    let query = "query($name: String!) { flow(name: $name) {
        similar(minSimilarity: 0, first: 1) { nodes { other { name } } } } }";
    let closest = |name| text(&server.ask_with(query, json!({ "name": name }))["similar"]["nodes"][0]["other"]["name"]);
    let strays: Vec<_> = family_of.iter().filter(|(name, family)| !family.contains(&closest(*name))).collect();
    println!("{} of {} find one of their own first", family_of.len() - strays.len(), family_of.len());
    strays.iter().take(10).for_each(|(name, _)| println!("  {name} finds {}", closest(*name)));

    let truth: Pairs = families.iter().flat_map(|family| pairs_within(family)).collect();
    println!("{} true pairs\nthreshold  pairs: precision, recall  clusters: precision, recall", truth.len());
    for threshold in THRESHOLDS {
        let argument = format!("minSimilarity: {threshold}, first: 1000");
        let pairs = server.nodes("similarPairs", &argument, "here { name } there { name }");
        let pairs = pairs.iter().map(|pair| ["here", "there"].map(|end| text(&pair[end]["name"]))).collect();
        let clusters = server.nodes("duplicateClusters", &argument, "members { nodes { flow { name } } }");
        let names = |it: &Value| list(&it["members"]["nodes"]).map(|it| text(&it["flow"]["name"])).collect::<Vec<_>>();
        let clustered = clusters.iter().flat_map(|cluster| pairs_within(&names(cluster))).collect();
        println!("{threshold:9}  {}  {}", quality(&pairs, &truth), quality(&clustered, &truth));
    }
}

fn quality(found: &Pairs, truth: &Pairs) -> String {
    let right = found.intersection(truth).count() as f64;
    format!("{:16.3}, {:6.3}", right / found.len() as f64, right / truth.len() as f64)
}

fn pairs_within(names: &[String]) -> Pairs {
    names.iter().flat_map(|a| names.iter().filter(move |b| a < *b).map(move |b| [a.clone(), b.clone()])).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
