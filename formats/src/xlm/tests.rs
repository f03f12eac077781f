//! Designs as they are read, and flows that are written and read back.

use braid_schema::{
    Assignment, Branch, ColumnId, DataType, Dataset, Diagnostic, Expr, Field, Flow, FlowBuilder, Format, JoinKind,
    Literal, Matching, Measure, Operation, Operator, RouterCase, Routing, SetOperator, SortKey, SourceFile, Step,
    StepKind, Stream, Target, UnionColumn, WriteMode,
};
use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn import(text: &str) -> Result<(Flow, Vec<Diagnostic>), Diagnostic> {
    let file = SourceFile { path: "flow.xml".into(), format: Format::Xlm, dialect: None, text: text.into() };
    super::import(&file).map(|mut imported| imported.flows.remove(0)).map(|it| (it.flow, it.diagnostics))
}

/// A node is `name optype`, then parameters `ptype: left | operator | right` or `output: names`, all parted by `;`.
/// An edge is `from>to`.
fn design(nodes: &[&str], edges: &str) -> String {
    let schema = |part: &str| match part.trim().split_once(": ").unwrap() {
        ("output", names) => {
            format!(
                "<output>{}</output>",
                names.split(' ').map(|it| format!("<attr name='{it}'/>")).collect::<String>()
            )
        }
        (kind, sides) => {
            let sides = sides.split(" | ").zip(["leftop", "oper", "rightop"]);
            let sides: String = sides.map(|(it, tag)| format!("<{tag}><![CDATA[{it}]]></{tag}>")).collect();
            format!("<parameter><param><ptype>{kind}</ptype><expr>{sides}</expr></param></parameter>")
        }
    };
    let node = |node: &&str| {
        let mut parts = node.split(';');
        let (name, optype) = parts.next().unwrap().split_once(' ').unwrap();
        let schemata: String = parts.map(schema).collect();
        format!("<node><name>{name}</name><optype>{optype}</optype><schemata>{schemata}</schemata></node>\n")
    };
    let edge = |(from, to)| format!("<edge><from>{from}</from><to>{to}</to></edge>");
    let edges: String = edges.split(' ').filter_map(|it| it.split_once('>')).map(edge).collect();
    format!("<design><edges>{edges}</edges><nodes>{}</nodes></design>", nodes.iter().map(node).collect::<String>())
}

fn check(text: &str, expected: Expect) {
    let (flow, diagnostics) = import(text).map_or_else(|it| (String::new(), vec![it]), |it| (it.0.to_string(), it.1));
    expected.assert_eq(&(flow + &diagnostics.iter().map(|it| format!("{}: {it}\n", it.code)).collect::<String>()));
}

