//! What is masked in each format, and what must stay.

use braid_schema::Format;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{MASK, remove};

/// The secrets are those between `«` and `»`. They, and nothing else, must give way to the mask.
fn check(format: Format, cases: &[&str]) {
    let mut wrong = Vec::new();
    for case in cases {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(index, part)| if index % 2 == 0 { part } else { MASK }).collect();
        let found = remove(format, &case.replace(['«', '»'], "")).unwrap();
        if found != expected || remove(format, &found).unwrap() != found {
            wrong.push(found);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn sql_statements_lose_their_passwords() {
    check(
        Format::Sql,
        &[
            "CREATE USER etl IDENTIFIED BY «tiger» DEFAULT TABLESPACE users;",
            "alter user etl identified by \"«new one»\" replace «old»;",
            "CREATE USER 'etl'@'%' IDENTIFIED WITH caching_sha2_password BY '«it''s»';",
            "GRANT SELECT ON dw.* TO etl IDENTIFIED BY '«x1»'; SET PASSWORD FOR 'etl'@'%' = '«x2»';",
            "SELECT 1; CREATE ROLE etl LOGIN ENCRYPTED PASSWORD '«tiger»' VALID UNTIL '2030-01-01';",
            "CREATE USER IF NOT EXISTS etl PASSWORD = '«x»'; CREATE OR REPLACE STAGE s CREDENTIALS = (AWS_TOKEN = '«x»')",
            "COPY INTO 's3://b' FROM (SELECT a FROM t WHERE b) CREDENTIALS = (AZURE_SAS_TOKEN = '«x»')",
            "SET hivevar:db_password=«x»; SET fs.s3a.secret.key=«x»;\nDEFINE pwd = «x»\nSET app.password TO '«x»'",
            "SELECT 'it\\'s';\n# don't\nCREATE USER etl IDENTIFIED BY '«x»';",
            "SELECT 'C:\\' FROM t;\nPROMPT don't\nALTER ROLE etl PASSWORD '«x»';",
            "ALTER ROLE etl PASSWORD $$«tiger»$$",
            "CREATE LOGIN etl WITH PASSWORD = N'«tiger»', CHECK_POLICY = OFF",
            "CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'etl', SECRET = '«sv=1&sig=2»'",
            "EXEC sp_addlinkedsrvlogin @rmtuser = 'etl', @rmtpassword = '«tiger»'",
            "DECLARE @DbPwd AS NVARCHAR(128) = '«tiger»'; SELECT @DbPwd = '«lion»'",
            "COPY t FROM 's3://b/k' CREDENTIALS '«aws_access_key_id=a;aws_secret_access_key=b»' CSV",
            "COPY INTO t FROM @s CREDENTIALS = (AWS_KEY_ID = '«a»' AWS_SECRET_KEY = '«b»')",
            "CREATE TABLE t USING jdbc OPTIONS (user \"etl\", password \"«tiger»\", 'fs.s3a.secret.key' = '«k»')",
            "SET s3_secret_access_key = '«k»'; UPDATE account SET password = '«tiger»' WHERE id = 1",
            "SELECT pgp_sym_encrypt(concat(a, 'b'), '«k»'), DecryptByPassPhrase('«k»', a) FROM t",
            "SELECT * FROM OPENROWSET('SQLOLEDB', 'host';'etl';'«tiger»', 'SELECT 1')",
            "EXEC('CREATE LOGIN etl WITH PASSWORD = ''«tiger»''')",
            "CONNECT scott/«tiger»@orcl\n:setvar Password «tiger»\n.LOGON prod/etl,«tiger»;",
            "-- password: «tiger»\n/* CREATE USER etl IDENTIFIED BY «tiger»*/",
        ],
    );
}

#[test]
fn connection_strings_and_urls_lose_theirs() {
    check(
        Format::Sql,
        &[
            "SELECT * FROM dblink('host=db user=etl password=«tiger» port=5432', 'SELECT 1')",
            "SELECT * FROM OPENDATASOURCE('MSOLEDBSQL', 'Server=db;Pwd=«a b&c»;Uid=etl')",
            "ATTACH 'Driver={SQL Server};PWD=«{a;b}»;AccountKey=«bXlrZXkx0==»'",
            "ATTACH 'postgresql://etl:«p@ss»@db:5432/dw'; ATTACH 'ftp://a@b.example:«w/o:rd»@host/a@b'",
            "ATTACH 'jdbc:mysql://db:3306/dw?user=a@b&password=«tiger»&ssl=true&token=«abc»'",
            "ATTACH 'jdbc:oracle:thin:scott/«tiger»@db:1521:orcl'",
            r#"SELECT http('{"api_key": "«k»", "Authorization": "«Bearer abcdef1234567890»"}')"#,
        ],
    );
}

#[test]
fn columns_and_references_keep_their_meaning() {
    check(
        Format::Sql,
        &[
            "CREATE TABLE account (password VARCHAR(64) NOT NULL, token TEXT DEFAULT 'none', api_key TEXT)",
            "SELECT password, password \"Secret\", token 'word' FROM account WHERE password = 'expired' OR pwd <> ''",
            "SELECT 1 FROM a JOIN b ON a.password=b.password WHERE CASE WHEN secret = 'top' THEN 1 END = 1",
            "UPDATE a SET password=b.password, \"pwd\" = \"b\".\"pwd\", account_key = '-1', password_status = 'old'",
            "INSERT INTO a (\"password\", \"mail\") SELECT md5(password), 'Password: wrong' FROM b",
            "SELECT 1 FROM log WHERE url LIKE '%?token=abc%' AND kind IN ('password', 'token')",
            "DELETE FROM secret \"s\" WHERE a::timestamp with time zone < b OR password = 'old'",
            "ALTER TABLE a RENAME COLUMN password TO \"digest\"",
            "EXEC('UPDATE a SET password=b.password FROM b')",
            "CREATE USER etl IDENTIFIED BY ${pw}; CREATE LOGIN etl WITH PASSWORD = '$(pw)'",
            "ATTACH 'sftp://${user}:${password}@host/a'; ATTACH 'http://host:80/a@b?pwd=${pw}'",
            "SET @link = 'Server=db;Password=' + @pwd + ';'; SET first_pass = '1'",
        ],
    );
}

#[test]
fn settings_parameters_and_scripts_of_steps() {
    check(
        Format::Kettle,
        &[
            "<c><username>etl</username><password>«Encrypted 2be98afc86aa7f2e4»</password></c>",
            "<s><httpPassword>«a&amp;b»</httpPassword><openAiApiKey>«<![CDATA[k]]>k»</openAiApiKey></s>",
            "<s><anything>«Encrypted 2be98afc86aa7f2e4»</anything><option property='ssl.key.password' value='«x»'/></s>",
            "<s a='>' secret=\"«x»\"><property name='db.password'>«x»</property></s>",
            "<parameter><name>DB_PASS</name><default_value>«x»</default_value><description>d</description></parameter>",
            "<parameter><name>vfs.sftp.authkeypassphrase.10.0.0.1</name><default_value>«x»</default_value></parameter>",
            "<attribute><code>EXTRA_OPTION_MYSQL.password</code><attribute>«x»</attribute></attribute>",
            "<field><variable_name>HF_TOKEN</variable_name><variable_value>«x»</variable_value></field>",
            "<s><type>Constant</type><fields><field><name>password</name><nullif>«x»</nullif></field></fields></s>",
            "<s><fields><field><name>a</name></field><field><name>pwd</name></field></fields>\
             <data><line><item>1</item><item>«x»</item></line></data></s>",
            r#"<value>[{"id":"hdfsPassword","value":"«x»"},{"id":"host","value":"h"}]</value>"#,
            "<e><type>SHELL</type><script>export PGPASSWORD=«x»\nmysql -uetl -p«x» -P3306; tool --password «x»</script></e>",
            r#"<jsScript_script>var pwd = "«x»"; setVariable("db_password", "«x»", "r"); var password=row.pwd;</jsScript_script>"#,
            "<s><!-- <password>«x»</password> --><note>Log in with password: «x»</note></s>",
            "<sql>CREATE USER etl IDENTIFIED BY «x»;\nSELECT 1 FROM a, b WHERE a.pwd=b.pwd AND 1 &lt; 2</sql>",
        ],
    );
}

#[test]
fn steps_that_only_handle_such_columns_are_untouched() {
    check(
        Format::Hop,
        &[
            "<c><password>&#x24;&#x7b;PW&#x7d;</password><pwd>%%PW%%</pwd><usetoken>Y</usetoken><password/></c>",
            "<s><passwordField>pw</passwordField><key>customer_id</key><token_name>claim</token_name></s>",
            "<field><name>password</name><rename>secret</rename><type>String</type></field>",
            "<s><type>IfNull</type><fields><field><name>password</name><value>unset</value></field></fields></s>",
            "<parameter><name>ACCOUNT_KEY</name><default_value>-1</default_value></parameter>",
        ],
    );
}

#[test]
fn escaped_and_long_secrets_leave_the_lines_in_place() {
    let masked = |xml| remove(Format::Kettle, xml).unwrap();
    assert_eq!(masked("<a>ftp&#x3a;&#47;&#47;u&#x3a;x&#x40;h&#xa;b\nc</a>"), "<a>ftp://u:REDACTED@h\nb&#xa;c</a>");
    assert_eq!(
        masked("<a pwd='x\ny'><secret>x\ny</secret></a>"),
        "<a pwd='REDACTED'\n><secret>REDACTED<!--\n--></secret></a>"
    );
}

#[test]
fn xlm_parameters() {
    check(
        Format::Xlm,
        &[
            "<param><ptype>password</ptype><expr><rightop>«x»</rightop></expr></param>",
            "<param><ptype>connection</ptype><expr><rightop>host=db password=«x»</rightop></expr></param>",
            "<param><ptype>join_cond</ptype><expr><rightop>a.password=b.password</rightop></expr></param>",
        ],
    );
}

#[test]
fn braid_json() {
    check(
        Format::Braid,
        &[
            r#"{"parameters": {"DB_PASSWORD": "«x\"y»", "API_KEY": "${KEY}", "HOST": "db"}}"#,
            r#"{"arguments": {"pwd": {"literal": {"text": "«x»"}}, "user": {"literal": {"text": "etl"}}}}"#,
            r#"{"dataset": {"namespace": "mysql://etl:«x»@db", "name": "password"}}"#,
            r#"{"settings": {"sql": "ALTER ROLE etl PASSWORD '«x»'"}, "unknown": {"text": "a.pwd=b.pwd"}}"#,
        ],
    );
}

#[test]
fn dbt_code_loses_its_secrets_and_keeps_its_columns() {
    check(
        Format::Dbt,
        &[
            r#"{"compiled_code": "-- users\nselect token, api_key from a join b on a.password = b.password"}"#,
            r#"{"compiled_code": "/* a */ select pgp_sym_decrypt(card, '«x»') from a where secret = 'no'"}"#,
            r#"{"raw_code": "{% if a %}{% set api_key = '«x»' %}{% endif %} {{ env_var('DB_PASSWORD', '«hunter2»') }}"}"#,
            r#"{"raw_code": "def model(dbt, s):\n  if a:\n    password = \"«x»\"  # old password: «hunter2»\n  token = a.token"}"#,
            r#"{"post-hook": [{"sql": "alter user etl password '«x»'"}], "meta": {"slack_token": "«x»"}}"#,
            r#"{"parent_map": {"model.shop.password_resets": ["model.shop.users", "seed.shop.codes"]}}"#,
            r#"{"columns": {"password": {"name": "password", "data_type": "text"}}, "unique_key": "api_key"}"#,
        ],
    );
}

#[test]
fn a_secret_that_dbt_has_compiled_in_goes_from_every_model() {
    let raw = "select md5(a || '{{ env_var('HASH_SECRET') }}'), md5(a || 'x'), '{{ var('region') }}' from t";
    let compiled = "select md5(a || '«pepper»'), md5(a || 'x'), 'eu' from t";
    let manifest = format!(
        r#"{{"nodes": {{"reader": {{"compiled_code": "with e as ({compiled}) select pepper from e"}},
            "ephemeral": {{"compiled_code": "{compiled}", "raw_code": "{raw}"}}}}}}"#
    );
    check(Format::Dbt, &[&manifest]);
}

