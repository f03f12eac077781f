//! Says in other words what sqlparser does not read, and leaves out what steers the engine but not the rows.

use braid_schema::Dialect;
use sqlparser::tokenizer::Token as Kind;

use super::cursor::{Cursor, Token, is, name_tokens, outermost, spell, split_commas, word};
use crate::sql::dialect::Rules;
use crate::sql::name::Name;

/// A function that stands for code which the model cannot hold. Its argument is that code.
pub(in crate::sql) const UNREAD: &str = "\u{2026}unread";
/// A function among the aggregates of a `PIVOT`, whose arguments are the columns to group by.
pub(in crate::sql) const PIVOT_KEYS: &str = "\u{2026}keys";
/// A query of a `WITH` list that holds the `SEARCH` and `CYCLE` clauses of the one before it, and their columns.
pub(in crate::sql) const TRAVERSAL: &str = "\u{2026}traversal";
/// A function that gives its first argument with a part set to its last.
const WITH_PART: &str = "\u{2026}set";

const HINTS: &str = "NOLOCK TABLOCK TABLOCKX HOLDLOCK UPDLOCK ROWLOCK PAGLOCK XLOCK READPAST READUNCOMMITTED \
    READCOMMITTED REPEATABLEREAD SERIALIZABLE NOWAIT NOEXPAND FORCESEEK FORCESCAN INDEX";
const AFTER_VALUE: &str =
    "FROM WHERE OUTPUT WHEN OPTION RETURNING INTO GROUP HAVING ORDER LIMIT UNION EXCEPT INTERSECT";

/// The tokens must be within the limit on nesting.
pub(super) fn reword(tokens: &[Token], rules: Rules) -> Vec<Token> {
    let mut rewording =
        Rewording { rules, at: Cursor::new(tokens), said: Vec::with_capacity(tokens.len()), open: Vec::new() };
    while let Some(token) = rewording.at.rest.first() {
        let before = rewording.at;
        if rewording.phrase(token).is_none() {
            rewording.at = before;
            rewording.copy();
        }
    }
    rewording.said
}

struct Rewording<'a> {
    rules: Rules,
    at: Cursor<'a>,
    said: Vec<Token>,
    /// The brackets around the place.
    open: Vec<&'a Kind>,
}

/// `None` if the words at hand are not the phrase, in which case nothing has been said.
type Said = Option<()>;

fn when(condition: bool) -> Said {
    condition.then_some(())
}

impl<'a> Rewording<'a> {
    fn copy(&mut self) {
        let token = &self.at.take(1)[0];
        match token.token {
            Kind::LParen | Kind::LBracket | Kind::LBrace => self.open.push(&token.token),
            Kind::RParen | Kind::RBracket | Kind::RBrace => _ = self.open.pop(),
            _ => {}
        }
        self.said.push(token.clone());
    }

    /// Says the words and signs of the text, and for each `_` in it the next part, reworded.
    fn say(&mut self, text: &str, parts: &[&[Token]]) -> Said {
        let mut parts = parts.iter();
        for piece in text.split(' ') {
            let kind = match piece {
                "_" => {
                    self.said.extend(reword(parts.next().expect("each gap has a part"), self.rules));
                    continue;
                }
                "(" => Kind::LParen,
                ")" => Kind::RParen,
                "," => Kind::Comma,
                "." => Kind::Period,
                "*" => Kind::Mul,
                "=" => Kind::Eq,
                "->" => Kind::Arrow,
                word => Kind::make_word(word, None),
            };
            self.said.push(Token::wrap(kind));
        }
        Some(())
    }

    fn follows(&self, words: &str) -> bool {
        self.said.last().is_some_and(|last| is(last, words))
    }

    fn follows_kind(&self, kind: &Kind) -> bool {
        self.said.last().is_some_and(|last| last.token == *kind)
    }

    fn skip(&mut self, phrases: &[&str]) -> Said {
        when(phrases.iter().any(|phrase| self.at.eat_phrase(phrase)))
    }

