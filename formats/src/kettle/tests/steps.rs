//! The meaning of single steps.

use expect_test::expect;

use super::{ORDERS, OUT, check, check_step};

#[test]
fn select_values_applies_its_tabs_in_turn() {
    check_step(
        "SelectValues",
        "fields{field{name=AMOUNT;rename=total;} field{name=id;} field{name=name;} remove{name=id;} \
         meta{name=name;rename=day;type=Date;conversion_mask=yyyyMMdd;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute total = amount, day = kettle.convert(name, 'TIMESTAMP', 'yyyyMMdd')
            2 (1): keep columns total, day
            3 (2): append out: total, day
        "#]],
    );
}

#[test]
fn second_field_of_a_name_is_numbered() {
    check_step(
        "Constant",
        "fields{field{name=id;type=Date;format=dd.MM.yyyy;nullif=29.02.2024;} \
         field{name=id;type=Number;decimal=,;group=.;nullif=1.200,5;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute id_1 = DATE '2024-02-29', id_2 = 1200.5
            2 (1): append out: id, name, amount, id_1, id_2
        "#]],
    );
}

#[test]
fn value_mapper_default_does_not_cover_null() {
    check_step(
        "ValueMapper",
        "field_to_use=name;non_match_default=other; fields{field{source_value=a;target_value=A;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute name = CASE WHEN name = 'a' THEN 'A' WHEN name IS NULL THEN NULL ELSE 'other' END; drop name
            2 (1): append out: id, name, amount
        "#]],
    );
}

#[test]
fn splitter_puts_parts_in_place() {
    check_step(
        "FieldSplitter",
        "splitfield=name;delimiter=,; fields{field{name=first;type=String;} \
         field{name=age;type=Integer;trimtype=both;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute first = kettle.split_part(name, ',', 1), age = CAST(trim(kettle.split_part(name, ',', 2)) AS BIGINT); drop name
            2 (1): append out: id, first, age, amount
        "#]],
    );
}

#[test]
fn string_operations_apply_in_order() {
    check_step(
        "StringOperations",
        "fields{field{in_stream_name=name;trim_type=both;lower_upper=upper; \
         padding_type=left;pad_char=0;pad_len=8;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute name = lpad(upper(trim(name)), 8, '0'); drop name
            2 (1): append out: id, name, amount
        "#]],
    );
}

#[test]
fn group_by_aggregates_runs() {
    check_step(
        "GroupBy",
        "group{field{name=name;}} fields{field{aggregate=total;subject=amount;type=SUM;} \
         field{aggregate=rows;subject=id;type=COUNT_ANY;} \
         field{aggregate=ids;subject=id;type=COUNT_DISTINCT;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): aggregate total = sum(amount), rows = count(), ids = count(DISTINCT id) by name, on sorted rows
            2 (1): append out: name, total, rows, ids
        "#]],
    );
}

#[test]
fn group_by_with_all_rows_is_a_window() {
    check_step(
        "GroupBy",
        "all_rows=Y; group{field{name=name;}} \
         fields{field{aggregate=so_far;subject=amount;type=CUM_SUM;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): window so_far = sum(amount) per name ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW in order of arrival
            2 (1): append out: id, name, amount, so_far
        "#]],
    );
}

#[test]
fn denormaliser_pivots() {
    check_step(
        "Denormaliser",
        "key_field=name; group{field{name=id;}} \
         fields{field{field_name=amount;key_value=tax;target_name=tax; \
         target_type=Number;target_aggregation_type=SUM;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): aggregate tax = sum(amount) where name = 'tax' by id, on sorted rows
            2 (1): append out: id, tax
        "#]],
    );
}

#[test]
fn only_group_by_puts_a_space_after_the_comma() {
    check_step(
        "MemoryGroupBy",
        "fields{field{aggregate=names;subject=name;type=CONCAT_COMMA;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): aggregate names = string_agg(name, ', ')
            2 (1): append out: names
        "#]],
    );
    check_step(
        "Denormaliser",
        "key_field=amount; group{field{name=id;}} \
         fields{field{field_name=name;key_value=1;target_name=names;target_aggregation_type=CONCAT_COMMA;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): aggregate names = string_agg(name, ',') where amount = 1 by id, on sorted rows
            2 (1): append out: id, names
        "#]],
    );
}