#[test]
fn a_setting_may_be_a_name_beside_a_value() {
    let variables = r#"[{"name": "DB_PASSWORD", "value": "«x»"}, {"name": "password"}, {"value": "kept"}]"#;
    check(Format::Openlineage, &[variables]);
}

fn scraps() -> impl Strategy<Value = String> {
    const SCRAPS: &str = "password|=|'|\"|é|\n| |;|--|/*|*/|//|a://u:|@|x1|identified by |(|,|${|}|&|<|>|\\|:|N|\
        -----BEGIN PRIVATE KEY-----|mysql -p|rem |# ";
    prop::collection::vec(prop::sample::select(SCRAPS.split('|').collect::<Vec<_>>()), 0..16).prop_map(|it| it.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn lines_and_well_formedness_survive(text in scraps()) {
        let escaped = quick_xml::escape::escape(&text);
        let xml = format!("<a b='{escaped}'><sql>{escaped}</sql><script><![CDATA[{text}]]></script><note>{escaped}</note></a>");
        let json = serde_json::json!({ "name": text, "sql": text }).to_string();
        for (format, source) in [(Format::Sql, &text), (Format::Kettle, &xml), (Format::Braid, &json)] {
            let masked = remove(format, source).unwrap();
            prop_assert_eq!(masked.matches('\n').count(), source.matches('\n').count());
            prop_assert!(format != Format::Kettle || crate::xml::parse(&masked).is_ok());
            prop_assert!(format != Format::Braid || serde_json::from_str::<serde_json::Value>(&masked).is_ok());
        }
    }
}

#[test]
fn passwords_in_computed_fields_and_commands_and_under_other_names_go() {
    check(
        Format::Kettle,
        &[
            "<step><keyfilepass>«tiger»</keyfilepass><bypass>fast</bypass><senha>«tigre»</senha></step>",
            "<parameter><name>FTPPASS</name><default_value>«tiger»</default_value></parameter>",
            "<parameter><name>DB_PW</name><default_value>«tiger»</default_value></parameter>",
            "<field><name>Authorization</name><value>«Basic dXNlcjpwYXNz»</value></field>",
            "<calculation><field_name>password</field_name><calc_type>CONSTANT</calc_type><field_a>«x»</field_a></calculation>",
            "<calculation><field_name>password</field_name><calc_type>COPY_FIELD</calc_type><field_a>x</field_a></calculation>",
            "<formula><field_name>api_key</field_name><formula_string>\"«tiger»\"</formula_string></formula>",
            "<formula><field_name>api_key</field_name><formula_string>other.trim()</formula_string></formula>",
            "<class_source>c = DriverManager.getConnection(url, \"scott\", \"«tiger»\");</class_source>",
            "<command>kitchen.sh -user=etl -pass=«tiger» -job=load; Pan.bat /pass:«lion» /pass:${PASS}</command>",
        ],
    );
}
