//! A script's statements, and the blocks, branches and loops around them.

use std::collections::{HashMap, HashSet};

use braid_schema::{Diagnostic, Dialect, Limit};
use sqlparser::tokenizer::Token as Kind;

use super::bind_cursors::bind_cursors;
use super::boundary::statement_length;
use super::command::{Command, read_commands};
use super::cursor::{BATCH_END, BODY_END, BODY_START, Cursor, Token, ends_statement, is};
use super::enclosing::{Declarations, Repeats, Shared};
use super::jumps::{branch_after_jumps, is_lone_assignment};
use super::parse::too_deep;
use super::procedural::{declaration, loop_variable};
use super::transfer::client_command;
use crate::sql::dialect::Rules;
use crate::sql::name::Name;

pub(in crate::sql) struct Script<'a> {
    pub nodes: Vec<Node<'a>>,
    pub routines: Vec<Routine<'a>>,
}

/// A procedure, function or trigger.
pub(in crate::sql) struct Routine<'a> {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// It is a function of one value.
    pub gives_value: bool,
    /// The names that a table function gives its columns.
    pub columns: Vec<String>,
    /// The table whose changes run a trigger.
    pub trigger_on: Option<Name>,
    pub line: Option<u32>,
    pub body: Vec<Node<'a>>,
}

pub(in crate::sql) struct Parameter {
    /// As spelled.
    pub name: String,
    pub default: Option<String>,
    /// A variable that is given for it gets its value, without the call saying so.
    pub is_output: bool,
}

pub(in crate::sql) enum Node<'a> {
    Statement(Statement<'a>),
    /// Runs the first case whose condition holds, again and again if it `repeats`.
    Choice {
        head: &'a [Token],
        cases: Vec<(Condition<'a>, Vec<Node<'a>>)>,
        repeats: bool,
    },
}

pub(in crate::sql) struct Statement<'a> {
    pub tokens: &'a [Token],
    pub commands: Result<Vec<Command>, Diagnostic>,
}

pub(in crate::sql) enum Condition<'a> {
    Expression(&'a [Token]),
    /// What is no expression, such as an exception or the head of a `FOR` loop.
    Other(&'a [Token]),
    Otherwise,
}

pub(in crate::sql) fn read_script(tokens: &[Token], rules: Rules) -> Script<'_> {
    let mut reader = Reader {
        cursor: Cursor::new(tokens),
        rules,
        depth: 0,
        routines: Vec::new(),
        packages: HashMap::new(),
        repeats: Repeats::default(),
    };
    let mut nodes = Vec::new();
    while !reader.cursor.is_done() {
        nodes.extend(reader.batch());
        reader.cursor.take(1);
    }
    let Reader { mut routines, mut repeats, .. } = reader;
    bind_cursors(&mut nodes, &[], rules, &mut repeats);
    routines.iter_mut().for_each(|it| bind_cursors(&mut it.body, &it.parameters, rules, &mut repeats));
    Script { nodes, routines }
}

/// In the order of the text, those in branches and loops included.
pub(in crate::sql) fn statements<'n, 'a>(nodes: &'n [Node<'a>]) -> Vec<&'n Statement<'a>> {
    let of_node = |node: &'n Node<'a>| match node {
        Node::Statement(statement) => vec![statement],
        Node::Choice { cases, .. } => cases.iter().flat_map(|(_, body)| statements(body)).collect(),
    };
    nodes.iter().flat_map(of_node).collect()
}

/// Those of the [`statements`] that can be read.
pub(in crate::sql) fn commands<'n>(nodes: &'n [Node<'_>]) -> impl Iterator<Item = &'n Command> {
    statements(nodes).into_iter().flat_map(|statement| statement.commands.iter().flatten())
}

/// The [`Name::key`] of each table that the statements may make.
pub(in crate::sql) fn made_tables(nodes: &[Node<'_>]) -> HashSet<String> {
    commands(nodes).filter_map(Command::made).map(Name::key).collect()
}

pub(super) fn statements_mut<'n, 'a>(nodes: &'n mut [Node<'a>]) -> Vec<&'n mut Statement<'a>> {
    let of_node = |node: &'n mut Node<'a>| match node {
        Node::Statement(statement) => vec![statement],
        Node::Choice { cases, .. } => cases.iter_mut().flat_map(|(_, body)| statements_mut(body)).collect(),
    };
    nodes.iter_mut().flat_map(of_node).collect()
}

pub(super) struct Reader<'a> {
    pub cursor: Cursor<'a>,
    pub rules: Rules,
    pub depth: usize,
    pub routines: Vec<Routine<'a>>,
    /// What the specification of each package declares, by its name in lower case.
    pub packages: HashMap<String, Declarations<'a>>,
    pub repeats: Repeats,
}