#[test]
fn normaliser_unpivots() {
    check_step(
        "Normaliser",
        "typefield=kind; fields{field{name=id;value=i;norm=v;} field{name=amount;value=a;norm=v;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): expand to rows kind = unnest(array('i', 'a')), v = unnest(array(id, amount)); drop id, amount
            2 (1): append out: name, kind, v
        "#]],
    );
}

#[test]
fn sequence_counts_from_its_start() {
    check_step(
        "Sequence",
        "valuename=n;start_at=10;increment_by=5;",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): window n = row_number() in order of arrival
            2 (1): compute n = 10 + (n - 1) * 5; drop n
            3 (2): append out: id, name, amount, n
        "#]],
    );
}

#[test]
fn database_lookup_keeps_its_order_and_default() {
    check_step(
        "DBLookup",
        "lookup{table=prices;orderby=since desc; key{name=id;field=item;condition==;} \
         key{name=amount;name2=id;field=size;condition=BETWEEN;} \
         value{name=price;rename=cost;default=0;type=Integer;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1: read prices: price, item, size, since
            2 (1): sort by since DESC
            3 (0, 2): look up first where item = id AND size >= amount AND size <= id
            4 (3): compute cost = CASE WHEN item IS NULL THEN 0 ELSE price END; drop price, item, size, since
            5 (4): append out: id, name, amount, cost
        "#]],
    );
}

#[test]
fn database_join_binds_named_fields() {
    check_step(
        "DBJoin",
        "rowlimit=1;outer_join=Y;sql=select price from prices where item = ? order by since; \
         parameter{field{name=name;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1: read prices: price, item, since
            2 (1): keep rows where item = :name
            3 (2): sort by since
            4 (3): keep columns price
            5 (0, 4): look up first where TRUE
            6 (5): append out: id, name, amount, price
        "#]],
    );
}

#[test]
fn table_input_binds_fields_by_position() {
    check_step(
        "TableInput",
        "lookup=in;execute_each_row=Y;sql=select note from notes where a = ? and b = '?' and c = ?;",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1: read notes: note, a, b, c
            2 (1): keep rows where a = :id AND b = '?' AND c = :name
            3 (2): keep columns note
            4 (0, 3): look up all where TRUE, dropping misses
            5 (4): keep columns note
            6 (5): append out: note
        "#]],
    );
}

#[test]
fn sql_that_is_a_variable_stays_opaque() {
    check_step(
        "TableInput",
        "variables_active=Y;sql=${QUERY};",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): opaque; reads QUERY (variable); adds *; settings sql = "${QUERY}", variables_active = "Y"
            2 (1): drop id, name, amount
            3 (2): append out: *
            Warning OPAQUE_STEP at line 3: step "step": this TableInput is not understood: in its SQL, no known statement begins with `${QUERY}`
        "#]],
    );
}

#[test]
fn insert_update_is_an_upsert() {
    check_step(
        "InsertUpdate",
        "lookup{table=t; key{name=id;field=key;condition==;} value{name=key;rename=id;update=N;} \
         value{name=sum;rename=amount;update=Y;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): upsert t: key = id (on insert), sum = amount; where key = id
            2 (1): append out: id, name, amount
        "#]],
    );
}

#[test]
fn dimension_update_gives_its_key() {
    check_step(
        "DimensionLookup",
        "table=dim;update=Y; fields{key{name=id;lookup=code;} date{from=since;to=until;} \
         field{name=name;lookup=label;update=Insert;} field{name=amount;lookup=worth;update=Punch \
         through;} return{name=dim_key;version=version;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): upsert dim: code = id (on insert), label = name (on insert), worth = amount, version = CASE WHEN kettle.has_changed(name) THEN kettle.next_version() ELSE 1 END, since = current_timestamp(), until = current_timestamp(), dim_key = kettle.next_key() (on insert); where code = id, since <= current_timestamp(), until > current_timestamp(); returning dim_key
            2 (1): append out: id, name, amount, dim_key
        "#]],
    );
}

