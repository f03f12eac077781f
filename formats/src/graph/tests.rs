//! Small GRAPH files, and the flows that they give.

use std::fmt::Write;

use braid_schema::{Format, SourceFile};
use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Imported;

fn import(text: &str) -> Result<Imported, braid_schema::Diagnostic> {
    super::import(&SourceFile { path: "a.graph".into(), format: Format::Graph, dialect: None, text: text.into() })
}

fn check(text: &str, expected: Expect) {
    let mut found = String::new();
    let mut diagnostics = Vec::new();
    match import(text) {
        Ok(imported) => {
            for imported in imported.flows {
                let flow = imported.flow;
                flow.validate().unwrap();
                let labels: Vec<_> = flow.steps.iter().map(|step| step.label()).collect();
                write!(found, "{:?} {labels:?}", imported.part).unwrap();
                for edge in &flow.edges {
                    let arrow = if edge.back { "back to" } else { "to" };
                    write!(found, ", {} {arrow} {}", edge.from.0, edge.to.0).unwrap();
                    edge.output.iter().for_each(|label| write!(found, " as {label}").unwrap());
                }
                found.push('\n');
                diagnostics.extend(imported.diagnostics);
            }
            diagnostics.extend(imported.diagnostics.into_iter().filter(|it| it.code != "LABELS_ONLY"));
        }
        Err(error) => diagnostics.push(error),
    }
    diagnostics.iter().for_each(|it| writeln!(found, "{:?} at {:?}: {it}", it.severity, it.line).unwrap());
    expected.assert_eq(&found);
}

#[test]
fn vertices_come_in_any_order_and_labels_hold_spaces() {
    check(
        "# mined\n\nt # 0\ne 2 10 rows\nv 10 write file\n  v\t2  read \ne 2 10\nt # -1\n",
        expect![[r#"
        None ["read", "write file"], 0 to 1, 0 to 1 as rows
    "#]],
    );
}

#[test]
fn graphs_get_distinct_names() {
    check(
        "t # a\nv 0 x\nt # a\nv 0 y\nt # a~2\nt #\nv 0 z\n",
        expect![[r#"
        Some("a") ["x"]
        Some("a~3") ["y"]
        Some("a~2") []
        Some("3") ["z"]
        Note at Some(3): an earlier graph is also called "a", so this is "a~3"
    "#]],
    );
}

#[test]
fn cycles_and_loops_become_back_edges() {
    check(
        "t # 0\nv 0 a\nv 1 b\nv 2 c\ne 0 1 1\ne 1 2 1\ne 2 0 1\ne 1 1 1\n",
        expect![[r#"
        None ["a", "b", "c"], 0 to 1 as 1, 1 back to 1 as 1, 1 to 2 as 1, 2 back to 0 as 1
        Warning at Some(1): rows cannot flow in a circle, so edges that close one are back edges: 2 here
    "#]],
    );
}

#[test]
fn a_broken_graph_costs_only_itself() {
    check(
        "t # 0\nv 0 a\ne 0 1 1\nt # 1\nv 0 a\nt # 2\nv 0 a\nv 0 b\nt # 3\nv 0\n",
        expect![[r#"
        Some("1") ["a"]
        Warning at Some(3): graph "0" is left out: the edge names vertex 1, which is not declared
        Warning at Some(8): graph "2" is left out: vertex 0 is declared twice
        Warning at Some(10): graph "3" is left out: the line is none of `t # NAME`, `v ID LABEL` and `e FROM TO LABEL`
    "#]],
    );
}

#[test]
fn a_file_without_a_readable_graph_fails() {
    check(
        "v 0 a\n",
        expect![[r#"
        Error at Some(1): a graph must open with a line `t # NAME`
    "#]],
    );
    check(
        "t # 0\nx 0 a\n",
        expect![[r#"
        Error at Some(2): the line is none of `t # NAME`, `v ID LABEL` and `e FROM TO LABEL`
    "#]],
    );
    check(
        "# nothing\n",
        expect![[r#"
        Error at None: the file holds no graph
    "#]],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_digraph_is_a_valid_flow_with_all_its_edges(links in prop::collection::vec((0..8u32, 0..8u32), 0..14)) {
        let vertices: String = (0..8).map(|id| format!("v {id} step\n")).collect();
        let edges: String = links.iter().map(|(from, to)| format!("e {from} {to} 1\n")).collect();
        let flow = import(&format!("t # 0\n{vertices}{edges}")).unwrap().flows.remove(0).flow;
        flow.validate().unwrap();
        let graph = petgraph::graph::DiGraph::<(), ()>::from_edges(&links);
        for edge in flow.edges.iter().filter(|edge| edge.back) {
            prop_assert!(petgraph::algo::has_path_connecting(&graph, edge.to.0.into(), edge.from.0.into(), None));
        }
        let mut links = links;
        links.sort_unstable();
        prop_assert_eq!(flow.edges.iter().map(|edge| (edge.from.0, edge.to.0)).collect::<Vec<_>>(), links);
    }
}
