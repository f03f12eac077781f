//! What one statement asks for.

use std::rc::Rc;

use braid_schema::{Column, Diagnostic, Dialect, FileFormat};
use sqlparser::ast;
use sqlparser::tokenizer::Token as TokenKind;

use super::cursor::{Cursor, Token};
use super::dynamic::{self, Dynamic};
use super::parse::{check_nesting, is_template_logic, parse_query, templated, unreadable};
use super::{ddl, dml, procedural, transfer};
use crate::sql::alteration::Alteration;
use crate::sql::dialect::Rules;
use crate::sql::name::Name;

pub(in crate::sql) enum Command {
    /// A query whose rows go to the client.
    Select(Box<ast::Query>),
    /// `SELECT ... INTO`, a table or variables.
    SelectInto {
        into: Vec<Name>,
        temporary: bool,
        query: Box<ast::Query>,
    },
    /// `INSERT`, `UPDATE`, `DELETE` or `MERGE`, maybe after a `WITH` list.
    Change(Box<ast::Statement>),
    Create(Create),
    Alter {
        table: Name,
        alteration: Alteration,
        fill: Fill,
    },
    Rename {
        from: Name,
        to: Name,
    },
    Drop(Name),
    Truncate(Name),
    /// A file's rows go into a table.
    Load {
        table: Name,
        columns: Vec<String>,
        file: String,
        replaces: bool,
    },
    Unload {
        query: Box<ast::Query>,
        file: String,
        format: Option<FileFormat>,
    },
    Declare(String),
    /// A variable or a type is a record, or a collection of records.
    Shape(String, Shape),
    /// Each variable gets one of the query's columns. A record gets all of them.
    Assign {
        variables: Vec<String>,
        is_record: bool,
        query: Box<ast::Query>,
    },
    /// What has just run may have set these variables.
    Lose(Rc<[String]>),
    Call(Invocation),
    Dynamic(Box<Dynamic>),
    /// Runs another file.
    Include(String),
}

pub(in crate::sql) enum Shape {
    /// None are listed if any may be.
    Fields(Vec<String>),
    /// That of a table's or a cursor's rows.
    Row(Name),
    /// That of a type, if it has one.
    Type(String),
}

/// What an added column holds in the rows that its table already has.
#[derive(Clone)]
pub(in crate::sql) enum Fill {
    Null,
    Value(Box<ast::Expr>),
    Unknown,
}

#[derive(Clone)]
pub(in crate::sql) struct Create {
    pub name: Name,
    pub kind: Kind,
    pub columns: Vec<Column>,
    /// Tables whose columns come before these.
    pub like: Vec<Name>,
    pub query: Option<Box<ast::Query>>,
    /// Whether the query's rows are stored, and not only its columns.
    pub with_rows: bool,
    pub if_absent: bool,
    /// `OR REPLACE`.
    pub replaces: bool,
    /// It is a view, which its kind does not tell if it is temporary.
    pub is_view: bool,
    /// It is a cursor or a table variable.
    pub is_local: bool,
    /// It is one of Oracle's global temporary tables.
    pub is_global: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sql) enum Kind {
    Table,
    View,
    Temporary,
}

pub(in crate::sql) struct Invocation {
    pub routine: Name,
    pub arguments: Vec<Argument>,
    /// The next command reads its results, under the routine's name.
    pub gives_rows: bool,
}

pub(in crate::sql) struct Argument {
    pub name: Option<String>,
    pub value: ast::Expr,
    /// T-SQL's `OUTPUT`.
    pub is_output: bool,
}

impl Argument {
    pub fn variable(&self) -> Option<&str> {
        match &self.value {
            ast::Expr::Identifier(name) => Some(&name.value),
            ast::Expr::Value(it) if let ast::Value::Placeholder(name) = &it.value => Some(name.trim_start_matches(':')),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.value, ast::Expr::Value(_)) && self.variable().is_none()
    }
}

impl Command {
    /// Whether it may change what a name means.
    pub fn defines(&self) -> bool {
        use Command::*;
        matches!(self, Create(_) | SelectInto { .. } | Alter { .. } | Drop(_) | Declare(_))
    }

