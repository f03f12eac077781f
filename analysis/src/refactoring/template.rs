//! Finds the parameters in which pieces of one form differ, and writes the subflow that they all are instances of.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use braid_schema::{Expr, Flow, Literal, Operation, variables_in};
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::{Form, Purpose, Slot, Wording, visit_slots};
use super::piece::{Piece, common_start, with_border};
use super::{Obstacle, Parameter, Refusal};

/// Some pieces, with their forms in each wording. Those are costly, so they are made once, and only if they are needed.
pub(super) struct Pieces<'a> {
    pub all: Vec<Piece<'a>>,
    /// By [`Wording`], one for each piece.
    forms: [OnceCell<Vec<Form>>; 2],
}

pub(super) struct Template<'a> {
    /// One for each piece.
    forms: &'a [Form],
    pub parameters: Vec<Parameter>,
    /// By slot, the parameter that fills it.
    filled_by: Vec<Option<usize>>,
}

impl<'a> Pieces<'a> {
    pub fn new(all: Vec<Piece<'a>>) -> Self {
        Self { all, forms: Default::default() }
    }

    /// Takes the forms that the pieces are known to have in one wording.
    pub fn with_forms(mut self, wording: Wording, forms: Vec<Form>) -> Self {
        self.forms[wording as usize] = forms.into();
        self
    }

    pub fn remove(&mut self, position: usize) {
        self.all.remove(position);
        self.forms.iter_mut().filter_map(OnceCell::get_mut).for_each(|forms| _ = forms.remove(position));
    }

    fn forms(&self, wording: Wording) -> &[Form] {
        self.forms[wording as usize].get_or_init(|| self.all.iter().map(|piece| Form::of(piece, wording)).collect())
    }
}

impl<'a> Template<'a> {
    /// In whichever wording needs fewer parameters.
    pub fn of(pieces: &'a Pieces<'_>) -> Result<Self, Refusal> {
        let in_wording = |wording| Self::of_forms(pieces.forms(wording));
        let template = match in_wording(Wording::AsWritten) {
            Some(written) if written.parameters.len() < 2 => Some(written),
            written => written.into_iter().chain(in_wording(Wording::Normal)).min_by_key(|it| it.parameters.len()),
        };
        let message = "the occurrences differ in more than parameters can hold";
        template.ok_or_else(|| Refusal::new(Obstacle::StepsDiffer, message.into()))
    }

    /// Slots whose values agree in every piece share a parameter.
    fn of_forms(forms: &'a [Form]) -> Option<Self> {
        let first = forms.first().filter(|first| forms.iter().all(|form| form.key == first.key))?;
        let mut names = None;
        let (mut parameters, mut known) = (Vec::new(), FxHashMap::default());
        let mut filled_by = Vec::with_capacity(first.values.len());
        for (slot, (purpose, value)) in first.values.iter().enumerate() {
            let values = || forms.iter().map(|form| &form.values[slot].1);
            filled_by.push(values().any(|other| other != value).then(|| {
                *known.entry((purpose.kind(), values().collect::<Vec<_>>())).or_insert_with(|| {
                    let name = names.get_or_insert_with(|| Names::beside(forms)).next(*purpose);
                    parameters.push(Parameter { name, kind: purpose.kind(), values: values().cloned().collect() });
                    parameters.len() - 1
                })
            }));
        }
        Some(Self { forms, parameters, filled_by })
    }

    /// Among three or more, the piece without which the most parameters would not be needed, and their number.
    pub fn outlier(&self) -> Option<(usize, usize)> {
        let mut counts = BTreeMap::new();
        for Parameter { values, .. } in &self.parameters {
            let [first, second, third, ..] = &values[..] else { return None };
            let common = if first == second { first } else { third };
            let mut others = (0..values.len()).filter(|piece| values[*piece] != *common);
            if let (Some(piece), None) = (others.next(), others.next()) {
                *counts.entry(piece).or_insert(0) += 1;
            }
        }
        counts.into_iter().max_by_key(|(_, count)| *count)
    }

