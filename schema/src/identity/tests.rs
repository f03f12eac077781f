//! The names that rules give, and the rules that are refused.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn variable(prefix: &str, name: &str, value: &str) -> IdentityRule {
    IdentityRule::Variable { prefix: prefix.into(), name: name.into(), value: value.into() }
}

fn connection(prefix: &str, namespace: &str, same_as: &str) -> IdentityRule {
    IdentityRule::Connection { prefix: prefix.into(), namespace: namespace.into(), same_as: same_as.into() }
}

fn schema(namespace: &str, schema: &str) -> IdentityRule {
    IdentityRule::DefaultSchema { prefix: String::new(), namespace: namespace.into(), schema: schema.into() }
}

fn alias(dataset: &str, same_as: &str) -> IdentityRule {
    IdentityRule::Alias { dataset: Dataset::table("dw", dataset), same_as: Dataset::table("dw", same_as) }
}

#[test]
fn each_kind_of_rule_works_on_the_result_of_the_one_before() {
    let rules =
        [variable("", "DB", "Jndi"), connection("", "jndi", "dw"), schema("dw", "main.sales"), alias("o", "orders")];
    let identity = Identity::new(rules).unwrap();
    let resolve = |namespace, name| identity.resolve(&Dataset::table(namespace, name), "a.sql").to_string();
    assert_eq!(resolve("${DB}", "O"), "main.sales.orders (dw)");
    assert_eq!(resolve("dw", "hr.people"), "main.hr.people (dw)");
    assert_eq!(resolve("dw", "other.hr.people"), "other.hr.people (dw)");
    assert_eq!(resolve("dw", "${TABLE}"), "${TABLE} (dw)");
    assert_eq!(resolve("elsewhere", "o"), "o (elsewhere)");
}

#[test]
fn the_longest_prefix_holds() {
    let identity =
        Identity::new([variable("", "S", "all"), variable("eu/", "S", "eu"), variable("eu/fr/", "S", "fr")]).unwrap();
    let names = ["us/a", "eu/de/a", "eu/fr/a"].map(|path| identity.resolve(&Dataset::table("dw", "${S}.t"), path).name);
    assert_eq!(names, ["all.t", "eu.t", "fr.t"]);
}

#[test]
fn circles_and_rival_aliases_are_refused() {
    let refusal = |rules: Vec<_>| Identity::new(rules).unwrap_err().to_string();
    assert_eq!(
        refusal(vec![connection("", "a", "b"), connection("x/", "B", "a")]),
        "the rules lead from b back to itself"
    );
    assert_eq!(refusal(vec![alias("a", "b"), alias("b", "A")]), "the rules lead from A (dw) back to itself");
    assert_eq!(
        refusal(vec![schema("dw", "s"), alias("a", "b"), alias("s.a", "c")]),
        "s.a (dw) would be an alias of both s.b (dw) and s.c (dw)"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_ends_of_an_alias_get_one_name_in_any_order(pairs in prop::collection::vec(("(s\\.)?[a-f]", "(s\\.)?[a-f]"), 0..5)) {
        let mut rules: Vec<_> = pairs.iter().map(|(a, b)| alias(a, b)).chain([schema("dw", "s")]).collect();
        let Ok(identity) = Identity::new(rules.clone()) else { return Ok(()) };
        for (a, b) in &pairs {
            let [a, b] = [a, b].map(|name| identity.resolve(&Dataset::table("dw", name), ""));
            prop_assert_eq!(&identity.resolve(&a, ""), &b);
            prop_assert_eq!(a, b);
        }
        rules.reverse();
        prop_assert!(Identity::new(rules).ok().is_none_or(|reversed| reversed == identity));
    }
}