#[test]
fn a_sort_as_the_thesis_spells_it() {
    let sort = "<param><pengine>SQL</pengine><ptype>order_attr</ptype><expr><leftfun/><leftop/><oper/>\
                <rightfun>$$ $1 DESC</rightfun><rightop>total</rightop></expr></param>";
    check(
        &format!(
            "<design><edges><edge><from>sale</from><to>by total</to><enabled>Y</enabled></edge>\
             <edge><from>by total</from><to>out.csv</to></edge><edge><from>sale</from><to>gone</to></edge></edges><nodes>\
             <node><name>out.csv</name><type>Datastore</type><optype>FileOutput</optype></node>\
             <node><name>by total</name><optype>Sort</optype><schemata><parameter>{sort}</parameter></schemata></node>\
             <node><name>sale</name><type>Datastore</type><optype>TableInput</optype></node></nodes></design>"
        ),
        expect![[r#"
            0: read sale: *, total
            1 (0): sort by total DESC
            2 (1): append out.csv (file): *
            DANGLING_EDGE: the edge from "sale" to "gone" names a node that the file lacks
        "#]],
    );
}

#[test]
fn operations_carry_their_meaning() {
    let nodes = [
        "sale TableInput; output: id net day",
        "shop TableInput; output: id city",
        "j LeftOuterJoin; join_cond: id | = | id",
        "f Filter; filter_cond: net | BETWEEN | 1 AND 9; filter_cond: extract(year FROM day) | <> | 2020",
        "r Rename; rename: town | = | city",
        "g Grouper; group_attr: town; aggregate: total | = | sum(net * 2)",
        "t TopK; order_attr: total DESC; limit: 3",
        "best TableOutput",
    ];
    check(
        &design(&nodes, "sale>j shop>j j>f f>r r>g g>t t>best"),
        expect![[r#"
        0: read sale: id, net, day
        1: read shop: id, city
        2 (0, 1): left join on id = id
        3 (2): keep rows where (net >= 1 AND net <= 9) AND extract('year', day) <> 2020
        4 (3): compute town = city; drop city
        5 (4): aggregate total = sum(net * 2) by town
        6 (5): sort by total DESC
        7 (6): limit 3
        8 (7): append best: town, total
    "#]],
    );
}

#[test]
fn a_stream_can_be_joined_with_itself() {
    let nodes = ["a TableInput", "s Splitter", "p Project; project: boss", "j Join; join_cond: s.id | = | p.boss"];
    check(
        &design(&nodes, "a>s s>p s>j p>j"),
        expect![[r#"
        0: read a: *, boss, id
        1 (0): do nothing
        2 (1): keep columns boss
        3 (2): compute boss; drop boss
        4 (1, 3): inner join on id = boss
    "#]],
    );
}

#[test]
fn what_the_file_does_not_say_is_unknown() {
    let nodes = [
        "a TableInput; output: x",
        "f Filter; filter_cond: y > 1",
        "r Router",
        "w WSLookup; url: http://rates.example",
        "d Distinct; tolerance: 2",
        "b TableOutput",
    ];
    check(
        &design(&nodes, "a>f f>r r>w r>d w>b d>b"),
        expect![[r#"
        0: read a: x
        1 (0): keep rows where {y > 1}(x)
        2 (1): route to first of: w if {condition for "w" in r}(x), d if {condition for "d" in r}(x)
        3 (2.w): opaque; adds *; settings url = "http://rates.example"
        4 (2.d): opaque; adds *; settings tolerance = "2"
        5 (3, 4): union x, *
        6 (5): append b: x, *
        UNKNOWN_EXPRESSION: Filter "f": "y > 1" is not understood, or names an attribute that does not reach it
        UNKNOWN_EXPRESSION: Router "r": the file does not state its condition for "w", and the file does not state its condition for "d"
        OPAQUE_STEP: WSLookup "w": it is kept as an opaque step: Braid does not know what this type of operation does to rows
        OPAQUE_STEP: Distinct "d": it is kept as an opaque step: its parameter "tolerance" is not understood
    "#]],
    );
}

#[test]
fn a_source_that_rows_reach_is_not_taken_for_a_target() {
    check(
        &design(&["a TableInput", "b TableInput"], "a>b"),
        expect![[r#"
        0: read a: *
        1 (0): opaque; reads b
        OPAQUE_STEP: TableInput "b": it is kept as an opaque step: it reads a data store, and rows reach it too
    "#]],
    );
}

#[test]
fn a_file_that_is_no_flow_fails() {
    check(
        &design(&["a Dummy", "b Dummy"], "a>b b>a"),
        expect![[r#"
        CYCLE: node "b" is on a cycle, and rows cannot flow in a circle
    "#]],
    );
    check(
        &design(&["a Dummy", "a Dummy"], ""),
        expect![[r#"
        MALFORMED_XLM: two nodes are called "a", so the edges cannot be told apart
    "#]],
    );
    check(
        "<design/>",
        expect![[r#"
        MALFORMED_XLM: the file has no <design> with <nodes>
    "#]],
    );
}

#[test]
fn an_operation_that_xlm_lacks_comes_back_opaque() {
    let mut builder = FlowBuilder::new("rows");
    let column = builder.column("n");
    let values = Operation::Values { columns: vec![column], rows: vec![vec![Expr::number(1)]], repeat: None };
    let values = builder.add(Step::new("<one>\u{1}", values), []);
    builder.add(Step::new("keep", Operation::Filter { condition: Expr::Column(column) }), [values.into()]);
    check(
        &super::write(&builder.finish().unwrap()),
        expect![[r#"
        0: opaque; adds n; settings meaning = "rows (n): (1)"
        1 (0): keep rows where n
        OPAQUE_STEP: UserDefinedFunction "<one>": it is kept as an opaque step: the file does not say what it computes
    "#]],
    );
}

/// Its columns are positions, to be taken among those that reach a step.
fn expr() -> impl Strategy<Value = Expr> {
    use Operator::*;
    let leaf = prop_oneof![
        3 => (0..9u32).prop_map(|it| Expr::Column(ColumnId(it))),
        1 => select(vec![Expr::NULL, Expr::TRUE, Expr::number(-2), Expr::number("1.50"), Expr::Variable("a b".into())]),
        1 => select(vec![Expr::text("it's <&>\\"), Expr::text(""), Expr::Literal(Literal::Date("2024-02-29".into()))]),
    ];
    let operators = vec![
        And,
        Or,
        Not,
        Equal,
        NotEqual,
        Less,
        GreaterOrEqual,
        NotDistinct,
        IsNull,
        In,
        Like,
        ILike,
        Add,
        Subtract,
        Multiply,
        Divide,
        DivideByType,
        Modulo,
        Negate,
        Concat,
        AddOrConcat,
    ];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let arguments = prop::collection::vec(inner.clone(), 3);
        prop_oneof![
            5 => (select(operators.clone()), arguments.clone(), 0..2usize).prop_map(|(operator, mut arguments, shorter)| {
                arguments.truncate((1..=3 - shorter).rev().find(|count| operator.accepts(*count)).unwrap());
                Expr::Apply { operator, arguments }
            }),
            1 => (select(vec!["coalesce", "extract", "trim", "left", "tool.pad"]), arguments.clone())
                .prop_map(|(name, arguments)| Expr::function(name, arguments)),
            1 => arguments.prop_map(|reads| Expr::Unknown { text: "a ? b".into(), reads }),
            1 => (inner.clone(), any::<bool>())
                .prop_map(|(value, safe)| Expr::Cast { value: value.into(), to: DataType::Text { length: Some(3) }, safe }),
            1 => (inner.clone(), inner)
                .prop_map(|(when, then)| Expr::Case { branches: vec![Branch { when, then }], otherwise: Expr::NULL.into() }),
        ]
    })
}

/// A line of steps, each of the kind that its number picks.
fn flow(stages: Vec<(u8, Expr, bool)>) -> Flow {
    let mut builder = FlowBuilder::new("A & B");
    let source = |builder: &mut FlowBuilder| {
        let columns = ["id", "Select", "net \"price\"", "*"].map(|name| builder.column(name)).to_vec();
        let operation = Operation::Source { dataset: Dataset::file("/In.csv"), columns: columns.clone() };
        (Stream::from(builder.add(Step::new("read", operation), [])), columns)
    };
    let (mut stream, mut columns) = source(&mut builder);
    for (kind, mut value, flag) in stages {
        let other = (kind < 3).then(|| source(&mut builder));
        let theirs = other.iter().flat_map(|it| it.1.clone()).collect::<Vec<_>>();
        let reach = [&columns[..], &theirs].concat();
        value.transform(&mut |part| {
            if let Expr::Column(column) = part {
                *column = reach[column.index() % reach.len()];
            }
        });
        let first = vec![columns[0]];
        let some = if flag { first.clone() } else { Vec::new() };
        let operation = match kind {
            0 => Operation::Join {
                kind: if flag { JoinKind::Anti } else { JoinKind::Left },
                condition: value,
                sorted: flag,
            },
            1 => Operation::Lookup { condition: value, matching: Matching::Last, required: flag },
            2 => {
                let column = UnionColumn {
                    column: builder.column("id"),
                    from: vec![Some(columns[0]), flag.then_some(theirs[1])],
                };
                Operation::Union { operator: SetOperator::UnionAll, columns: vec![column] }
            }
            3 => Operation::Filter { condition: value },
            4 => {
                Operation::Derive { assignments: vec![Assignment { column: builder.column("id"), value }], drops: some }
            }
            5 => Operation::Project { columns: first },
            6 => {
                let measure = Measure { distinct: flag, ..Measure::new(builder.column("n"), "sum", vec![value]) };
                Operation::Aggregate { keys: some, measures: vec![measure], grouping_sets: Vec::new(), sorted: flag }
            }
            7 => Operation::Distinct { keys: some, sorted: flag },
            8 => Operation::Sort { keys: vec![SortKey { value, descending: flag, nulls_first: !flag }] },
            9 => Operation::Limit { count: Some(Expr::number(5)), offset: flag.then(|| Expr::number(1)) },
            10 => {
                let cases = [("yes", Some(value)), ("no", None)]
                    .map(|(port, condition)| RouterCase { port: port.into(), condition });
                Operation::Router { routing: if flag { Routing::Every } else { Routing::First }, cases: cases.to_vec() }
            }
            _ => {
                let (dataset, fields) =
                    (Dataset::table("db", "dw.t"), vec![Field { insert_only: flag, ..Field::new("a b", value) }]);
                Operation::Target(Target {
                    dataset,
                    mode: WriteMode::Upsert,
                    fields,
                    keys: Vec::new(),
                    returns: Vec::new(),
                })
            }
        };
        columns = operation.output(&[&columns, &theirs]);
        let step = builder.add(Step::new("step", operation), [stream].into_iter().chain(other.map(|it| it.0)));
        stream =
            if builder.flow.step(step).kind() == StepKind::Router { Stream::port(step, "no") } else { step.into() };
    }
    builder.finish().unwrap()
}

const OPTYPES: &str = "TableInput TableOutput Filter Join Union Router Splitter Project Rename Grouper TopK Sort Voter";
const PARAMETERS: &str =
    "; output: x y,; output: y *,; join_cond: x | = | y,; project: x,; a: z | = | sum(x),; group: y,,";

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_written_flow_is_read_back_the_same(stages in prop::collection::vec((0..12u8, expr(), any::<bool>()), 1..7)) {
        let flow = flow(stages);
        let (read, diagnostics) = import(&super::write(&flow)).unwrap();
        prop_assert_eq!(diagnostics, []);
        let operations = |flow: &Flow| flow.steps.iter().map(|step| step.operation.clone()).collect::<Vec<_>>();
        prop_assert_eq!(operations(&read), operations(&flow));
        prop_assert_eq!((read.title, read.columns, read.edges), (flow.title, flow.columns, flow.edges));
    }

    #[test]
    fn any_acyclic_design_keeps_its_nodes_and_edges(
        nodes in prop::collection::vec((select(OPTYPES.split(' ').collect::<Vec<_>>()), select(PARAMETERS.split(',').collect::<Vec<_>>())), 6),
        edges in prop::collection::btree_set((0..6usize, 0..6usize), 0..16),
    ) {
        let nodes: Vec<_> = nodes.iter().enumerate().map(|(name, (optype, rest))| format!("{name} {optype}{rest}")).collect();
        let edges: Vec<_> = edges.into_iter().filter(|(from, to)| from < to).map(|(from, to)| format!("{from}>{to}")).collect();
        let (flow, _) = import(&design(&nodes.iter().map(String::as_str).collect::<Vec<_>>(), &edges.join(" "))).unwrap();
        let ends = flow.edges.iter().map(|edge| (&flow.step(edge.from).name, &flow.step(edge.to).name));
        let mut found: Vec<_> = ends.filter(|(from, to)| from != to).map(|(from, to)| format!("{from}>{to}")).collect();
        found.sort();
        prop_assert_eq!(found, edges);
    }
}
