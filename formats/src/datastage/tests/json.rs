//! NextGen flows, subflows and pipelines.

use expect_test::expect;
use serde_json::{Value, json};

use crate::canvas::testing::show;

/// `inputs` are the senders and the names of their links. A link's schema has the link's name.
fn node(id: &str, op: &str, inputs: &[(&str, &str)], outputs: &[(&str, Value)], parameters: Value) -> Value {
    let input = |(from, name): &(&str, &str)| {
        let role = if name.starts_with("ref") { "REFERENCE" } else { "PRIMARY" };
        json!({"id": name, "schema_ref": name, "links": [{"node_id_ref": from, "port_id_ref": name, "link_name": name, "type_attr": role}]})
    };
    let output = |(name, parameters): &(&str, Value)| json!({"id": name, "schema_ref": name, "parameters": parameters});
    let [inputs, outputs]: [Vec<_>; 2] = [inputs.iter().map(input).collect(), outputs.iter().map(output).collect()];
    let kind = if op.is_empty() { "binding" } else { "execution_node" };
    json!({"id": id, "op": op, "type": kind, "inputs": inputs, "outputs": outputs, "parameters": parameters})
}

fn document(kind: &str, nodes: Vec<Value>, schemas: &[(&str, &str)]) -> Value {
    let field = |field: &str| {
        let (name, source) = field.split_once('=').unwrap_or((field, ""));
        json!({"name": name, "metadata": {"source_field_id": source}})
    };
    let schema =
        |(id, fields): &(&str, &str)| json!({"id": id, "fields": fields.split(' ').map(field).collect::<Vec<_>>()});
    let schemas: Vec<_> = schemas.iter().map(schema).collect();
    json!({"doc_type": kind, "primary_pipeline": kind, "pipelines": [{"id": kind, "runtime_ref": "pxOsh", "nodes": nodes}], "schemas": schemas})
}

fn table(id: &str, inputs: &[(&str, &str)], outputs: &[(&str, Value)], properties: Value) -> Value {
    let mut table = node(id, "postgresql", inputs, outputs, json!({}));
    table["connection"] = json!({"name": "shop", "properties": properties});
    table
}

pub(super) fn flow() -> String {
    let derivations = json!({"TransformerConstraint": "big", "valueDerivation": [{"columnName": "name", "parsedExpression": "DownCase(in.name)"}]});
    let nodes = vec![
        table(
            "read",
            &[],
            &[("in", json!({}))],
            json!({"schema_name": "s", "table_name": "t", "read_mode": "general"}),
        ),
        node(
            "calculate",
            "CTransformerStage",
            &[("read", "in")],
            &[("out", derivations)],
            json!({"StageVariables": [{"Name": "big", "Derivation": "in.id > 9"}]}),
        ),
        table(
            "write",
            &[("calculate", "out")],
            &[],
            json!({"table_name": "u", "write_mode": "merge", "key_column_names": "key"}),
        ),
    ];
    document("pipeline", nodes, &[("in", "id name"), ("out", "key=in.id name")]).to_string()
}

