//! Small estates, a draft, and what is suggested for it.

use std::fmt::Write;
use std::sync::Arc;

use braid_formats::{FileSet, import, recognize_text};
use braid_schema::{Flow, Operation};
use expect_test::{Expect, expect};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Cancel;

const ORDERS: &str = "CsvInput <filename>orders.csv</filename><fields><field><name>item</name></field>\
    <field><name>amount</name></field></fields>";
const SORT: &str = "SortRows <fields><field><name>item</name></field></fields>";
const WRITE: &str = "TableOutput <table>out</table>";

/// A transformation whose steps, each a type and its settings, form a chain. `hops` joins further ones by number.
fn drawn(steps: &[&str], hops: &[(usize, usize)]) -> String {
    let chain = (1..steps.len()).map(|to| (to - 1, to)).filter(|(_, to)| hops.iter().all(|hop| hop.1 != *to));
    let hops =
        chain.chain(hops.iter().copied()).map(|(from, to)| format!("<hop><from>s{from}</from><to>s{to}</to></hop>"));
    let steps = steps.iter().zip(0..).map(|(step, number)| {
        let (kind, settings) = step.split_once(' ').unwrap_or((step, ""));
        format!("<step><name>s{number}</name><type>{kind}</type><distribute>N</distribute>{settings}</step>")
    });
    format!("<transformation><order>{}</order>{}</transformation>", hops.collect::<String>(), steps.collect::<String>())
}

fn chain(steps: &[&str]) -> String {
    drawn(steps, &[])
}

fn lookup(table: &str, key: &str) -> String {
    format!(
        "DBLookup <lookup><table>{table}</table><key><name>{key}</name><field>id</field></key>\
         <value><name>price</name></value></lookup>"
    )
}

fn sort(field: &str) -> String {
    SORT.replace("item", field)
}

/// Looks up a price by `product` in `${TABLE}`, and sorts by it.
fn pricing() -> (&'static str, String) {
    ("price.ktr", chain(&["MappingInput", &lookup("${TABLE}", "product"), &sort("price"), "MappingOutput"]))
}

fn pricing_caller() -> (&'static str, String) {
    let call = "Mapping <filename>price.ktr</filename><mappings><input><mapping><connector><parent>item</parent>\
        <child>product</child></connector></mapping></input><parameters><variablemapping><variable>TABLE</variable>\
        <input>list</input></variablemapping></parameters></mappings>";
    ("caller.ktr", chain(&[ORDERS, call, WRITE]))
}

fn flows(files: &[(&str, String)]) -> Vec<(Arc<str>, Arc<Flow>)> {
    let files: Vec<_> = files.iter().map(|(path, text)| recognize_text(path, text, None, None).unwrap()).collect();
    let estate: FileSet = files.iter().cloned().collect();
    files
        .iter()
        .map(|file| (file.path.as_str().into(), import(file, &estate).unwrap().flows.remove(0).flow.into()))
        .collect()
}

fn index_of<'a>(flows: impl IntoIterator<Item = &'a (Arc<str>, Arc<Flow>)>) -> SuggestionIndex {
    let mut index = SuggestionIndex::default();
    flows.into_iter().for_each(|(name, flow)| index.insert(name.clone(), SuggestionEntry::new(flow)));
    index
}

fn suggest(index: &SuggestionIndex, draft: &Flow, min_support: usize) -> Suggestions {
    index.suggest(draft, SuggestionQuery { name: "draft", min_support, first: 5 }, &Cancel::default())
}

/// The last file is the draft.
#[track_caller]
fn check(files: &[(&str, String)], expected: Expect) {
    let mut flows = flows(files);
    let (_, draft) = flows.pop().unwrap();
    let (found, mut shown) = (suggest(&index_of(&flows), &draft, 2), String::new());
    for fit in &found.subflows {
        let doubt = if fit.certain { "" } else { " (uncertain)" };
        writeln!(shown, "{:?} {}{doubt}: {}", fit.fit, fit.subflow, fit.reason).unwrap();
        fit.arguments
            .iter()
            .for_each(|it| writeln!(shown, "  {} = {:?}, as {:?}", it.name, it.value, it.example).unwrap());
        fit.inputs
            .iter()
            .chain(&fit.renames)
            .for_each(|it| writeln!(shown, "  {} is {:?}", it.subflow, it.draft).unwrap());
    }
    for end in &found.open_ends {
        writeln!(shown, "after {}", draft.step(end.step).name).unwrap();
        for NextStep { label, context, support, context_support, example } in &end.next_steps {
            writeln!(shown, "  {label}: {support} of {context_support} after {context:?}, as in {}", example.0)
                .unwrap();
        }
    }
    expected.assert_eq(&shown);
}