impl<'a> Reader<'a> {
    /// Everything up to the end of the batch or body. A word that closes no open block is passed over.
    pub fn batch(&mut self) -> Vec<Node<'a>> {
        let mut nodes = self.block();
        while !self.at_batch_end() {
            if self.cursor.at("END") {
                self.end();
            } else {
                self.cursor.take(1);
            }
            nodes.extend(self.block());
        }
        nodes
    }

    fn at_batch_end(&self) -> bool {
        self.cursor.is_done() || [BATCH_END, BODY_END].contains(self.cursor.kind(0))
    }

    fn block(&mut self) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        while !self.at_batch_end() && !self.cursor.at("END ELSE ELSIF ELSEIF EXCEPTION WHEN UNTIL") {
            self.item(&mut nodes);
        }
        nodes
    }

    /// Reads one statement or block, and takes at least one token.
    pub fn item(&mut self, nodes: &mut Vec<Node<'a>>) {
        if self.depth >= Limit::SqlDepth.get() {
            return nodes.push(self.refuse_batch());
        }
        self.depth += 1;
        self.dispatch(nodes);
        self.depth -= 1;
    }

    fn refuse_batch(&mut self) -> Node<'a> {
        let tokens = self.cursor.until(|token| token.token == BATCH_END || token.token == BODY_END);
        Node::Statement(Statement { tokens, commands: Err(too_deep()) })
    }

    fn dispatch(&mut self, nodes: &mut Vec<Node<'a>>) {
        let at = self.cursor;
        if self.cursor.eat_kind(&Kind::SemiColon) || self.label() || self.routine(nodes) {
            return;
        }
        if let Some(statement) = client_command(&mut self.cursor, self.rules, self.depth == 1) {
            return nodes.push(Node::Statement(statement));
        }
        match at.word(0).to_ascii_uppercase().as_str() {
            "BEGIN" if !begins_transaction(at) => self.compound(nodes),
            "DECLARE" if at.sees(2, "HANDLER") => self.handler(nodes),
            "DECLARE" if self.declares_in_sections() => {
                self.cursor.take(1);
                self.declaring_block(nodes);
            }
            "IF" if self.rules.is(Dialect::Tsql) => nodes.push(self.tsql_choice(false)),
            "WHILE" if self.rules.is(Dialect::Tsql) => nodes.push(self.tsql_choice(true)),
            "IF" | "CASE" => nodes.push(self.choice()),
            "WHILE" | "LOOP" | "FOR" | "FOREACH" | "REPEAT" => self.repetition(nodes),
            "DO" | "EXECUTE" if (1..4).any(|ahead| *at.kind(ahead) == BODY_START) => {
                self.cursor.until(|token| token.token == BODY_START);
                nodes.extend(self.quoted_body());
            }
            _ => {
                let tokens = self.statement_tokens();
                nodes.push(Node::Statement(Statement { tokens, commands: read_commands(tokens, self.rules) }));
            }
        }
    }

    pub fn statement_tokens(&mut self) -> &'a [Token] {
        let tokens = self.cursor.take(statement_length(self.cursor.rest, self.rules).max(1));
        self.cursor.eat_kind(&Kind::SemiColon);
        tokens
    }

    /// A dollar-quoted body and the options after it.
    pub fn quoted_body(&mut self) -> Vec<Node<'a>> {
        self.cursor.take(1);
        let nodes = self.batch();
        self.cursor.take(1);
        self.cursor.until(ends_statement);
        nodes
    }

    fn label(&mut self) -> bool {
        let length = match (self.cursor.kind(0), self.cursor.kind(1), self.cursor.kind(2)) {
            (Kind::ShiftLeft, Kind::Word(_), Kind::ShiftRight) => 3,
            (Kind::Word(_), Kind::Colon, Kind::Word(_)) if !self.cursor.at("SELECT CALL RETURN IF WHILE") => 2,
            _ => 0,
        };
        !self.cursor.take(length).is_empty()
    }

    fn declares_in_sections(&self) -> bool {
        match self.rules.0 {
            Some(Dialect::Oracle | Dialect::Snowflake) => true,
            None | Some(Dialect::Postgres) => self.depth > 1 && !self.cursor.word(1).starts_with('@'),
            Some(_) => false,
        }
    }

    /// The declarations before a `BEGIN`. If they hold routines, also the block, which may call those.
    fn declaring_block(&mut self, nodes: &mut Vec<Node<'a>>) {
        let set = self.declarations(nodes, &mut Declarations::default());
        if !set.is_empty() {
            let mut block = self.single();
            set.lose_at_calls(&mut block);
            nodes.extend(block);
        }
    }

    /// Adds to what is `declared` so far, and gives the variables among it that the routines declared here set.
    pub fn declarations(&mut self, nodes: &mut Vec<Node<'a>>, declared: &mut Declarations<'a>) -> Shared {
        let first = self.routines.len();
        while !self.at_batch_end() && !self.cursor.at("BEGIN END") {
            if self.cursor.at("PROCEDURE FUNCTION") {
                self.item(nodes);
            } else if !self.cursor.eat("DECLARE") && !self.cursor.eat_kind(&Kind::SemiColon) {
                let tokens = self.statement_tokens();
                let statement = Statement { tokens, commands: declaration(tokens, self.rules) };
                declared.add(&statement);
                nodes.push(Node::Statement(statement));
            }
        }
        declared.enclose(&mut self.routines[first..], self.rules, &mut self.repeats)
    }

    /// `BEGIN ... END`, with what it does on an error.
    fn compound(&mut self, nodes: &mut Vec<Node<'a>>) {
        let head = self.cursor.take(if self.cursor.sees(1, "TRY CATCH ATOMIC") { 2 } else { 1 });
        let body = self.block();
        let mut unless_handled = None;
        if head.iter().any(|token| is(token, "CATCH")) {
            nodes.push(Node::Choice { head, cases: vec![(Condition::Other(head), body)], repeats: false });
        } else if self.cursor.at("EXCEPTION") && is_lone_assignment(&body) {
            unless_handled = Some((Condition::Otherwise, body));
        } else {
            nodes.extend(body);
        }
        if self.cursor.at("EXCEPTION") {
            let head = self.cursor.take(1);
            let mut cases = Vec::new();
            while self.cursor.eat("WHEN") {
                cases.push((Condition::Other(self.head("THEN")), self.block()));
            }
            cases.extend(unless_handled);
            nodes.push(Node::Choice { head, cases, repeats: false });
        }
        self.end();
    }

    /// MySQL's `DECLARE ... HANDLER FOR condition statement`.
    fn handler(&mut self, nodes: &mut Vec<Node<'a>>) {
        let head = self.cursor.until(|it| ends_statement(it) || is(it, "BEGIN SET INSERT UPDATE DELETE CALL SELECT"));
        nodes.push(Node::Choice { head, cases: vec![(Condition::Other(head), self.single())], repeats: false });
    }

    pub fn single(&mut self) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        if !self.at_batch_end() {
            self.item(&mut nodes);
        }
        nodes
    }

    fn tsql_choice(&mut self, repeats: bool) -> Node<'a> {
        let head = &self.cursor.rest[..1];
        let mut cases = Vec::new();
        loop {
            let mut condition = Cursor::new(&self.cursor.rest[1..statement_length(self.cursor.rest, self.rules)]);
            let condition = condition.until_word("RENAME");
            self.cursor.take(1 + condition.len());
            let body = self.single();
            cases.push((Condition::Expression(condition), if repeats { branch_after_jumps(body) } else { body }));
            self.cursor.eat_kind(&Kind::SemiColon);
            if repeats || !self.cursor.eat("ELSE") {
                break;
            }
            if !self.cursor.at("IF") {
                cases.push((Condition::Otherwise, self.single()));
                break;
            }
        }
        Node::Choice { head, cases, repeats }
    }

    /// `IF ... END IF` and `CASE ... END CASE`.
    fn choice(&mut self) -> Node<'a> {
        let head = &self.cursor.rest[..1];
        let has_operand = self.cursor.eat("CASE")
            && !self.cursor.until(|token| ends_statement(token) || is(token, "WHEN")).is_empty();
        let mut cases = Vec::new();
        while self.cursor.eat("IF ELSIF ELSEIF WHEN") {
            let test = self.head("THEN");
            cases.push((if has_operand { Condition::Other(test) } else { Condition::Expression(test) }, self.block()));
        }
        if self.cursor.eat("ELSE") {
            cases.push((Condition::Otherwise, self.block()));
        }
        self.end();
        Node::Choice { head, cases, repeats: false }
    }

    fn repetition(&mut self, nodes: &mut Vec<Node<'a>>) {
        let at = self.cursor;
        let head = if at.at("LOOP REPEAT") { self.cursor.take(1) } else { self.head("LOOP DO") };
        if at.at("FOR FOREACH") {
            nodes.push(Node::Statement(Statement { tokens: head, commands: loop_variable(&head[1..], self.rules) }));
        }
        let condition = if at.at("WHILE") { Condition::Expression(&head[1..]) } else { Condition::Other(head) };
        nodes.push(Node::Choice { head, cases: vec![(condition, branch_after_jumps(self.block()))], repeats: true });
        if self.cursor.eat("UNTIL") {
            self.cursor.until(|token| ends_statement(token) || is(token, "END"));
        }
        self.end();
    }

    /// What comes before the word that opens a block, which is taken too.
    fn head(&mut self, opener: &str) -> &'a [Token] {
        let head = self.cursor.until(|token| ends_statement(token) || is(token, opener));
        self.cursor.eat(opener);
        head
    }

    /// `END` and the words that say of what.
    pub fn end(&mut self) {
        if !self.cursor.eat("END") {
            return;
        }
        if self.rules.is(Dialect::Tsql) {
            self.cursor.eat("TRY CATCH");
        } else if let Some(length) = self.cursor.rest.iter().take(3).position(ends_statement) {
            self.cursor.take(length);
        } else if self.cursor.rest.len() < 3 {
            self.cursor.take(2);
        }
    }
}

fn begins_transaction(at: Cursor<'_>) -> bool {
    matches!(at.kind(1), Kind::SemiColon | Kind::EOF)
        || at.sees(1, "TRAN TRANSACTION WORK DISTRIBUTED ISOLATION DEFERRED IMMEDIATE EXCLUSIVE READ NAME")
}
