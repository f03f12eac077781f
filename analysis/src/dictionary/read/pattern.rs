//! Reads a pattern's structure: sequences, parallel flows, and the tests on a step.

use regex::{Regex, RegexBuilder};

use super::choice;
use super::json::{Fault, Object, Value};
use crate::dictionary::entry::{Branch, Form, Named, Part, Test, Tests, Wildcard};
use crate::dictionary::optype::{IMPLEMENTATIONS, OPTYPES};
use crate::dictionary::traits::Trait;

const MAX_NESTING: usize = 4;
const MAX_VALUES: usize = 64;
const MAX_REGEX_BYTES: usize = 1 << 20;
const WILDCARDS: [(&str, Wildcard); 4] = [
    ("$whiteList", Wildcard::WhiteList),
    ("$anyType", Wildcard::AnyType),
    ("$anyValue", Wildcard::AnyType),
    ("$sameStep", Wildcard::SameStep),
];
const CHARACTERISTICS: &str = "optype type implementationType trait vendorType stepName dataset";

#[derive(Default)]
pub(super) struct Patterns {
    pub(super) has_white_list: bool,
    pub(super) own_optypes: Vec<(String, Fault)>,
}

impl Patterns {
    pub(super) fn forms(&mut self, value: &Value<'_>) -> Result<Vec<Form>, Fault> {
        let mut parts = Vec::new();
        for item in value.items() {
            parts.extend(self.parts(item.object()?, 0)?);
        }
        if parts.is_empty() {
            return Err(value.fault("a pattern needs a sequence or parallelFlows"));
        }
        // A mixture of steps and forks is let through, since stored entries may be one.
        let named = parts.iter().filter(|part| matches!(part, Part::Named(_))).count();
        if parts.iter().all(Part::is_outside) && (named == 0 || named == parts.len()) {
            return Err(value.fault("all its steps are outside, so a match would hold none"));
        }
        Ok(Form::all(parts))
    }

    /// A step is on a list if it passes any of its items.
    pub(super) fn list(&mut self, list: Option<Value<'_>>) -> Result<Vec<Tests>, Fault> {
        list.iter().flat_map(Value::items).map(|item| self.tests(item.object()?)).collect()
    }

    fn parts(&mut self, object: Object<'_>, depth: usize) -> Result<Vec<Part>, Fault> {
        let mut parts = Vec::new();
        for (key, value) in &object.members {
            if value.items().is_empty() {
                return Err(value.fault("it is empty"));
            }
            match &*key.to_lowercase() {
                "sequence" => {
                    for step in value.items().iter().flat_map(|item| numbered(item, "s")) {
                        parts.push(self.step(&step)?);
                    }
                }
                "parallelflows" | "fork" if depth < MAX_NESTING => {
                    let flows = value.items().into_iter().flat_map(|item| numbered(&item, "flow"));
                    parts.push(Part::Fork(flows.map(|flow| self.branch(&flow, depth + 1)).collect::<Result<_, _>>()?));
                }
                "parallelflows" | "fork" => return Err(value.fault(format!("they nest at most {MAX_NESTING} deep"))),
                _ => {
                    return Err(value.fault(format!("\"{key}\" is unknown here; known are sequence and parallelFlows")));
                }
            }
        }
        Ok(parts)
    }

    fn branch(&mut self, value: &Value<'_>, depth: usize) -> Result<Branch, Fault> {
        let mut branch = Branch { parts: Vec::new(), least: 1, repeats: false, alike: false };
        for item in value.items() {
            let mut object = item.object()?;
            if let Some(repeat) = object.take("repeat") {
                let known = [("=1", (1, false)), (">1", (2, true)), (">=1", (1, true)), (">=0", (0, true))];
                (branch.least, branch.repeats) = choice(&repeat, "a value of repeat", known)?;
            }
            branch.alike |= object.flag("alike")?;
            branch.parts.extend(self.parts(object, depth)?);
        }
        if branch.parts.is_empty() { Err(value.fault("a flow needs a sequence or parallelFlows")) } else { Ok(branch) }
    }