#[test]
fn the_longest_context_comes_first() {
    let table = "TableInput <sql>select item, amount from t</sql>";
    check(
        &[
            ("a.ktr", chain(&[ORDERS, SORT, "Unique"])),
            ("b.ktr", chain(&[ORDERS, &sort("amount"), "Unique"])),
            ("c.ktr", chain(&[table, SORT, WRITE])),
            ("d.ktr", chain(&[table, &sort("amount"), WRITE])),
            ("e.ktr", chain(&[table, "Dummy", SORT, WRITE])),
            ("draft.ktr", chain(&["CsvInput", "SortRows"])),
        ],
        expect![[r#"
            after s1
              Unique: 2 of 2 after ["CsvInput", "SortRows"], as in a.ktr
              TableOutput: 3 of 5 after ["SortRows"], as in c.ktr
        "#]],
    );
}

#[test]
fn copies_vote_once() {
    let flow = || chain(&[ORDERS, SORT]);
    check(
        &[("a.ktr", flow()), ("b.ktr", flow().replace("s1", "other")), ("draft.ktr", chain(&[ORDERS]))],
        expect![[r#"
            after s0
        "#]],
    );
}

#[test]
fn a_query_is_open_at_its_result_and_learns_from_drawn_flows() {
    let draft = || ("draft.sql", "SELECT a, b FROM t ORDER BY a".to_owned());
    let top = |count: u32| format!("CREATE TABLE top AS SELECT a FROM u ORDER BY a LIMIT {count}");
    check(
        &[("a.sql", top(1)), ("b.sql", top(2)), draft()],
        expect![[r#"
        after sort
          LIMIT: 2 of 2 after ["SOURCE", "SORT"], as in a.sql
    "#]],
    );
    let unique = |field| chain(&[ORDERS, &sort(field), "Unique"]);
    check(
        &[("a.ktr", unique("item")), ("b.ktr", unique("amount")), draft()],
        expect![[r#"
        after sort
          Unique: 2 of 2 after [], as in a.ktr
    "#]],
    );
}

#[test]
fn steps_that_do_the_same_are_replaced_with_their_arguments() {
    let draft = chain(&[ORDERS, &lookup("prices", "item"), &sort("price"), WRITE]);
    check(
        &[pricing(), pricing_caller(), ("draft.ktr", draft)],
        expect![[r#"
        Replaces price.ktr: It does the same as "s1", "s2".
          TABLE = Some("prices"), as Some("list")
          product is Some("item")
    "#]],
    );
}

#[test]
fn a_beginning_is_completed() {
    check(
        &[pricing(), ("draft.ktr", chain(&[ORDERS, &lookup("prices", "item")]))],
        expect![[r#"
        Completes price.ktr: It begins as "s1", and goes on with "s2".
          TABLE = Some("prices"), as None
          product is Some("item")
        after s1
    "#]],
    );
}

#[test]
fn steps_that_differ_or_that_others_read_from_are_not_replaced() {
    let found = lookup("prices", "item");
    check(&[pricing(), ("draft.ktr", chain(&[ORDERS, &found, &sort("amount"), WRITE]))], expect![""]);
    check(
        &[pricing(), ("draft.ktr", chain(&[ORDERS, &found.replace("price<", "tax<"), &sort("tax"), WRITE]))],
        expect![""],
    );
    check(&[pricing(), ("draft.ktr", drawn(&[ORDERS, &found, &sort("price"), WRITE, WRITE], &[(1, 4)]))], expect![""]);
}

#[test]
fn a_step_with_another_setting_is_not_replaced() {
    let mut flows = flows(&[pricing(), ("draft.ktr", chain(&[ORDERS, &lookup("p", "item"), &sort("price"), WRITE]))]);
    let mut draft = Arc::unwrap_or_clone(flows.pop().unwrap().1);
    let replaced = |draft: &Flow| suggest(&index_of(&flows), draft, 2).subflows.len();
    assert_eq!(replaced(&draft), 1);
    draft.steps.iter_mut().find(|step| step.name == "s2").unwrap().settings.insert("collator".into(), "de".into());
    assert_eq!(replaced(&draft), 0);
}

#[test]
fn a_file_in_another_layout_is_not_replaced() {
    let replaces = |subflow: &[&str], draft: &[&str]| {
        let flows = flows(&[("part.ktr", chain(subflow)), ("draft.ktr", chain(draft))]);
        suggest(&index_of(&flows[..1]), &flows[1].1, 2).subflows.iter().any(|it| it.fit == Fit::Replaces)
    };
    let layout = |separator: char, names: &[&str]| {
        let fields = names.iter().map(|name| format!("<field><name>{name}</name><type>String</type></field>"));
        let fields = fields.collect::<Vec<_>>().concat();
        format!(
            "<separator>{separator}</separator><enclosure>\"</enclosure><header>Y</header><encoding>UTF-8</encoding>\
             <fields>{fields}</fields>"
        )
    };
    let read = |separator, names: &[&str]| format!("CsvInput <filename>a.csv</filename>{}", layout(separator, names));
    let reading =
        |draft: String| replaces(&[&read(',', &["item", "net"]), SORT, "MappingOutput"], &[&draft, SORT, WRITE]);
    assert!(reading(read(',', &["item", "net"])) && reading(read(',', &["item"])));
    assert!(!reading(read(';', &["item", "net"])) && !reading(read(',', &["net", "item"])));

    let write = |names: &[&str]| format!("TextFileOutput <file><name>a</name></file>{}", layout(',', names));
    let writing =
        |draft: String| replaces(&["MappingInput", SORT, &write(&["item", "amount"])], &[ORDERS, SORT, &draft]);
    assert!(writing(write(&["item", "amount"])) && !writing(write(&["amount", "item"])));
}

#[test]
fn routers_differ_in_which_cases_share_a_port_and_not_in_its_name() {
    let skeleton = |ports: [&str; 3]| {
        let cases = ports.map(|port| braid_schema::RouterCase { port: port.to_owned(), condition: None }).into();
        let mut flow = Flow::default();
        let router = Operation::Router { routing: braid_schema::Routing::RoundRobin, cases };
        let step = flow.add_step(braid_schema::Step::new("router", router));
        super::unify::skeleton(&flow, step)
    };
    assert_eq!(skeleton(["a", "b", "a"]), skeleton(["x", "y", "x"]));
    assert_ne!(skeleton(["a", "b", "a"]), skeleton(["a", "b", "b"]));
}

#[test]
fn a_query_that_is_written_to_a_file_has_no_open_end() {
    check(&[("draft.sql", "COPY (SELECT a FROM t WHERE a > 1) TO 'a.csv'".into())], expect![""]);
}

#[test]
fn a_cast_is_no_argument() {
    let number = braid_schema::Expr::Literal(braid_schema::Literal::Number("5.7".into()));
    let cast = braid_schema::Expr::Cast { value: number.clone().into(), to: braid_schema::DataType::Date, safe: false };
    assert_eq!([&number, &cast].map(super::unify::as_text), [Some("5.7".to_owned()), None]);
}

#[test]
fn an_open_end_feeds_a_subflow_under_the_names_that_its_callers_use() {
    check(
        &[pricing(), ("draft.ktr", chain(&[ORDERS]))],
        expect![[r#"
        after s0
    "#]],
    );
    check(
        &[pricing(), pricing_caller(), ("draft.ktr", chain(&[ORDERS]))],
        expect![[r#"
        Follows price.ktr: It takes "product", which the rows of "s0" have.
          TABLE = None, as Some("list")
          product is Some("item")
        after s0
    "#]],
    );
}

#[test]
fn a_column_behind_a_wildcard_is_uncertain() {
    let mapping = chain(&["MappingInput", &lookup("prices", "product"), &sort("day"), "MappingOutput"]);
    check(
        &[("price.ktr", mapping), ("draft.sql", "SELECT * FROM t WHERE product > 0".into())],
        expect![[r#"
        Follows price.ktr (uncertain): It takes "product", which the rows of "filter" have. It also takes "day", which may be among their unknown columns.
          product is Some("product")
          day is None
        after filter
    "#]],
    );
}

#[test]
fn any_history_gives_the_answers_of_a_fresh_index() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    let mut texts = vec![pricing(), pricing_caller()];
    let kinds = [SORT, "Dummy", "Unique"];
    texts.extend(
        (0..10)
            .map(|_| ("x.ktr", chain(&[ORDERS, kinds[random.random_range(0..3)], kinds[random.random_range(0..3)]]))),
    );
    let (models, drafts) = (flows(&texts), flows(&[("a.ktr", chain(&[ORDERS])), ("b.ktr", chain(&[ORDERS, SORT]))]));
    let (mut index, mut estate) = (SuggestionIndex::default(), std::collections::BTreeMap::new());
    for _ in 0..200 {
        let name: Arc<str> = ["price.ktr", "a", "b", "c", "d", "e"][random.random_range(0..6)].into();
        if random.random_bool(0.3) {
            index.remove(&name);
            estate.remove(&name);
        } else {
            let flow = &models[random.random_range(0..models.len())].1;
            index.insert(name.clone(), SuggestionEntry::new(flow));
            estate.insert(name.clone(), (name, flow.clone()));
        }
        let fresh = index_of(estate.values());
        drafts.iter().for_each(|(_, draft)| assert_eq!(suggest(&index, draft, 1), suggest(&fresh, draft, 1)));
    }
}