#[test]
fn json_in_a_field_is_parsed() {
    check_step(
        "JsonInput",
        "IsInFields=Y;valueField=name;removeSourceField=Y; fields{field{name=city;path=$.city;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): expand to rows city = kettle.parse(name, '$.city'); drop name
            2 (1): append out: id, amount, city
        "#]],
    );
}

#[test]
fn script_is_opaque_with_what_it_shows() {
    check_step(
        "ScriptValueMod",
        "GUI{xloc=5;} jsScripts{jsScript{jsScript_script=name = fireToDB(c, 'select 1 from log, dim_' + \
         amount) // id;}} fields{field{name=name;replace=Y;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): opaque; reads log; uses name, amount; adds name; settings fields/field/name = "name", fields/field/replace = "Y", jsScripts/jsScript/jsScript_script = "name = fireToDB(c, 'select 1 from log, dim_' + amount) // id"
            2 (1): drop name
            3 (2): append out: id, name, amount
            Warning OPAQUE_STEP at line 3: step "step": this ScriptValueMod is not understood: it runs a script
        "#]],
    );
}

#[test]
fn unknown_step_may_add_anything() {
    check_step(
        "Teleport",
        "speed=9;",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): opaque; adds *; settings speed = "9"
            2 (1): append out: id, name, amount, *
            Warning OPAQUE_STEP at line 3: step "step": this Teleport is not understood: Braid does not model this type of step
        "#]],
    );
}

#[test]
fn stream_lookup_takes_the_last_match() {
    check(
        &[
            ORDERS,
            (
                "other",
                "CsvInput",
                "filename=names.csv; fields{field{name=id;type=Integer;} field{name=name;type=String;}}",
            ),
            ("l", "StreamLookup", "from=other; lookup{key{name=id;field=id;} value{name=name;rename=label;}}"),
            OUT,
        ],
        "in>l other>l>out",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1: read names.csv (file): id, name; order of fields = id, name
            2 (0, 1): look up last where id IS NOT DISTINCT FROM id
            3 (2): compute label = name; drop id, name
            4 (3): append out: id, name, amount, label
        "#]],
    );
}