    /// The table that it may make.
    pub fn made(&self) -> Option<&Name> {
        match self {
            Self::Create(create) => Some(&create.name),
            Self::SelectInto { into, .. } => into.first(),
            Self::Rename { to, .. } => Some(to),
            _ => None,
        }
    }
}

impl Create {
    pub(super) fn new(name: Name, kind: Kind) -> Self {
        Self {
            name,
            kind,
            columns: Vec::new(),
            like: Vec::new(),
            query: None,
            with_rows: true,
            if_absent: false,
            replaces: false,
            is_view: false,
            is_local: false,
            is_global: false,
        }
    }
}

/// Statements that begin with these words move no data.
const INERT: &str = "USE GRANT REVOKE DENY COMMIT ROLLBACK SAVE SAVEPOINT RELEASE BEGIN START PRINT RAISERROR THROW RAISE \
    SIGNAL RESIGNAL COMMENT ANALYZE ANALYSE VACUUM REINDEX CLUSTER CHECKPOINT DBCC LOCK UNLOCK FLUSH OPTIMIZE SHOW \
    DESCRIBE DESC EXPLAIN PRAGMA RESET DISCARD CLOSE DEALLOCATE WAITFOR GOTO BREAK CONTINUE EXIT LEAVE ITERATE NULL GET \
    MSCK REFRESH INVALIDATE COMPUTE UNCACHE ADD INSTALL ATTACH DETACH LISTEN NOTIFY ASSERT ENABLE DISABLE UNSET PURGE QUIT";

/// None if the statement moves no data and defines nothing that flows use.
pub(super) fn read_commands(tokens: &[Token], rules: Rules) -> Result<Vec<Command>, Diagnostic> {
    check_nesting(tokens)?;
    let at = Cursor::new(tokens);
    if let Some(assignment) = procedural::assignment(tokens, rules) {
        return assignment;
    }
    match at.word(0).to_ascii_uppercase().as_str() {
        "UPDATE" if at.sees(1, "STATISTICS") => Ok(Vec::new()),
        "INSERT" if at.sees(1, "OVERWRITE") && at.sees(2, "LOCAL DIRECTORY") => transfer::directory(at, rules),
        "SELECT" | "WITH" | "VALUES" | "TABLE" | "FROM" | "INSERT" | "REPLACE" | "UPDATE" | "DELETE" | "MERGE" => {
            dml::read(tokens, rules)
        }
        "PIVOT" | "UNPIVOT" => Ok(vec![Command::Select(parse_query(tokens, rules)?)]),
        "DECLARE" if at.sees(1, "GLOBAL LOCAL") && at.sees(2, "TEMPORARY") => ddl::create(at, rules),
        "EXPORT" if at.sees(1, "DATA") => transfer::export(at, rules),
        "CREATE" | "CACHE" => ddl::create(at, rules),
        "ALTER" => ddl::alter(at, rules),
        "RENAME" => ddl::rename(at),
        "DROP" => Ok(ddl::drop(at)),
        "TRUNCATE" => ddl::truncate(at),
        "COPY" | "BULK" | "LOAD" => transfer::copy(at, rules),
        "DECLARE" | "LET" => procedural::declaration(&tokens[1..], rules),
        "SET" => procedural::set(&tokens[1..], rules),
        "OPEN" | "FETCH" => procedural::cursor_step(at, rules),
        "PREPARE" if at.sees(2, "FROM") => dynamic::prepare(at, rules),
        "FORALL" => {
            let mut rest = at;
            rest.until_word("INSERT UPDATE DELETE MERGE EXECUTE");
            Ok([Command::Declare(at.word(1).to_owned())].into_iter().chain(read_commands(rest.rest, rules)?).collect())
        }
        "RETURN" => procedural::returned(&tokens[1..], rules),
        "EXEC" | "EXECUTE" | "CALL" | "PERFORM" => procedural::call(at, rules),
        _ if at.at(INERT) => Ok(Vec::new()),
        _ if *at.kind(0) == TokenKind::LParen => Ok(vec![Command::Select(parse_query(tokens, rules)?)]),
        _ if tokens.windows(2).any(is_template_logic) => Err(templated()),
        _ if rules.is(Dialect::Oracle) => procedural::call(at, rules),
        _ => Err(unreadable(format!("no known statement begins with `{}`", at.kind(0)))),
    }
}
