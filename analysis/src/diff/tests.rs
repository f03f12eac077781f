//! One query, and what each edit to it changes.

use braid_schema::Format;
use expect_test::{Expect, expect};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::*;
use crate::fixtures::imported;

const BASE: &str = "INSERT INTO spend (customer, spent)
    SELECT o.customer, SUM(o.total) FROM orders o JOIN customers c ON c.id = o.customer WHERE c.vip GROUP BY o.customer";

fn flow(sql: &str) -> Flow {
    imported(Format::Sql, sql)
}

fn check(after: &Flow, expected: Expect) {
    let [before, after] = &qualify_namesakes(&flow(BASE), after);
    let found = diff(before, after);
    let steps = found.steps.iter().map(|change| match *change {
        StepChange::Added(step) => format!("+ {}\n", after.describe(step)),
        StepChange::Removed(step) => format!("- {}\n", before.describe(step)),
        StepChange::Changed { before: old, after: new } => {
            format!("{} => {}\n", before.describe(old), after.describe(new))
        }
        StepChange::Renamed { after: new, .. } => format!("renamed to {}\n", after.step(new).name_in_file()),
    });
    let edges =
        format!("edges +{} -{}, parameters {:?}", found.added_edges.len(), found.removed_edges.len(), found.parameters);
    expected.assert_eq(&(steps.collect::<String>() + &edges));
}

#[test]
fn a_changed_step_keeps_its_edges() {
    check(
        &flow(&BASE.replace("c.vip", "NOT c.vip")),
        expect![[r#"
        keep rows where vip => keep rows where NOT vip
        edges +0 -0, parameters []"#]],
    );
    check(
        &flow(&BASE.replace("customers", "clients")),
        expect![[r#"
        read customers: id, vip => read clients: id, vip
        edges +0 -0, parameters []"#]],
    );
}

#[test]
fn a_column_of_the_same_name_from_another_table_is_a_change() {
    check(
        &flow(&BASE.replace("c.vip", "o.vip")),
        expect![[r#"
        read orders: customer, total => read orders: customer, total, orders.vip
        read customers: id, customers.vip => read customers: id
        keep rows where customers.vip => keep rows where orders.vip
        edges +0 -0, parameters []"#]],
    );
}

#[test]
fn a_step_that_comes_or_goes_takes_its_edges_along() {
    check(
        &flow(&BASE.replace("WHERE c.vip", "")),
        expect![[r#"
        read customers: id, vip => read customers: id
        - keep rows where vip
        edges +1 -2, parameters []"#]],
    );
    check(
        &flow(&format!("{BASE} HAVING SUM(o.total) > 9")),
        expect![[r#"
        + keep rows where SUM(o.total) > 9
        edges +2 -1, parameters []"#]],
    );
}

#[test]
fn a_new_name_or_parameter_is_no_change_of_meaning() {
    let mut after = flow(BASE);
    after.steps[0].origin = Some("Read it".into());
    after.parameters.insert("day".into(), None);
    check(
        &after,
        expect![[r#"
        renamed to Read it
        edges +0 -0, parameters ["day"]"#]],
    );
}

#[test]
fn the_order_in_the_file_makes_no_difference() {
    let (before, mut rng) = (flow(BASE), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    for _ in 0..20 {
        let mut places: Vec<_> = before.step_ids().collect();
        places.shuffle(&mut rng);
        let mut after = before.clone();
        before.steps.iter().zip(&places).for_each(|(step, place)| after.steps[place.index()] = step.clone());
        after
            .edges
            .iter_mut()
            .for_each(|edge| (edge.from, edge.to) = (places[edge.from.index()], places[edge.to.index()]));
        after.edges.shuffle(&mut rng);
        assert_eq!(diff(&before, &after), FlowDiff::default());
    }
}

#[test]
fn a_setting_that_no_operation_states_is_a_change() {
    check(
        &flow(&format!("SET ROWCOUNT 5; {BASE}\nGO")),
        expect![[r#"
        append spend: customer, spent = SUM(o.total) => append spend: customer, spent = SUM(o.total); jump before it = set rowcount 5
        edges +0 -0, parameters []"#]],
    );
}
