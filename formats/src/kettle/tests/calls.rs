//! Mappings and executors.

use braid_schema::Operation;
use expect_test::expect;

use super::{ORDERS, OUT, check_files, import, transformation};

/// A mapping that adds the `price` of each `key`.
fn price_lookup() -> String {
    transformation(
        &[
            ("i", "MappingInput", "fields{field{name=key;}}"),
            ("l", "DBLookup", "lookup{table=${TABLE}; key{name=key;field=item;} value{name=price;}}"),
            ("o", "MappingOutput", ""),
        ],
        "i>l>o",
        "",
    )
}

#[test]
fn mapping_gets_its_body_with_the_arguments() {
    let caller = transformation(
        &[
            ORDERS,
            (
                "m",
                "Mapping",
                "filename=${Internal.Transformation.Filename.Directory}/sub/Price.ktr; \
         mappings{input{mapping{main_path=Y;rename_on_output=Y; connector{parent=id;child=key;}}} \
         output{mapping{main_path=Y; connector{parent=price;child=cost;}}} \
         parameters{variablemapping{variable=TABLE;input=prices;}}}",
            ),
            OUT,
        ],
        "in>m>out",
        "",
    );
    check_files(
        &[("etl/load.ktr", caller), ("etl/sub/price.ktr", price_lookup())],
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): call etl/sub/price.ktr with TABLE = 'prices'; passing key = id, name, amount; getting price
            2 (1): append out: id, name, amount, cost = price
              | 0: read input (port): key, name, amount
              | 1: read prices: price, item
              | 2 (0, 1): look up first where item = key
              | 3 (2): drop item
              | 4 (3): append output (port): key, name, amount, price
        "#]],
    );
}

#[test]
fn mapping_names_fields_behind_the_callers_wildcard() {
    let caller = transformation(
        &[("in", "TableInput", "sql=select * from t;"), ("m", "Mapping", "filename=C:\\etl\\price.ktr;"), OUT],
        "in>m>out",
        "",
    );
    check_files(
        &[("load.ktr", caller), ("price.ktr", price_lookup())],
        expect![[r#"
        0: read t: *, key
        1 (0): call price.ktr; passing *, key; getting price
        2 (1): append out: *, key, price
          | 0: read input (port): *, key
          | 1: read ${TABLE}: price, item
          | 2 (0, 1): look up first where item = key
          | 3 (2): drop item
          | 4 (3): append output (port): *, key, price
        Note GUESSED_CALLEE at line 3: step "m": "C:\etl\price.ktr" is taken to be "price.ktr"
    "#]],
    );
}

#[test]
fn relative_path_does_not_match_a_namesake_elsewhere() {
    let caller = transformation(
        &[
            ORDERS,
            (
                "m",
                "Mapping",
                "filename=${Internal.Entry.Current.Directory}/price.ktr; \
         mappings{input{mapping{main_path=Y;rename_on_output=Y; connector{parent=id;child=key;}}} \
         output{mapping{main_path=Y; connector{parent=price;child=cost;}}} }",
            ),
            OUT,
        ],
        "in>m>out",
        "",
    );
    check_files(
        &[("etl/load.ktr", caller), ("other/price.ktr", price_lookup())],
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): call ${Internal.Entry.Current.Directory}/price.ktr (missing); getting price, *
            2 (1): append out: id, name, amount, cost = price, *
            Note MISSING_CALLEE at line 3: step "m": it runs "${Internal.Entry.Current.Directory}/price.ktr", which is not among the files
        "#]],
    );
}

#[test]
fn mapping_that_calls_itself_ends() {
    let text = transformation(&[("m", "Mapping", "filename=load.ktr;")], "", "");
    check_files(
        &[("load.ktr", text)],
        expect![[r#"
        0: call load.ktr; getting *
        Warning CALLEE_NOT_READ at line 2: step "m": the rows are not followed through "load.ktr": it calls itself
    "#]],
    );
}

#[test]
fn executor_takes_result_rows_by_position() {
    let caller = transformation(
        &[
            ORDERS,
            (
                "e",
                "TransExecutor",
                "filename=each.ktr;result_rows_target_step=out; result_rows_field{name=label;} \
         parameters{variablemapping{variable=ID;field=id;}}",
            ),
            OUT,
        ],
        "in>e>out",
        "",
    );
    let callee = transformation(
        &[("i", "RowsFromResult", ""), ("s", "SelectValues", "fields{field{name=name;}}"), ("o", "RowsToResult", "")],
        "i>s>o",
        "",
    );
    check_files(
        &[("load.ktr", caller), ("each.ktr", callee)],
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): call each.ktr with ID = id; passing id, name, amount; getting label = name
            2 (1): keep columns label
            3 (2): append out: label
              | 0: read previous result rows (port): id, name, amount
              | 1 (0): keep columns name
              | 2 (1): append result rows (port): name
        "#]],
    );
}

#[test]
fn path_finds_only_a_file_that_it_can_name() {
    let callee = |path: &str| {
        let caller = transformation(&[("x", "TransExecutor", &format!("filename={path};"))], "", "");
        let others = ["dw/shared/price.ktr", "dw/hr/clean.ktr"].map(|path| (path, transformation(&[ORDERS], "", "")));
        let flow = import(&[[("dw/sales/load.ktr", caller)].as_slice(), &others].concat()).unwrap().flow;
        flow.steps.into_iter().find_map(|step| match step.operation {
            Operation::Call(call) if !call.missing => Some(call.callee),
            _ => None,
        })
    };
    for (path, expected) in [
        ("${Internal.Job.Filename.Directory}/shared/price.ktr", Some("dw/shared/price.ktr")),
        ("${Internal.Transformation.Filename.Directory}/shared/price.ktr", None),
        ("${ROOT}/hr/clean.ktr", Some("dw/hr/clean.ktr")),
        ("${ROOT}/etl/../hr/./clean.ktr", Some("dw/hr/clean.ktr")),
        ("${ROOT}/sales/clean.ktr", None),
        ("/opt/deployed/clean.ktr", Some("dw/hr/clean.ktr")),
        ("/opt/other/load.ktr", None),
    ] {
        assert_eq!(callee(path).as_deref(), expected, "{path}");
    }
}

#[test]
fn metadata_injection_calls_its_template() {
    let caller = transformation(&[ORDERS, ("m", "MetaInject", "filename=template.ktr;")], "in>m", "");
    check_files(
        &[("load.ktr", caller), ("template.ktr", transformation(&[ORDERS], "", ""))],
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1: call template.ktr
            2 (0, after 1): opaque; settings filename = "template.ktr"
            Warning OPAQUE_STEP at line 3: step "m": this MetaInject is not understood: Braid does not model this type of step
        "#]],
    );
}