    /// It has the first piece's names for its steps, and a port wherever any piece has an edge that leaves.
    pub fn subflow(&self, title: &str, pieces: &[Piece<'_>]) -> Flow {
        let first = &self.forms[0];
        let mut flow = first.blank.clone();
        let mut fillings = first.values.iter().zip(&self.filled_by);
        visit_slots(&mut flow, &mut |slot| {
            let Some(((_, value), parameter)) = fillings.next() else { return };
            match (slot, parameter.map(|number| &self.parameters[number].name)) {
                (Slot::Value(slot), Some(name)) => *slot = Expr::Variable(name.clone()),
                (Slot::Value(slot), None) => slot.clone_from(value),
                (Slot::Name(_, slot), Some(name)) => *slot = format!("${{{name}}}"),
                (Slot::Name(_, slot), None) => value.as_text().unwrap_or_default().clone_into(slot),
            }
        });
        for (index, column) in flow.columns.iter_mut().enumerate() {
            let is_common = self.forms.iter().all(|form| form.types[index] == first.types[index]);
            column.data_type = first.types[index].clone().filter(|_| is_common);
        }
        flow.steps.iter_mut().for_each(|step| step.line = None);
        let mut outlets: Vec<_> = pieces.iter().flat_map(Piece::outlets).collect();
        outlets.sort_unstable();
        outlets.dedup();
        let parameters = self.parameters.iter().map(|parameter| (parameter.name.clone(), None)).collect();
        Flow { title: title.to_owned(), parameters, subflow: true, ..with_border(flow, common_start(pieces), &outlets) }
    }
}

/// The arguments with which a subflow, whose steps have the form `own`, is the piece of the form `given`.
pub(super) fn arguments(subflow: &Flow, own: &Form, given: &Form) -> Option<BTreeMap<String, Expr>> {
    if own.key != given.key {
        return None;
    }
    let mut arguments = BTreeMap::new();
    for ((purpose, own), (_, given)) in own.values.iter().zip(&given.values) {
        let name = match (purpose, own) {
            (Purpose::Value, Expr::Variable(name)) => Some(name.as_str()),
            (Purpose::Value, _) => None,
            _ => own.as_text().and_then(|text| text.strip_prefix("${")?.strip_suffix('}')),
        };
        let expected = match name.filter(|name| subflow.parameters.contains_key(*name)) {
            Some(name) => arguments.entry(name.to_owned()).or_insert_with(|| given.clone()),
            None => own,
        };
        if expected != given {
            return None;
        }
    }
    Some(arguments)
}

/// Names for parameters, none of which hides a variable that the steps use.
struct Names {
    /// In lower case.
    taken: FxHashSet<String>,
    counts: FxHashMap<Purpose, usize>,
}

impl Names {
    fn beside(forms: &[Form]) -> Self {
        let mut taken = FxHashSet::default();
        let mut texts = Vec::new();
        let operations = || forms.iter().take(1).flat_map(|form| &form.blank.steps).map(|step| &step.operation);
        let values = forms.iter().flat_map(|form| &form.values).map(|(_, value)| value);
        for part in
            values.chain(operations().flat_map(Operation::expressions).map(|it| it.1)).flat_map(Expr::descendants)
        {
            match part {
                Expr::Variable(name) => _ = taken.insert(name.to_lowercase()),
                Expr::Literal(Literal::Text(text)) | Expr::Unknown { text, .. } => texts.push(text),
                _ => {}
            }
        }
        for operation in operations() {
            taken.extend(operation.datasets().map(|dataset| dataset.name.to_lowercase()));
            if let Operation::Opaque(opaque) = operation {
                texts.extend(opaque.settings.values());
            }
        }
        taken.extend(texts.into_iter().flat_map(|text| variables_in(text)).map(str::to_lowercase));
        Self { taken, counts: FxHashMap::default() }
    }

    fn next(&mut self, purpose: Purpose) -> String {
        let word = match purpose {
            Purpose::Value => "value",
            Purpose::Source => "source",
            Purpose::Target => "target",
            Purpose::Connection => "connection",
            Purpose::Field => "field",
        };
        let count = self.counts.entry(purpose).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { word.to_owned() } else { format!("{word}_{count}") };
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }
}
