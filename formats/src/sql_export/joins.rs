//! Joins and lookups, as joins and sub-queries.

use braid_schema::{ColumnId, Expr, JoinKind, Matching, Operator};

use super::Refusal;
use super::engine::Engine;
use super::select::{Closing, Live, OrderKey, Select, UNKNOWN_COLUMNS, Value, conjunction, order_by};
use super::value::outer_marker;
use super::writer::Writer;

impl Writer<'_> {
    pub fn join(
        &mut self,
        kind: JoinKind,
        condition: &Expr,
        sorted: bool,
        left: Select,
        right: Select,
    ) -> Result<Select, Refusal> {
        let mut rows = match kind {
            JoinKind::Semi | JoinKind::Anti => self.keep_matched(kind == JoinKind::Semi, condition, left, right)?,
            _ => self.combine(kind, condition, left, right)?,
        };
        if !sorted || matches!(kind, JoinKind::Right | JoinKind::Full) {
            rows.order.clear();
        }
        Ok(rows)
    }

    /// Joins two queries, and leaves the order of the first.
    pub fn combine(
        &mut self,
        kind: JoinKind,
        condition: &Expr,
        mut left: Select,
        mut right: Select,
    ) -> Result<Select, Refusal> {
        // A condition or a constant on a side that gets NULL rows must be worked out before the join.
        let has_computed = |rows: &Select| rows.values.values().any(Value::is_computed);
        let is_lateral = right.outer.iter().any(|column| left.values.contains_key(column));
        let keeps_right = matches!(kind, JoinKind::Right | JoinKind::Full);
        if is_lateral && (keeps_right || self.engine == Engine::Sqlite) {
            return Err("its second input depends on each row of the first".into());
        }
        // Elsewhere that is only cheaper, as a join may multiply rows, and unknown columns cannot have it.
        let computes_first = |rows: &Select| has_computed(rows) && !rows.values.values().any(Value::is_wildcard);
        if computes_first(&left) || (keeps_right && (has_computed(&left) || !left.conditions.is_empty())) {
            let closing = self.before_join(&left);
            left = self.close(left, &closing)?;
        }
        right.order.clear();
        // DuckDB reorders joins across parentheses, but not across a query.
        let nests = kind == JoinKind::Inner && self.engine == Engine::Duckdb;
        if is_lateral
            || (right.is_joined && !nests)
            || computes_first(&right)
            || (matches!(kind, JoinKind::Left | JoinKind::Full) && has_computed(&right))
            || (kind == JoinKind::Full && !right.conditions.is_empty())
        {
            let closing = self.before_join(&right);
            right = self.close(right, &closing)?;
        }
        let (mut left, mut right) = self.bind(left, right)?;
        let mut on = self.write_all(&[&left, &right], condition.conjuncts())?;
        if kind == JoinKind::Left { &mut on } else { &mut left.conditions }.append(&mut right.conditions);
        let table = match (is_lateral, right.is_joined) {
            (true, _) => format!("LATERAL {}", right.from),
            (_, true) => format!("({})", right.from),
            _ => right.from.clone(),
        };
        let on = conjunction(&on);
        left.from += &match kind {
            JoinKind::Left => format!("\nLEFT JOIN {table} ON {on}"),
            JoinKind::Right => format!("\nRIGHT JOIN {table} ON {on}"),
            JoinKind::Full => format!("\nFULL JOIN {table} ON {on}"),
            _ => format!("\nJOIN {table} ON {on}"),
        };
        left.is_joined = true;
        left.values.append(&mut right.values);
        Ok(left)
    }

    /// DuckDB moves a query's expressions above the join that reads it, unless an offset stands in the way. For matching
    /// patterns in rows that a filter has made few, that costs more than the offset does.
    fn before_join(&self, rows: &Select) -> Closing {
        let matches_patterns = rows.values.values().any(|value| value.is_computed() && value.sql().contains(" LIKE "));
        let is_fenced =
            self.engine == Engine::Duckdb && matches_patterns && !rows.conditions.is_empty() && rows.outer.is_empty();
        Closing { clauses: if is_fenced { "\nOFFSET 0".into() } else { String::new() }, ..Closing::default() }
    }

    pub fn lookup(
        &mut self,
        condition: &Expr,
        matching: Matching,
        required: bool,
        inputs: [Select; 2],
        live: &Live,
    ) -> Result<Select, Refusal> {
        let [left, right] = inputs;
        if matching == Matching::All {
            let kind = if required { JoinKind::Inner } else { JoinKind::Left };
            return self.combine(kind, condition, left, right);
        }
        let is_uncorrelated = right.outer.is_empty() && *condition == Expr::TRUE;
        let (mut left, mut candidates) = self.bind(left, right)?;
        let tests = self.write_all(&[&left, &candidates], condition.conjuncts())?;
        let mut matches = candidates.clone();
        matches.conditions.extend(tests.iter().cloned());
        left.conditions.extend(required.then(|| exists(&matches)));
        match matching {
            Matching::Exists(column) => {
                _ = left.values.insert(column, Value::Computed(format!("({})", exists(&matches))))
            }
            Matching::Any(column) => {
                // As a value, Spark's `IN` gives false where it should give NULL.
                let value = match self.compared(condition, &left, &candidates)?.filter(|_| self.engine != Engine::Spark)
                {
                    Some([value, listed]) => format!("({value} IN {})", subquery(&candidates, listed, String::new())),
                    None => {
                        let test = conjunction(&tests);
                        candidates.conditions.push(format!("(({test}) IS NULL)"));
                        format!(
                            "CASE WHEN {} THEN TRUE WHEN {} THEN NULL ELSE FALSE END",
                            exists(&matches),
                            exists(&candidates)
                        )
                    }
                };
                left.values.insert(column, Value::Computed(value));
            }
            _ => {
                let wanted: Vec<_> = matches.values.iter().filter(|(column, _)| live.contains(column)).collect();
                let clauses = self.pick(matching, &matches, &wanted);
                for (column, value) in wanted {
                    if self.flow.column(*column).is_wildcard() {
                        return Err(UNKNOWN_COLUMNS.into());
                    }
                    left.values.insert(*column, Value::Computed(subquery(&matches, value.sql(), clauses.clone())));
                    left.uncorrelated.extend(is_uncorrelated.then_some(*column));
                }
            }
        }
        Ok(left)
    }

    /// The clauses that pick one match. The wanted columns break ties, so that they all come from one row.
    fn pick(&self, matching: Matching, matches: &Select, wanted: &[(&ColumnId, &Value)]) -> String {
        if matching == Matching::Single {
            return String::new();
        }
        let ties = wanted.iter().map(|(_, value)| OrderKey::ascending((*value).clone()));
        let mut order: Vec<_> = matches.order.iter().cloned().chain(ties.filter(|_| wanted.len() > 1)).collect();
        if matching == Matching::Last {
            order.iter_mut().for_each(|key| (key.descending, key.nulls_first) = (!key.descending, !key.nulls_first));
        }
        order_by("\n", &order) + &self.engine.limit(Some("1"), None)
    }

    /// The two sides of a condition that equates a value of each input.
    fn compared(&self, condition: &Expr, left: &Select, right: &Select) -> Result<Option<[String; 2]>, Refusal> {
        let Expr::Apply { operator: Operator::Equal, arguments } = condition else { return Ok(None) };
        let is_over = |expr: &Expr, rows: &Select| expr.columns().all(|column| rows.values.contains_key(&column));
        let sides = match &arguments[..] {
            [value, listed] | [listed, value] if is_over(value, left) && is_over(listed, right) => [value, listed],
            _ => return Ok(None),
        };
        Ok(self.write_all(&[left, right], sides)?.try_into().ok())
    }

    /// The rows of the first input that have a match, or those that have none.
    fn keep_matched(
        &mut self,
        is_matched: bool,
        condition: &Expr,
        left: Select,
        right: Select,
    ) -> Result<Select, Refusal> {
        let prefers_in = is_matched && right.outer.is_empty() && self.engine == Engine::Duckdb;
        let (mut left, mut right) = self.bind(left, right)?;
        // Engines hash a `NOT IN`, but would test the disjunction that it stands for on every pair of rows.
        let test = if let Some(equality) = equality_or_null(condition).filter(|_| !is_matched)
            && let Some([value, listed]) = self.compared(equality, &left, &right)?
        {
            format!("({value} NOT IN {})", subquery(&right, listed, String::new()))
        } else if prefers_in && let Some([value, listed]) = self.compared(condition, &left, &right)? {
            format!("({value} IN {})", subquery(&right, listed, String::new()))
        } else {
            let tests = self.write_all(&[&left, &right], condition.conjuncts())?;
            right.conditions.extend(tests);
            format!("{}{}", if is_matched { "" } else { "NOT " }, exists(&right))
        };
        left.conditions.push(test);
        Ok(left)
    }

    /// Makes the second query a part of the first, whose current row is its outer row.
    fn bind(&mut self, left: Select, mut right: Select) -> Result<(Select, Select), Refusal> {
        let bound: Vec<_> = right.outer.extract_if(.., |column| left.values.contains_key(column)).collect();
        let mut left = self.stored(left, &bound)?;
        for column in bound {
            let (marker, sql) = (outer_marker(column), left.value(column)?.sql());
            let values = right.values.values_mut().chain(right.order.iter_mut().map(|key| &mut key.value));
            let computed = values.filter_map(|value| if let Value::Computed(text) = value { Some(text) } else { None });
            for text in computed.chain(&mut right.conditions).chain([&mut right.from]) {
                *text = text.replace(&marker, &sql);
            }
        }
        left.adopt(&mut right);
        Ok((left, right))
    }
}

/// The equality in `a = b OR a IS NULL OR b IS NULL`.
fn equality_or_null(condition: &Expr) -> Option<&Expr> {
    let Expr::Apply { operator: Operator::Or, arguments: parts } = condition else { return None };
    let is_tested = |side: &Expr| parts.contains(&Expr::unary(Operator::IsNull, side.clone()));
    parts.iter().filter(|_| parts.len() == 3).find(|part| {
        matches!(part, Expr::Apply { operator: Operator::Equal, arguments }
            if arguments[0] != arguments[1] && arguments.iter().all(is_tested))
    })
}

fn exists(rows: &Select) -> String {
    format!("EXISTS {}", subquery(rows, "1".into(), String::new()))
}

fn subquery(rows: &Select, item: String, clauses: String) -> String {
    format!("(\n{}\n)", rows.text(&[item], &Closing { distinct: false, clauses }))
}
