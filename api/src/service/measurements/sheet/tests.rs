//! Statistics as tools and spreadsheets write them.

use super::{Decimal, SheetOptions, read};

const MARCH: i64 = 1_772_402_400_000_000;

/// Each row that was read, and then each problem.
fn rows(text: &str, options: &SheetOptions) -> Vec<String> {
    let (entries, receipt) = read(text, options).unwrap();
    let entries = entries.iter().map(|it| {
        let report = &it.report;
        format!("{} {:?} {:?} {:?} {:?}", report.step, it.at, report.rows_in, report.rows_out, report.seconds)
    });
    entries.chain(receipt.problems.iter().map(|it| format!("{}: {}", it.place, it.message))).collect()
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let expected = [format!("keep, paid Some({MARCH}) [Some(1200000)] Some(1500) Some(90.5)")];
    for text in [
        "flow,run,at,step,rows_in,rows_out,seconds\na,1,2026-03-01T22:00:00Z,\"keep, paid\",1200000,1500,90.5",
        "\u{feff}sep=;\r\nNightly runs;;\r\n\r\nFlow;Run ID;Date;Step Name;Rows In;Rows Out;Duration (s);\r\n;;;\r\n\
         a;1;01.03.2026 22:00;keep, paid;1.200.000;1.500;90,5;\r\n",
        "STEP\tFLOW\tRUN\tAT\tROWS-IN\tROWS\tTIME_MS\r keep, paid \ta\t1\t2026-03-01 23:00:00+01:00\t1 200 000\t1500.0\t90500\r",
        "flow|run|at|step|rowsIn|rowsOut|time\n# note\na|1|1772402400|keep, paid|1.2E+06|1,500|0:01:30.5\n",
        "flow,run,at,step,rows_in,rows_out,seconds\na,1,\"March 1, 2026 10:00 PM\",\"keep, paid\",\"1,200,000\",1500,90.5 s",
    ] {
        assert_eq!(rows(text, &SheetOptions::default()), expected, "{text}");
    }
}

#[test]
fn a_run_keeps_its_id_when_a_spreadsheet_gives_it_a_fraction() {
    let (entries, _) = read("flow,run,seconds\na,12.0,1\na,1.10,1", &SheetOptions::default()).unwrap();
    assert_eq!(entries.iter().map(|it| it.run.as_deref()).collect::<Vec<_>>(), [Some("12"), Some("1.10")]);
}

#[test]
fn an_unreadable_row_is_named_by_its_line() {
    let text = "Title\r\nflow,run,step,rows,seconds\r\n\r\na,1,x,-5,1\r\na,1,x,1.5,1\r\na,1,x,many,1\r\na,1,x,1,1,5\r\n\
        a,1,x,18446744073709551616,1\r\na,1,x,18446744073709551615,n/a";
    assert_eq!(
        rows(text, &SheetOptions::default()),
        [
            "x None [] Some(18446744073709551615) None",
            "line 4: \"-5\" in the column rows is negative",
            "line 5: \"1.5\" in the column rows is not a whole number from 0 to 18446744073709551615",
            "line 6: \"many\" in the column rows is no number",
            "line 7: it has 6 values for 5 columns: quote a value that holds the delimiter",
            "line 8: \"18446744073709551616\" in the column rows is not a whole number from 0 to 18446744073709551615",
        ]
    );
    assert!(read("a,b\n1,2", &SheetOptions::default()).is_err());
    assert!(read("step,seconds,ms\nx,1,2", &SheetOptions::default()).is_err());
}

#[test]
fn what_is_ambiguous_is_refused_until_an_option_or_another_row_settles_it() {
    let text = "flow;at;step;seconds\na;01/03/2026 22:00;x;1,250\n";
    let settled = format!("x Some({MARCH}) [] None Some(1.25)");
    assert!(rows(text, &SheetOptions::default())[0].contains("its day or its month first"));
    let mut options = SheetOptions { day_first: Some(true), ..SheetOptions::default() };
    assert!(rows(text, &options)[0].contains("decimal point or comma"));
    options.decimal = Some(Decimal::Comma);
    assert_eq!(rows(text, &options)[0], settled);
    assert_eq!(rows(&format!("{text}a;13/03/2026;x;0,5"), &SheetOptions::default())[0], settled);
}

#[test]
fn a_file_that_is_cut_anywhere_gives_rows_or_a_refusal() {
    let text = "Läufe\nflow;run;at;step;rows_in_2;path;rows;seconds\n\"a\";1;1.3.26 22:00:00,5 +0100;\"x\ny\";1’000;é;−1;1e3 ms\n";
    for end in (0..=text.len()).filter(|end| text.is_char_boundary(*end)) {
        if let Ok((entries, receipt)) = read(&text[..end], &SheetOptions::default()) {
            assert!(entries.len() + receipt.problems.len() <= 1, "{}", &text[..end]);
        }
    }
}
