//! Format 3, the files of a project, bad input and secrets.

use expect_test::expect;

use super::drawing::pipeline;
use super::{
    NAMESPACES, ORDERS, check, computed, connection, data, data_flow, package, parameter, sql_task, task, variable,
};
use crate::canvas::testing::{import, show};
use crate::recognize_text;

#[test]
fn format_3_keeps_its_settings_in_elements() {
    let properties = |pairs: &[(&str, &str)]| {
        pairs
            .iter()
            .map(|(name, value)| format!("<DTS:Property DTS:Name='{name}'>{value}</DTS:Property>"))
            .collect::<String>()
    };
    let old = |class, name, disabled, inside: &str| {
        let own = properties(&[("ObjectName", name), ("DTSID", &format!("{{{name}}}")), ("Disabled", disabled)]);
        format!("<DTS:Executable DTS:ExecutableType='{class}'>{own}{}</DTS:Executable>", data(inside))
    };
    let string = properties(&[("ConnectionString", "Data Source=old;Initial Catalog=shop")]);
    let body = [
        format!(
            "<DTS:ConnectionManager>{}{}</DTS:ConnectionManager>",
            properties(&[("ObjectName", "shop"), ("CreationName", "OLEDB")]),
            data(&format!("<DTS:ConnectionManager>{string}</DTS:ConnectionManager>"))
        ),
        old(
            "Microsoft.SqlServer.Dts.Tasks.ExecuteSQLTask.ExecuteSQLTask, Microsoft.SqlServer.SQLTask, Version=10.0.0.0",
            "a",
            "-1",
            "<SqlTaskData Connection='shop' SqlStatementSource='DELETE FROM t'/>",
        ),
        old("SSIS.Pipeline.2", "b", "0", &pipeline(ORDERS, true)),
        format!(
            "<DTS:PrecedenceConstraint>{}<DTS:Executable IDREF='{{b}}' DTS:IsFrom='0'/><DTS:Executable IDREF='{{a}}' DTS:IsFrom='-1'/></DTS:PrecedenceConstraint>",
            properties(&[("Value", "1"), ("EvalOp", "2")])
        ),
    ];
    let text =
        format!("<DTS:Executable {NAMESPACES} DTS:ExecutableType='SSIS.Package.2'>{}</DTS:Executable>", body.concat());
    expect![[r#"
        0: start
        1 (after 0): delete t (old/shop) (disabled)
        2 (after 1.failure): call old.dtsx#b
        #b
        0: read dbo.orders (old/shop): id, name, amount
    "#]]
    .assert_eq(&show(&[("old.dtsx", &text)]));
}

fn project_parameters(parameters: &[(&str, &str, &str)]) -> String {
    let one = |(name, value, sensitive): &(&str, &str, &str)| {
        let properties = [("Sensitive", sensitive), ("Value", value), ("DataType", &"18")];
        let properties =
            properties.map(|(name, value)| format!("<SSIS:Property SSIS:Name='{name}'>{value}</SSIS:Property>"));
        format!(
            "<SSIS:Parameter SSIS:Name='{name}'><SSIS:Properties>{}</SSIS:Properties></SSIS:Parameter>",
            properties.concat()
        )
    };
    format!("<SSIS:Parameters {NAMESPACES}>{}</SSIS:Parameters>", parameters.iter().map(one).collect::<String>())
}

#[test]
fn a_package_finds_the_nearest_connection_and_parameters() {
    let text = package(&sql_task("a", "DELETE FROM t").replace("\"shop\"", "\"{6477}\""));
    let warehouse = |body: &str| connection("dw", "OLEDB", "Data Source=stored;Initial Catalog=dw", body);
    let (near, far) = (warehouse(&computed("ServerName", "@[$Project::host]")), warehouse(""));
    let [mine, theirs] = ["near", "far"].map(|host| project_parameters(&[("host", host, "0")]));
    let files = [
        ("b/load.dtsx", &*text),
        ("a/dw.conmgr", &far),
        ("b/dw.conmgr", &near),
        ("a/Project.params", &theirs),
        ("b/Project.params", &mine),
    ];
    expect![[r#"
        0: start
        1 (after 0): delete t (${$Project::host}/dw)
        {"$Project::host": Some("near")}
    "#]]
    .assert_eq(&format!("{}{:?}\n", show(&files), import(&files).unwrap().flows[0].flow.parameters));
    expect![[r#"
        Note DEFINITIONS_ONLY: the file holds no flow, but defines the connection "dw" for its project
        Note DEFINITIONS_ONLY: the file holds no flow, but defines the parameters for its project
    "#]]
    .assert_eq(&(show(&files[2..]) + &show(&files[4..])));
}

#[test]
fn a_missing_connection_has_the_name_that_any_package_knows() {
    let text = package(&sql_task("a", "DELETE FROM t").replace("\"shop\"", "\"{6477}\""));
    let other = package(
        r#"<connection connectionManagerID="{6477}:external" connectionManagerRefId="Project.ConnectionManagers[dw]"/>"#,
    );
    expect![[r#"
        0: start
        1 (after 0): delete t (dw)
        Note MISSING_CONNECTION: step "a": no file defines its connection "dw"
    "#]]
    .assert_eq(&show(&[("load.dtsx", &text), ("other.dtsx", &other)]));
}

#[test]
fn a_flat_file_keeps_its_layout() {
    let columns = [("id", "_x003B_"), ("name", "_x000D__x000A_")]
        .map(|(name, end)| format!("<DTS:FlatFileColumn DTS:ObjectName='{name}' DTS:ColumnDelimiter='{end}'/>"));
    let layout = format!(
        " DTS:Format='Delimited' DTS:TextQualifier='_x0022_'><DTS:FlatFileColumns>{}</DTS:FlatFileColumns></DTS:ConnectionManager>",
        columns.concat()
    );
    let file = connection("csv", "FLATFILE", r"\\share\a.csv", "").replace("/>", &layout);
    let drawing = "FlatFileDestination text {@connection=csv|Overwrite=true}\n< orders.out\n- orders.id>id";
    check(
        &[file, data_flow("flow", &format!("{ORDERS}{drawing}"), "")],
        expect![[r#"
        0: read dbo.orders (db/shop): id, name, amount
        1 (0): replace //share/a.csv (file): id; delimiter = ;; header = false; quote = "
    "#]],
    );
}

#[test]
fn each_kind_of_bad_file_has_its_own_message() {
    let cipher = "<EncryptedData xmlns='http://www.w3.org/2001/04/xmlenc#'><CipherData><CipherValue>c2VjcmV0</CipherValue></CipherData></EncryptedData>";
    let whole = package(&sql_task("a", "DELETE FROM t"));
    let nested = |depth| {
        package(&(0..depth).fold(data_flow("flow", ORDERS, ""), |inner, _| task("STOCK:SEQUENCE", "box", &inner)))
    };
    let texts = [
        cipher.to_owned(),
        format!("<DTS:Executable {NAMESPACES} DTS:ProtectionLevel='3'>{cipher}</DTS:Executable>"),
        format!("<DTS:Executable {NAMESPACES} DTS:ProtectionLevel='4'>c2VjcmV0</DTS:Executable>"),
        whole[..whole.len() - 30].to_owned(),
        package(""),
        package(&data_flow("flow", "", "")),
        nested(40),
        package(&(connection("dw", "OLEDB", "", cipher) + &sql_task("a", "DELETE FROM t"))),
    ];
    expect![[r#"
        Error ENCRYPTED: the file is encrypted as a whole, and can be read once it is saved with the protection level DontSaveSensitive
        Error ENCRYPTED: the file is encrypted as a whole, and can be read once it is saved with the protection level DontSaveSensitive
        Error ENCRYPTED: the file is encrypted as a whole, and can be read once it is saved with the protection level DontSaveSensitive
        Error MALFORMED_XML: the XML ends before its elements are closed, so the file may be cut short
        0: start
        Warning NO_STEPS: the package has no tasks
        0: do nothing
        Warning NO_STEPS: the data flow "flow" has no components
        Error LIMIT_EXCEEDED: the package nests more than 32 deep
        0: start
        1 (after 0): delete t (db/shop)
    "#]].assert_eq(&texts.map(|text| show(&[("a.dtsx", &text)])).concat());
    assert!(import(&[("a.dtsx", &nested(31))]).is_ok());
}

#[test]
fn secrets_are_removed_and_logic_is_not() {
    let derive = |name, code| {
        format!("DerivedColumn {name}\n> out\n- {name}:wstr:9 {{Expression={code}|FriendlyExpression={code}}}\n")
    };
    let script = r#"<ScriptProject><ProjectItem Name="a.cs">var c = "Server=a;Password=hunter2;"; var password = kept1;</ProjectItem><BinaryItem Name="a.dll">hunter2</BinaryItem></ScriptProject>"#;
    let basic = r#"<ProjectItem Name="a.vb">Dim pwd As String = "hunter2" : c = New NetworkCredential("u", "hunter2")</ProjectItem>"#;
    let run = |program, line| {
        let settings = format!("<ExecuteProcessData Executable='{program}' Arguments='{line}'/>");
        task("Microsoft.ExecuteProcess", "run", &data(&settings))
    };
    let body = [
        connection(
            "a",
            "OLEDB",
            "Data Source=kept2;User ID=sa;Password=hunter2;",
            "<DTS:Password DTS:Name='Password' Sensitive='1' Encrypted='1'>hunter2</DTS:Password>",
        ),
        connection(
            "b",
            "FTP",
            "",
            "<DTS:Property DTS:Name='ServerPassword'>hunter2</DTS:Property><CipherValue>hunter2</CipherValue>",
        ),
        connection(
            "c",
            "OLEDB",
            "",
            &(computed("Password", r#""hunter2""#)
                + &computed("ConnectionString", r#""Password=" + @kept3 + ";Pwd=hunter2;""#)),
        ),
        connection("blob", "AzureStorage", "AccountName=a;AccountKey=hunter2==", ""),
        connection("sum", "OLEDB", "", &computed("ConnectionString", r#""Password=" + "hunter2" + ";""#)),
        sql_task("link", "EXEC sp_addlinkedsrvlogin 's', 'false', NULL, 'u', 'hunter2'"),
        run("sqlplus.exe", "-s scott/hunter2@db @a.sql"),
        run("curl.exe", "-u me:hunter2 x"),
        run("cmd.exe", r"/c net use x: \\h\s /user:u hunter2"),
        run("cmd.exe", r"/c net use \\h\s hunter2 /user:u"),
        task("Microsoft.ScriptTask", "basic", &data(basic)),
        variable("FtpPassword", "hunter2"),
        variable("ApiKey", r#"="hunter2""#),
        variable("Target", "Server=kept4;Pwd=hunter2"),
        variable("PasswordFile", "kept5"),
        parameter("db_pwd", "hunter2"),
        parameter("x", "hunter2").replace("ObjectName", "Sensitive='True' DTS:ObjectName"),
        sql_task("a", "ALTER LOGIN x WITH PASSWORD = 'hunter2'; UPDATE t SET password = kept6"),
        task("Microsoft.ExpressionTask", "b", &data(r#"<ExpressionTask Expression='@[User::Password] = "hunter2"'/>"#)),
        task("Microsoft.ScriptTask", "c", &data(script)),
        task("Other.Ftp", "d", &data("<Ftp><FtpPassword Value='hunter2'/></Ftp>")),
        task(
            "Microsoft.ExecuteProcess",
            "e",
            &data("<ExecuteProcessData Executable='sqlcmd.exe' Arguments='-S kept7 -U sa -P hunter2'/>"),
        ),
        data_flow("f", &(derive("password", r#"(DT_WSTR,9)"hunter2""#) + &derive("secret", "UPPER(kept8)")), ""),
    ];
    let parameters =
        project_parameters(&[("x", "hunter2", "1"), ("SmtpPassword", "hunter2", "0"), ("host", "kept9", "0")]);
    let kept = |path, text: &str| recognize_text(path, text, None, None).unwrap().text;
    let masked = kept("a.dtsx", &package(&body.concat())) + &kept("Project.params", &parameters);
    assert!(!masked.contains("hunter2"), "{masked}");
    (1..=9).for_each(|number| assert!(masked.contains(&format!("kept{number}")), "{number}: {masked}"));
}
