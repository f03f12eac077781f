//! The secrets that are masked in a job, and the code that stays.

use super::database::stored;
use super::*;
use crate::recognize_text;

fn masked(inside: &[String], context: &[[&str; 3]]) -> (String, String) {
    let text = Job::default().node("tMysqlInput_1", inside).context(context).xml();
    (recognize_text("load_0.1.item", &text, None, None).unwrap().text, text)
}

#[test]
fn no_secret_is_left() {
    let flagged = r#"{"pin":{"flags":{"@items":[{"name":"ENCRYPT"}]},"storedValue":"hunter2"}}"#;
    let hex: String = "\"hunter2\"".bytes().map(|byte| format!("{byte:02x}")).collect();
    let inside = [
        r#"<elementParameter field="PASSWORD" name="ANY" value="hunter2=="/>"#.to_owned(),
        r#"<elementParameter field="PASSWORD" name="RAW" value="" rawValue="hunter2"/>"#.to_owned(),
        set("PASS", "\"hunter2\""),
        set("PASS_IMPLICIT_CONTEXT", "\"hunter2\""),
        set("OTHER", "enc:system.encryption.key.v1:hunter2="),
        set("URL", r#""jdbc:mysql://db/x?user=a&password=hunter2""#),
        set("CODE", r#"context.dbPassword = "hunter2"; globalMap.put("api_key", "hunter2");"#),
        table("CONTEXTPARAMS", "PARAM_NAME_COLUMN|PARAM_VALUE_COLUMN", &["password|\"hunter2\""]),
        format!(
            r#"<elementParameter name="T"><elementValue elementRef="secret" hexValue="true" value="{hex}"/></elementParameter>"#
        ),
        r#"<nodeData><mapperTableEntries name="password" expression="&quot;hunter2&quot;"/></nodeData>"#.to_owned(),
        r#"<nodeData><children name="password" expression="&quot;hunter2&quot;"/></nodeData>"#.to_owned(),
        stored(&[
            ("connection.userPassword.password", r#""\"hunter2\"""#),
            ("jdbcUrl", r#""\"jdbc:x://a:hunter2@db\"""#),
        ]),
        set("PROPERTIES", flagged),
        set("INLINECONTENT", "host;db\npassword;hunter2"),
        set("configuration.datastore.apiToken", "hunter2"),
    ];
    let (text, _) = masked(&inside, &[["pin", "Password", "hunter2"], ["db_Password", "String", "hunter2"]]);
    assert!(!text.contains("hunter2") && !text.contains(&hex), "{text}");
}

#[test]
fn logic_about_passwords_stays() {
    let inside = [
        set("PASS", "context.db_Password"),
        set("QUERY", r#""select password from users where password = '" + context.password + "'""#),
        set("CODE", "output_row.password = input_row.password.trim();"),
        table("MAPPING", "SCHEMA_COLUMN|QUERY", &["password|\"user/password\""]),
        table("CONTEXTPARAMS", "PARAM_NAME_COLUMN|PARAM_VALUE_COLUMN", &["password|context.password"]),
        r#"<nodeData><mapperTableEntries name="password" expression="row1.password"/></nodeData>"#.to_owned(),
        stored(&[("password", r#""context.password""#)]),
    ];
    let (text, original) = masked(&inside, &[]);
    assert_eq!(text, original);
}