    /// Takes the tokens up to a stop, or to the end of the parentheses around them.
    fn until(&mut self, stop: impl Fn(&Token) -> bool) -> &'a [Token] {
        self.at.until(|token| token.token == Kind::RParen || stop(token))
    }

    fn value(&mut self) -> &'a [Token] {
        self.until(|token| token.token == Kind::Comma || is(token, AFTER_VALUE))
    }

    fn phrase(&mut self, token: &Token) -> Said {
        let rules = self.rules;
        match &token.token {
            Kind::Word(_) if *self.at.kind(1) == Kind::Colon && rules.is(Dialect::Duckdb) => self.leading_alias(),
            Kind::Word(_) if *self.at.kind(1) == Kind::LBracket && rules.is(Dialect::Postgres) => self.element_set(),
            Kind::Word(_) => self.keyword(word(token)),
            Kind::LParen if rules.is(Dialect::Tsql) && self.at.sees(1, "NOLOCK") => self.at.group().map(drop),
            Kind::LBracket if rules.is(Dialect::Duckdb) => self.comprehension(),
            Kind::Sharp if rules.is(Dialect::Duckdb) && matches!(self.at.kind(1), Kind::Number(..)) => {
                let position = &self.at.take(2)[1..];
                // In an order it counts the columns of the result, as a bare number does.
                let in_order = self.said.iter().rfind(|it| is(it, "ORDER SELECT")).is_some_and(|it| is(it, "ORDER"));
                if in_order { self.say("_", &[position]) } else { self.say(&format!("#{}", spell(position)), &[]) }
            }
            Kind::Eq if rules.is(Dialect::Tsql) => self.compound_assignment(),
            // A label of `UNPIVOT`.
            Kind::Number(digits, _) if self.follows("AS") => {
                self.at.take(1);
                self.say("_", &[&[string(digits)]])
            }
            _ => None,
        }
    }

    fn keyword(&mut self, word: &str) -> Said {
        let mut capitals = [0; 16];
        let capitals = capitals.get_mut(..word.len())?;
        capitals.copy_from_slice(word.as_bytes());
        capitals.make_ascii_uppercase();
        let (at, rules) = (self.at, self.rules);
        match &*capitals {
            b"WITH" if at.sees(2, HINTS) => self.at.eat("WITH").then(|| self.at.group())?.map(drop),
            b"WITH" => self.skip(&[
                "WITH CHECK OPTION",
                "WITH CASCADED CHECK OPTION",
                "WITH LOCAL CHECK OPTION",
                "WITH READ ONLY",
                "WITH NO SCHEMA BINDING",
                "WITH SCHEMA EVOLUTION",
            ]),
            b"OPTION" if rules.is(Dialect::Tsql) => self.at.eat("OPTION").then(|| self.at.group())?.map(drop),
            b"HASH" | b"LOOP" | b"MERGE" if rules.is(Dialect::Tsql) && at.sees(1, "JOIN") => self.skip(&[word]),
            b"PARTITION" if rules.is_any(&[Dialect::Oracle, Dialect::Mysql]) && *at.kind(1) == Kind::LParen => {
                when(self.said.iter().rev().take(5).any(|it| is(it, "INTO")) && self.at.eat(word))?;
                self.at.group().map(drop)
            }
            b"BULK" => self.skip(&["BULK COLLECT"]),
            b"LOW_PRIORITY" | b"IGNORE" if self.follows("UPDATE") => self.skip(&[word]),
            b"LOW_PRIORITY" | b"QUICK" | b"IGNORE" if self.follows("DELETE") && at.sees(1, "FROM QUICK IGNORE") => {
                self.skip(&[word])
            }
            b"SIBLINGS" if self.follows("ORDER") => self.skip(&[word]),
            b"BY" if at.sees(1, "POSITION") && (at.sees(2, "SELECT FROM VALUES WITH") || at.sees(3, "SELECT FROM")) => {
                when(!self.follows("ORDER GROUP PARTITION")).and_then(|()| self.skip(&["BY POSITION"]))
            }
            b"IF" if self.follows_kind(&Kind::RParen) => self.skip(&["IF NOT EXISTS"]),
            b"LOG" if at.sees(1, "ERRORS") && at.sees(2, "INTO REJECT") => when(!self.at.take(usize::MAX).is_empty()),
            b"FULL" if rules.is(Dialect::Bigquery) && (at.sees(1, "UNION") || at.sees(2, "UNION")) => {
                self.skip(&["FULL OUTER", "FULL"])
            }
            b"UNIQUE" if self.follows("SELECT") => self.instead(&["UNIQUE"], "DISTINCT"),
            b"CORRESPONDING" if rules.is(Dialect::Ansi) && !at.sees(1, "BY") => self.instead(&[word], "BY NAME"),
            b"TRUNCATE" if self.follows("OVERFLOW") && *at.kind(1) == Kind::RParen => {
                self.instead(&[word], "TRUNCATE WITH COUNT")
            }
            b"UPDATE" if self.follows("THEN") && (at.rest.len() == 1 || at.sees(1, "WHEN")) => {
                self.instead(&[word], "UPDATE SET *")
            }
            b"UPDATE" if self.follows("THEN") => {
                self.instead(&["UPDATE ALL BY NAME", "UPDATE BY NAME"], "UPDATE SET *")
            }
            b"INSERT" if self.follows("THEN") && (at.rest.len() == 1 || at.sees(1, "WHEN")) => {
                self.instead(&[word], "INSERT ROW")
            }
            b"INSERT" if self.follows("THEN") => self.instead(&["INSERT ALL BY NAME", "INSERT BY NAME"], "INSERT *"),
            b"NEXT" => {
                self.skip(&["NEXT VALUE FOR"])?;
                let sequence = string(self.at.name()?);
                self.say("nextval ( _ )", &[&[sequence]])
            }
            b"CURRENT" if at.sees(1, "OF") => {
                let code = string(spell(self.at.take(3)));
                self.say(&format!("{UNREAD} ( _ )"), &[&[code]])
            }
            b"VALUES" if rules.is(Dialect::Oracle) => {
                self.at.take(1);
                let record = name_tokens(&self.at.name()?);
                self.at.group();
                self.say("VALUES ( _ . * )", &[&record])
            }
            b"IDENTIFIER" | b"TABLE" if rules.is(Dialect::Snowflake) || at.at("IDENTIFIER") => self.spelled_name(),
            b"KEEP" if at.sees(2, "DENSE_RANK") => self.keep(),
            b"ROWS" if at.sees(1, "FROM") && self.follows_kind(&Kind::Comma) | self.follows("FROM JOIN LATERAL") => {
                when(rules.is(Dialect::Postgres)).and_then(|()| self.rows_from())
            }
            b"SEARCH" | b"CYCLE" if self.follows_kind(&Kind::RParen) => self.traversal(),
            b"ASOF" | b"POSITIONAL" if rules.is(Dialect::Duckdb) => self.join_by_order(),
            b"PIVOT" | b"UNPIVOT" if rules.is(Dialect::Duckdb) => self.pivot_statement().or_else(|| {
                self.at = at;
                self.grouped_pivot()
            }),
            _ => None,
        }
    }

    fn instead(&mut self, phrases: &[&str], text: &str) -> Said {
        self.skip(phrases)?;
        self.say(text, &[])
    }

    /// `IDENTIFIER('name')`. A variable in its place is a template.
    fn spelled_name(&mut self) -> Said {
        self.at.take(1);
        let name = match self.at.group()? {
            [Token { token: Kind::SingleQuotedString(text), .. }] => text.clone(),
            [Token { token: Kind::Placeholder(name), .. }] => format!("${{{}}}", name.trim_start_matches('$')),
            [Token { token: Kind::Colon, .. }, name] => format!("${{{name}}}"),
            _ => return None,
        };
        let part = |part: &str| match part.strip_prefix('"') {
            Some(quoted) => sqlparser::ast::Ident::with_quote('"', quoted.trim_end_matches('"')),
            None => part.into(),
        };
        self.said.extend(name_tokens(&Name(name.split('.').map(part).collect())));
        Some(())
    }

    /// Oracle's `KEEP (DENSE_RANK FIRST ORDER BY keys)` picks an aggregate's rows, as a filter does.
    fn keep(&mut self) -> Said {
        self.at.take(1);
        let inside = self.at.group()?;
        let mut at = Cursor::new(inside);
        at.until_word("BY");
        let keys: Vec<_> = at.rest.iter().filter(|it| !is(it, "BY ASC DESC NULLS FIRST LAST")).cloned().collect();
        self.say("FILTER ( WHERE keep_rank ( _ , _ ) )", &[&[string(spell(inside))], &keys])
    }

    /// T-SQL's `name += value`.
    fn compound_assignment(&mut self) -> Said {
        use Kind::{Ampersand, Caret, Div, Minus, Mod, Mul, Pipe, Plus};
        let (operator, before) = self.said.split_last()?;
        when(matches!(operator.token, Plus | Minus | Mul | Div | Mod | Ampersand | Pipe | Caret))?;
        let start = before.iter().rposition(|token| token.token == Kind::Comma || is(token, "SET SELECT"))? + 1;
        self.at.take(1);
        let value = self.until(|token| matches!(token.token, Kind::Comma | Kind::Eq) || is(token, AFTER_VALUE));
        let operation = self.said[start..].to_vec();
        self.said.pop();
        self.say("= _ ( _ )", &[&operation, value])
    }

    /// PostgreSQL's `SET column[place] = value`.
    fn element_set(&mut self) -> Said {
        when(self.follows("SET") || (self.follows_kind(&Kind::Comma) && self.is_in_set_list()))?;
        let column = self.at.take(1);
        let place = self.until(|token| token.token == Kind::Eq);
        when(self.at.eat_kind(&Kind::Eq))?;
        let value = self.value();
        self.say(&format!("_ = {WITH_PART} ( _ , _ , _ )"), &[column, column, &[string(spell(place))], value])
    }

    fn is_in_set_list(&self) -> bool {
        let clause = self.said.iter().rev().find(|token| is(token, "SET SELECT") || is(token, AFTER_VALUE));
        self.open.is_empty() && clause.is_some_and(|token| is(token, "SET"))
    }

    /// DuckDB's `name: value` in a select list.
    fn leading_alias(&mut self) -> Said {
        let is_in_list = self.follows_kind(&Kind::Comma) && self.open.last().is_none_or(|it| **it == Kind::LParen);
        when(self.follows("SELECT DISTINCT") || is_in_list)?;
        when(!self.at.at("LAMBDA") && *self.at.kind(3) != Kind::Colon)?;
        let alias = &self.at.take(2)[..1];
        let value = self.value();
        self.say("_ AS _", &[value, alias])
    }

    /// DuckDB's `[value FOR element IN list IF condition]`.
    fn comprehension(&mut self) -> Said {
        let ends = |words| move |token: &Token| token.token == Kind::RBracket || is(token, words);
        self.at.take(1);
        let value = self.until(ends("FOR"));
        when(self.at.at("FOR") && self.at.sees(2, "IN"))?;
        let element = &self.at.take(3)[1..2];
        let list = self.until(ends("IF"));
        let condition = self.at.eat("IF").then(|| self.until(ends("")));
        when(self.at.eat_kind(&Kind::RBracket))?;
        match condition {
            Some(condition) => self.say(
                "list_transform ( list_filter ( _ , _ -> _ ) , _ -> _ )",
                &[list, element, condition, element, value],
            ),
            None => self.say("list_transform ( _ , _ -> _ )", &[list, element, value]),
        }
    }

    /// PostgreSQL's `ROWS FROM (f(..), g(..))` reads functions side by side, as `unnest` does arrays.
    fn rows_from(&mut self) -> Said {
        self.at.take(2);
        let calls = split_commas(self.at.group()?);
        self.say(&format!("unnest ( {} )", vec!["ARRAY ( SELECT _ )"; calls.len()].join(" , ")), &calls)
    }

    /// `SEARCH ... SET column` and `CYCLE ... SET column USING column` after a recursive query.
    fn traversal(&mut self) -> Said {
        let (start, mut columns) = (self.at.rest, Vec::new());
        while (self.at.at("SEARCH") && self.at.sees(2, "FIRST")) || (self.at.at("CYCLE") && !self.at.sees(1, "ON")) {
            self.until(|token| is(token, "SET SELECT"));
            when(self.at.eat("SET"))?;
            columns.push(self.at.take(1));
            if self.at.at("TO") {
                self.at.take(4);
            }
            columns.extend(self.at.eat("USING").then(|| self.at.take(1)));
        }
        when(!columns.is_empty())?;
        let code = [string(spell(&start[..start.len() - self.at.rest.len()]))];
        let gaps = vec!["_"; columns.len()].join(" , ");
        columns.push(&code);
        self.say(&format!(", {TRAVERSAL} ( {gaps} ) AS ( SELECT _ )"), &columns)
    }

    /// DuckDB's `ASOF` and `POSITIONAL` joins pick their rows by an order.
    fn join_by_order(&mut self) -> Said {
        let is_positional = self.at.at("POSITIONAL");
        let code = [string(spell(self.at.take(1)))];
        when(self.at.at("JOIN LEFT RIGHT FULL INNER"))?;
        let ends = |token: &Token| token.token == Kind::Comma || is(token, AFTER_VALUE);
        if is_positional {
            self.at.take(1);
            let table =
                self.until(|token| ends(token) || is(token, "POSITIONAL ASOF JOIN LEFT RIGHT FULL INNER CROSS"));
            return self.say(&format!("FULL JOIN _ ON {UNREAD} ( _ )"), &[table, &code]);
        }
        let join = self.until(|token| ends(token) || is(token, "ON USING ASOF"));
        when(self.at.eat("ON"))?;
        self.say(&format!("_ ON {UNREAD} ( _ ) AND"), &[join, &code])
    }

    /// DuckDB's `PIVOT table ON ...` and `UNPIVOT table ON ...`.
    fn pivot_statement(&mut self) -> Said {
        let is_pivot = self.at.at("PIVOT");
        self.at.take(1);
        let has_on = *self.at.kind(0) != Kind::LParen || self.at.sees(1, "SELECT FROM WITH");
        let table = self.until(|token| is(token, "ON PIVOT UNPIVOT"));
        when(has_on && !table.is_empty() && self.at.eat("ON"))?;
        let ends = |token: &Token| is(token, "USING INTO GROUP ORDER LIMIT PIVOT UNPIVOT");
        let on = self.until(ends);
        if !is_pivot {
            let names = self.at.eat_phrase("INTO NAME").then(|| (self.at.take(2), self.until(ends)));
            return match names {
                Some((name, value)) => {
                    self.say("SELECT * FROM _ UNPIVOT ( _ FOR _ IN ( _ ) )", &[table, value, name.get(..1)?, on])
                }
                None => self.say("SELECT * FROM _ UNPIVOT ( value FOR name IN ( _ ) )", &[table, on]),
            };
        }
        when(self.at.eat("USING"))?;
        let aggregates = self.until(ends);
        let keys = self.at.eat_phrase("GROUP BY").then(|| self.until(ends));
        self.say("SELECT * FROM _", &[table]);
        self.pivot(aggregates, keys, on)
    }

    /// DuckDB's `PIVOT (aggregates FOR ... GROUP BY keys)`.
    fn grouped_pivot(&mut self) -> Said {
        let mut inside = Cursor::new(self.at.eat("PIVOT").then(|| self.at.group())??);
        let aggregates = inside.until_word("FOR");
        let on = inside.eat("FOR").then(|| inside.until_word("GROUP"))?;
        when(inside.eat_phrase("GROUP BY"))?;
        self.pivot(aggregates, Some(inside.rest), on)
    }

    fn pivot(&mut self, aggregates: &[Token], keys: Option<&[Token]>, on: &[Token]) -> Said {
        self.say("PIVOT ( _", &[aggregates]);
        keys.and_then(|keys| self.say(&format!(", {PIVOT_KEYS} ( _ )"), &[keys]));
        let is_listed = outermost(on).any(|(_, token)| is(token, "IN"));
        self.say(if is_listed { "FOR _ )" } else { "FOR ( _ ) IN ( ANY ) )" }, &[on])
    }
}

fn string(text: impl ToString) -> Token {
    Token::wrap(Kind::SingleQuotedString(text.to_string()))
}