#[test]
fn a_flow_may_be_wrapped() {
    let shown = show(&[("load.json", &flow())]);
    expect![[r#"
        0: read s.t (shop): id, name
        1 (0): keep rows where id > 9
        2 (1): compute name = lower(name); drop name
        3 (2): upsert u (shop): key = id (on insert), name; where key = id
    "#]]
    .assert_eq(&shown);
    assert_eq!(shown, show(&[("load.json", &format!("{{\"metadata\": {{}}, \"attachments\": {}}}", flow()))]));
}

#[test]
fn a_subflow_is_found_by_its_id_or_spread_out() {
    let inner = vec![
        node("entry", "", &[], &[("a", json!({}))], json!({})),
        node(
            "sort",
            "PxSort",
            &[("entry", "a")],
            &[("b", json!({}))],
            json!({"keyProperties": [{"key": "id", "asc-desc": "desc"}]}),
        ),
        node("exit", "", &[("sort", "b")], &[], json!({})),
    ];
    let schemas = [("in", "id"), ("a", "id"), ("b", "id=a.id"), ("out", "id")];
    let subflow = document("subpipeline", inner, &schemas);
    let mut call = node("call", "", &[("read", "in")], &[("out", json!({}))], json!({}));
    (call["type"], call["subflow_ref"]) = (json!("super_node"), json!({"pipeline_id_ref": "subpipeline"}));
    (call["inputs"][0]["subflow_node_ref"], call["outputs"][0]["subflow_node_ref"]) = (json!("entry"), json!("exit"));
    let ends = [
        table("read", &[], &[("in", json!({}))], json!({"table_name": "t"})),
        table("write", &[("call", "out")], &[], json!({"table_name": "u"})),
    ];
    let mut outer = document("pipeline", [&ends[..], &[call]].concat(), &schemas);
    expect![[r#"
        0: read t (shop): id
        1 (0): call sorted.json; passing id; getting id; drop id
        2 (1): append u (shop): id
          | 0: read a (port): id
          | 1 (0): sort by id DESC NULLS FIRST
          | 2 (1): append b (port): id
    "#]]
    .assert_eq(&show(&[("load.json", &outer.to_string()), ("sorted.json", &subflow.to_string())]));
    outer["pipelines"].as_array_mut().unwrap().push(subflow["pipelines"][0].clone());
    expect![[r#"
        0: read t (shop): id
        1 (0): do nothing
        2 (1): sort by id DESC NULLS FIRST
        3 (2): do nothing
        4 (3): append u (shop): id
    "#]]
    .assert_eq(&show(&[("load.json", &outer.to_string())]));
}

#[test]
fn a_dimension_gets_its_new_and_changed_rows() {
    let columns = |list: &[(&str, u8, &str)]| -> Vec<_> {
        list.iter()
            .map(|(name, purpose, code)| json!({"columnName": name, "SCDPurpose": purpose, "parsedExpression": code}))
            .collect()
    };
    let update = json!({"outputlink": "D", "dimUpdate": columns(&[("sk", 1, "NextSurrogateKey()"), ("id", 2, "in.id"), ("city", 4, "in.city")])});
    let outputs = [("update", update), ("out", json!({"outputlink": "O"}))];
    let mut stage = node("scd", "PxSCD", &[("facts", "in"), ("old", "ref")], &outputs, json!({"keyfile": "keys"}));
    stage["inputs"][1]["parameters"] = json!({"lookupDerivation": columns(&[("id", 2, "in.id")])});
    let nodes = vec![
        table("facts", &[], &[("in", json!({}))], json!({"table_name": "staged"})),
        table("old", &[], &[("ref", json!({}))], json!({"table_name": "dim"})),
        stage,
        table("new", &[("scd", "update")], &[], json!({"table_name": "dim"})),
        table("write", &[("scd", "out")], &[], json!({"table_name": "fact"})),
    ];
    let schemas = [("in", "id city"), ("ref", "sk id city"), ("update", "sk id city"), ("out", "sk=ref.sk")];
    expect![[r#"
        0: read staged (shop): id, city
        1: read dim (shop): sk, id, city
        2 (0, 1): look up first where id = id
        3 (2): compute is_inserted = id IS NULL OR NOT city IS NOT DISTINCT FROM city
        4 (3): compute sk = CASE WHEN is_inserted THEN nextval('keys') ELSE sk END
        5 (4): keep rows where is_inserted
        6 (4): drop id, city, sk, id, city, is_inserted
        7 (5): compute id = CASE WHEN is_inserted THEN id ELSE id END, city = CASE WHEN is_inserted THEN city ELSE city END; drop id, city, sk, id, city, is_inserted
        8 (7): append dim (shop): sk, id, city
        9 (6): append fact (shop): sk
    "#]].assert_eq(&show(&[("load.json", &document("pipeline", nodes, &schemas).to_string())]));
}

fn activity(id: &str, component: &str, inputs: Value, links: Value) -> Value {
    let own = json!({"config": {"link": {"component_id_ref": component}}, "inputs": inputs});
    json!({"id": id, "app_data": {"pipeline_data": own}, "inputs": [{"links": links}]})
}

pub(super) fn pipeline() -> String {
    let after = |id: &str, condition: Value| json!([{"node_id_ref": id, "app_data": {"pipeline_data": {"condition": condition}}}]);
    let status = json!({"value_from": {"node_output": {"node_id_ref": "run", "param_name": "status"}}});
    let argument =
        json!({"group": "job_parameters", "name": "n", "value_from": {"expression": "tasks.each.loop.item"}});
    let body = [
        activity(
            "run",
            "run-datastage-job",
            json!([{"name": "job", "value": "/projects/1/jobs/2"}, argument]),
            json!([]),
        ),
        activity(
            "stop",
            "control-break",
            json!([]),
            after("run", json!({"operator": "==", "operands": [status, {"value": "Failed"}]})),
        ),
    ];
    let range = json!([{"name": "start", "value": 1}, {"name": "end", "value_from": {"expression": "params.last"}}]);
    let mut each = activity(
        "each",
        "control-sequential-for",
        range,
        after("list", json!({"expression": "ds.GetReturnValue(tasks.list) == 0"})),
    );
    each["subflow_ref"] = json!({"pipeline_id_ref": "body"});
    let nodes = [activity("list", "run-bash-script", json!([{"name": "script", "value": "ls"}]), json!([])), each];
    let editor = json!({"ui_data": {"asset_metadata": {"2": {"name": "load.DataStage job"}}}});
    json!({"primary_pipeline": "main", "pipelines": [{"id": "main", "nodes": nodes, "app_data": editor}, {"id": "body", "nodes": body}]}).to_string()
}

#[test]
fn a_pipeline_runs_flows_in_a_loop() {
    expect![[r#"
        0: opaque; settings script = "ls"
        1 (after 0): route to every of: case 1 if datastage.getreturnvalue(datastage.task()) = 0
        2 (after 1.case 1, again after 5): replace each.$Counter (variable:nightly.json): value = datastage.count(1, ${last}, 1)
        3 (after 2): call flows/load.json with n = ${each.$Counter}
        4 (after 3.failure): do nothing; ends = loop
        5 (after 3, after 4): do nothing
        Warning OPAQUE_STEP: step "list": this run-bash-script is not understood: it runs the command "ls"
    "#]]
    .assert_eq(&show(&[("nightly.json", &pipeline()), ("flows/load.json", &flow())]));
}

fn lone(nodes: &[Value], editor: Value) -> String {
    json!({"primary_pipeline": "main", "pipelines": [{"id": "main", "nodes": nodes, "app_data": editor}]}).to_string()
}

#[test]
fn a_script_is_a_routine_only_as_migration_wrote_it() {
    let stub = "echo ${a} > $a_PATH\nsh /scripts/DSU.Check.sh ";
    let node =
        |id, script: Value| activity(id, "run-bash-script", json!([{"name": "script", "value": script}]), json!([]));
    let nodes = [node("stub", json!(stub)), node("edited", json!(format!("rm x\n{stub}"))), node("empty", Value::Null)];
    expect![[r#"
        0: delete x (file)
        1 (after 0): call /scripts/DSU.Check.sh (missing)
        2: opaque
        3: call Check (missing)
        Note MISSING_CALLEE: step "edited": it runs "/scripts/DSU.Check.sh", which is not among the files
        Note MISSING_CALLEE: step "stub": it runs "Check", which is not among the files
        Warning OPAQUE_STEP: step "empty": this run-bash-script is not understood: the file holds no commands for it
    "#]]
    .assert_eq(&show(&[("nightly.json", &lone(&nodes, json!({})))]));
}

#[test]
fn a_script_moves_the_files_that_its_environment_names() {
    let node = |id, script: &str| {
        let folder =
            json!({"group": "env_variables", "name": "DIR", "value_from": {"pipeline_input": {"param_name": "Inbox"}}});
        activity(id, "run-bash-script", json!([{"name": "script", "value": script}, folder]), json!([]))
    };
    let nodes =
        [node("move", "echo \"mv\" > $command_name_PATH\nmv ${DIR}/a.csv $DIR/done/"), node("other", "rm $HOME/a")];
    expect![[r#"
        0: read ${Inbox}/a.csv (file): *
        1 (0): replace ${Inbox}/done/a.csv (file): *
        2 (after 1): delete ${Inbox}/a.csv (file)
        3: opaque; settings argument DIR = "params.Inbox", script = "rm $HOME/a"
        Warning OPAQUE_STEP: step "other": this run-bash-script is not understood: its script uses values that the file does not give
    "#]].assert_eq(&show(&[("nightly.json", &lone(&nodes, json!({})))]));
}

#[test]
fn a_job_without_its_id_is_guessed_from_those_that_the_editor_has_shown() {
    let asset =
        |name: &str| json!({"name": format!("{name}.DataStage job"), "type": {"CPDPath": {"asset_type": "job"}}});
    let editor = json!({"ui_data": {"asset_metadata": {"1": asset("load"), "2": asset("daily")}}});
    let blank = json!({"name": "job", "value": ""});
    let node = |id, inputs| activity(id, "run-datastage-job", inputs, json!([]));
    let day = json!({"name": "day", "group": "job_parameters", "value": "1"});
    let nodes = [node("load", json!([blank])), node("fits", json!([blank, day])), node("either", json!([blank]))];
    let mut daily: Value = serde_json::from_str(&flow()).unwrap();
    daily["parameters"] = json!({"local_parameters": [{"name": "day"}]});
    let files =
        [("nightly.json", &*lone(&nodes, editor)), ("load.json", &*flow()), ("daily.json", &*daily.to_string())];
    expect![[r#"
        0: call either (missing)
        1: call daily.json with day = '1'
        2: call load.json
        Warning GUESSED_CALLEE: step "fits": the file does not say what it runs, which is taken to be "daily"
        Warning GUESSED_CALLEE: step "load": the file does not say what it runs, which is taken to be "load"
        Warning MISSING_CALLEE: step "either": the file does not say what it runs
    "#]]
    .assert_eq(&show(&files));
}

#[test]
fn the_stock_name_of_an_activity_is_no_callee() {
    let nodes =
        [activity("Run DataStage job 2", "run-datastage-job", json!([{"name": "job", "value": ""}]), json!([]))];
    let shown = show(&[("nightly.json", &lone(&nodes, json!({})))]);
    assert!(shown.starts_with("0: opaque") && !shown.contains("MISSING_CALLEE"), "{shown}");
}