    fn step(&mut self, value: &Value<'_>) -> Result<Part, Fault> {
        if !value.is_object() {
            return self.run(value, None);
        }
        let mut object = value.object()?;
        let is_wildcard =
            |(key, name): &(String, Value<'_>)| key.eq_ignore_ascii_case("name") && name.text.starts_with("\"$");
        if !object.members.iter().any(is_wildcard) {
            let is_outside = object.flag("outside")?;
            return Ok(Part::Named(Named { tests: self.tests(object)?, is_outside }));
        }
        let (name, most) = (object.need("name")?, object.take("atMost"));
        for value in object.take("values").iter().flat_map(Value::items) {
            choice(&unwrapped(&value)?, "a value of a wildcard", [("$anyValue", ())])?;
        }
        object.finish("name, values and atMost")?;
        self.run(&name, most)
    }

    fn run(&self, name: &Value<'_>, most: Option<Value<'_>>) -> Result<Part, Fault> {
        let through = choice(name, "a wildcard", WILDCARDS)?;
        if through == Wildcard::WhiteList && !self.has_white_list {
            return Err(name.fault("the entry has no whiteList"));
        }
        Ok(Part::Run { through, most: most.map_or(Ok(usize::MAX), |most| most.scalar("a number of steps"))? })
    }

    /// `{"name": "optype", "values": [{"value": "Sort"}]}`, or `{"optype": ["Sort"]}` with any number of members.
    fn tests(&mut self, mut object: Object<'_>) -> Result<Tests, Fault> {
        let known = || CHARACTERISTICS.split(' ').map(|name| (name, name));
        let mut given = Vec::new();
        if let Some(name) = object.take("name") {
            given.push((choice(&name, "a characteristic", known())?, object.need("values")?));
        }
        given.extend(known().filter_map(|(name, _)| Some((name, object.take(name)?))));
        let whole = object.whole.clone();
        object.finish(&CHARACTERISTICS.replace(' ', ", "))?;
        if given.is_empty() {
            return Err(whole.fault("it says nothing about the step"));
        }
        given.into_iter().filter_map(|(name, values)| self.test(name, &values).transpose()).collect()
    }

    /// `None` for `$anyValue`, which every step has.
    fn test(&mut self, characteristic: &str, list: &Value<'_>) -> Result<Option<Test>, Fault> {
        let values = list.items().iter().map(unwrapped).collect::<Result<Vec<_>, _>>()?;
        if !(1..=MAX_VALUES).contains(&values.len()) {
            return Err(list.fault(format!("expected 1 to {MAX_VALUES} values")));
        }
        let texts = values.iter().map(|it| Ok(it.string()?.trim().to_owned())).collect::<Result<Vec<_>, Fault>>()?;
        if texts.iter().any(|text| text.eq_ignore_ascii_case("$anyValue")) {
            return Ok(None);
        }
        let among = |names: &'static str| names.split_whitespace().map(|name| (name, ()));
        Ok(Some(match characteristic {
            "optype" => {
                let what = "an optype, nor the name of a direct mapping (a tool's own type is a vendorType)";
                let faults = values.iter().map(|value| choice(value, what, among(OPTYPES)).err());
                self.own_optypes.extend(texts.iter().zip(faults).filter_map(|(it, fault)| Some((it.clone(), fault?))));
                Test::Optype(texts)
            }
            "type" => {
                let stores = values.iter().map(|it| choice(it, "a type", [("Datastore", true), ("Operator", false)]));
                let stores = stores.collect::<Result<Vec<_>, _>>()?;
                Test::Type { datastore: stores.contains(&true), operator: stores.contains(&false) }
            }
            "implementationType" => {
                values.iter().try_for_each(|value| choice(value, "an implementation type", among(IMPLEMENTATIONS)))?;
                Test::Implementation(texts)
            }
            "trait" => {
                Test::Trait(values.iter().map(|it| choice(it, "a trait", Trait::NAMES)).collect::<Result<_, _>>()?)
            }
            "vendorType" => Test::VendorType(any_of(&texts, list)?),
            "stepName" => Test::StepName(any_of(&texts, list)?),
            _ => Test::Dataset(any_of(&texts, list)?),
        }))
    }
}

/// The thesis wraps each step in `s1`, `s2` and so on, and each flow in `flow1`.
fn numbered<'a>(item: &Value<'a>, prefix: &str) -> Vec<Value<'a>> {
    let is_numbered = |key: &str| key.to_lowercase().strip_prefix(prefix).is_some_and(|it| it.parse::<u32>().is_ok());
    match item.object() {
        Ok(Object { members, .. }) if !members.is_empty() && members.iter().all(|(key, _)| is_numbered(key)) => {
            members.into_iter().map(|(_, value)| value).collect()
        }
        _ => vec![item.clone()],
    }
}

/// The thesis wraps each value in `value`.
fn unwrapped<'a>(item: &Value<'a>) -> Result<Value<'a>, Fault> {
    let Ok(mut object) = item.object() else { return Ok(item.clone()) };
    let value = object.need("value")?;
    object.finish("value alone").map(|()| value)
}

/// `*` stands for any text.
fn any_of(texts: &[String], list: &Value<'_>) -> Result<Regex, Fault> {
    let choices: Vec<_> = texts.iter().map(|text| regex::escape(text).replace(r"\*", ".*")).collect();
    let mut builder = RegexBuilder::new(&format!("^(?:{})$", choices.join("|")));
    builder
        .case_insensitive(true)
        .size_limit(MAX_REGEX_BYTES)
        .build()
        .map_err(|_| list.fault("the values are too long"))
}