#[test]
fn merge_rows_flags_the_difference() {
    check(
        &[
            (
                "other",
                "CsvInput",
                "filename=names.csv; fields{field{name=id;type=Integer;} field{name=name;type=String;}}",
            ),
            ("new", "CsvInput", "filename=new.csv; fields{field{name=id;type=Integer;} field{name=name;type=String;}}"),
            ("m", "MergeRows", "reference=other;compare=new;flag_field=flag; keys{key=id;} values{value=name;}"),
            OUT,
        ],
        "other>m new>m>out",
        expect![[r#"
            0: read names.csv (file): id, name; order of fields = id, name
            1: read new.csv (file): id, name; order of fields = id, name
            2 (1): compute is_present = TRUE
            3 (0): compute is_present = TRUE
            4 (3, 2): full join on id IS NOT DISTINCT FROM id, on sorted rows
            5 (4): compute id = CASE WHEN is_present IS NULL THEN id ELSE id END, name = CASE WHEN is_present IS NULL THEN name ELSE name END, flag = CASE WHEN is_present IS NULL THEN 'new' WHEN is_present IS NULL THEN 'deleted' WHEN name IS NOT DISTINCT FROM name THEN 'identical' ELSE 'changed' END
            6 (5): keep columns id, name, flag
            7 (6): append out: id, name, flag
        "#]],
    );
}

#[test]
fn files_named_by_a_listing_are_read() {
    check(
        &[
            ("list", "GetFileNames", "file{name=${Internal.Entry.Current.Directory}/../in;filemask=.*csv;}"),
            ("read", "TextFileInput", "accept_filenames=Y;accept_field=filename; fields{field{name=a;}}"),
            ("write", "TextFileOutput", "file{name=%%OUT%%/all;extention=txt;add_date=Y;append=Y;}"),
        ],
        "list>read>write",
        expect![[r#"
            0: read in/.*csv (file): filename, short_filename, path, type, exists, ishidden, isreadable, iswriteable, lastmodifiedtime, size, extension, uri, rooturi
            1: read in/.*csv (file): a
            2 (0, 1): look up all where TRUE, dropping misses
            3 (2): keep columns a
            4 (3): append ${OUT}/all*.txt (file): a
        "#]],
    );
}

#[test]
fn variables_are_read_and_written() {
    check(
        &[
            ("get", "GetVariable", "fields{field{name=day;variable=${YEAR}-01;type=String;}}"),
            ("set", "SetVariable", "fields{field{field_name=day;variable_name=FIRST_DAY;}}"),
        ],
        "get>set",
        expect![[r#"
            0: rows (day): (${YEAR} || '-01')
            1 (0): replace FIRST_DAY (variable): value = day
        "#]],
    );
}

#[test]
fn built_in_variable_is_a_function() {
    check(
        &[("get", "GetVariable", "fields{field{name=system;variable=${os.name};}}")],
        "",
        expect![[r#"
            0: rows (system): (kettle.property('os.name'))
        "#]],
    );
}

#[test]
fn engine_variable_in_a_name_is_a_parameter_with_a_default() {
    let out = ("out", "TextFileOutput", "file{name=${java.io.tmpdir}/${DAY};}");
    let flow = super::import(&[("load.ktr", super::transformation(&[ORDERS, out], "in>out", ""))]).unwrap().flow;
    assert_eq!(Vec::from_iter(flow.parameters), [("java.io.tmpdir".into(), Some("${java.io.tmpdir}".into()))]);
}

#[test]
fn file_input_filters_and_parses() {
    let settings = "file{name=file:///D:/in.txt;} filters{filter{filter_string=#;filter_position=0;}} fields{\
        field{name=name;type=String;trim_type=both;nullif=-;} field{name=day;type=Date;format=dd/MM/yyyy;} \
        field{name=price;type=Number;decimal=,;ifnull=0;} field{name=id;type=Integer;trim_type=both;}}";
    check(
        &[("in", "TextFileInput", settings), OUT],
        "in>out",
        expect![[r#"
            0: read D:/in.txt (file): name, day, price, id; order of fields = name, day, price, id
            1 (0): keep rows where kettle.line_passes('#', '0', 'N', 'N')
            2 (1): compute name = nullif(trim(name), '-'), day = kettle.with_mask(day, 'dd/MM/yyyy'), price = coalesce(kettle.with_decimal_symbol(price, ','), 0); drop name, day, price
            3 (2): append out: name, day, price, id
        "#]],
    );
}

#[test]
fn sort_can_ignore_case() {
    let fields = "fields{field{name=name;ascending=Y;case_sensitive=N;} field{name=id;ascending=Y;case_sensitive=N;}}";
    check_step(
        "SortRows",
        fields,
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): sort by lower(name) NULLS FIRST, id NULLS FIRST
            2 (1): append out: id, name, amount
        "#]],
    );
    check_step(
        "SortRows",
        &format!("unique_rows=Y;{fields}"),
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): compute name = lower(name)
            2 (1): sort by name NULLS FIRST, id NULLS FIRST
            3 (2): distinct by name, id, on sorted rows
            4 (3): drop name
            5 (4): append out: id, name, amount
        "#]],
    );
}

#[test]
fn variable_gets_its_default_for_null() {
    check_step(
        "SetVariable",
        "fields{field{field_name=name;variable_name=WHO;default_value=nobody;}}",
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): replace WHO (variable): value = coalesce(name, 'nobody')
            2 (1): append out: id, name, amount
        "#]],
    );
}

#[test]
fn dimension_can_take_its_start_date_from_a_field() {
    let settings = "table=dim;update=Y;use_start_date_alternative=Y;start_date_alternative=column_value;\
        start_date_field_name=name; fields{key{name=id;lookup=id;} date{from=since;to=until;} return{name=key;}}";
    check_step(
        "DimensionLookup",
        settings,
        expect![[r#"
            0: read orders.csv (file): id, name, amount; order of fields = id, name, amount
            1 (0): upsert dim: id (on insert), since = kettle.start_date(name, current_timestamp()), until = current_timestamp(), key = kettle.next_key() (on insert); where id = id, since <= current_timestamp(), until > current_timestamp(); returning key
            2 (1): append out: id, name, amount, key
        "#]],
    );
}
