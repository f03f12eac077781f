//! Reads an entry's `bpmnElement`: what its pattern is drawn as.
//!
//! Ids, references and a gateway's direction follow from the flow whatever an entry says, so that every diagram is
//! valid and always the same.

use std::num::NonZeroU32;

use braid_schema::notation::{Instances, Mapping, Naming, Shape, SubProcess};

use super::choice;
use super::json::{Fault, Value};
use crate::dictionary::entry::Meaning;

const ATTRIBUTES: &str = "name isForCompensation triggeredByEvent isSequential startQuantity completionQuantity \
    gatewayDirection id sourceRef targetRef dataStoreRef isUnlimited textFormat behavior associationDirection";

#[derive(Clone, Copy)]
enum Kind {
    Shape(Shape),
    Data,
    SubProcess,
    Instances,
    Annotation,
    Link,
}

const OTHER_ELEMENTS: [(&str, Kind); 11] = [
    ("dataStore", Kind::Data),
    ("dataStoreReference", Kind::Data),
    ("dataStoreRef", Kind::Data),
    ("dataObjectReference", Kind::Data),
    ("dataInput", Kind::Data),
    ("dataOutput", Kind::Data),
    ("subProcess", Kind::SubProcess),
    ("multiInstanceLoopCharacteristics", Kind::Instances),
    ("textAnnotation", Kind::Annotation),
    ("association", Kind::Link),
    ("sequenceFlow", Kind::Link),
];

struct Element {
    kind: Kind,
    name: Option<Naming>,
    is_sequential: bool,
    sub_process: SubProcess,
}

/// A pattern of one step that is drawn as a shape or as data is a direct mapping. Any other entry names a group.
pub(super) fn meaning(list: &Value<'_>, is_one_step: bool, title: &str) -> Result<Meaning, Fault> {
    let (mut mapping, mut is_direct, mut has_shape) = (Mapping::default(), false, false);
    let (mut sub_process, mut instances, mut group_name) = (None, None, None);
    for value in list.items() {
        let element = element(&value)?;
        match element.kind {
            Kind::Shape(shape) => {
                mapping.gathers = match (has_shape, mapping.shape, shape) {
                    (false, ..) => None,
                    (true, Shape::Gateway(gateway), Shape::Task(_)) => Some(gateway),
                    _ => return Err(value.fault("a step is drawn as one shape, or as a gateway and then a task")),
                };
                (mapping.shape, mapping.name) = (shape, element.name.unwrap_or_default());
                (is_direct, has_shape) = (true, true);
            }
            Kind::Data => (is_direct, mapping.shows_datasets) = (true, true),
            Kind::SubProcess => (sub_process, group_name) = (Some(element.sub_process), element.name),
            Kind::Instances => {
                instances = Some(if element.is_sequential { Instances::Sequential } else { Instances::Parallel });
            }
            Kind::Annotation => {
                let text = if let Some(Naming::Fixed(text)) = &element.name { text } else { title };
                mapping.note = Some(text.to_owned());
                group_name = group_name.or(element.name);
            }
            Kind::Link => {}
        }
    }
    if instances.is_some() && sub_process.is_none() {
        return Err(list.fault("multiInstanceLoopCharacteristics needs a subProcess"));
    }
    if is_direct && is_one_step && sub_process.is_none() {
        return Ok(Meaning::Direct(mapping));
    }
    let shape_name = Some(mapping.name).filter(|name| matches!(name, Naming::Fixed(_)));
    Ok(Meaning::Composite {
        name: group_name.or(shape_name).unwrap_or(Naming::Create),
        sub_process: sub_process.map(|it| SubProcess { instances, ..it }),
    })
}

/// Its tag name, or an object with that as `name`, and with `attributes` and `text`.
fn element(value: &Value<'_>) -> Result<Element, Fault> {
    let (mut tag, mut attributes, mut text) = (value.clone(), None, None);
    if let Ok(mut object) = value.object() {
        (tag, attributes, text) = (object.need("name")?, object.take("attributes"), object.take("text"));
        object.finish("name, attributes and text")?;
    }
    let shapes = Shape::ELEMENTS.map(|(name, shape)| (name, Kind::Shape(shape)));
    let mut element = Element {
        kind: choice(&tag, "an element that Braid draws", shapes.into_iter().chain(OTHER_ELEMENTS))?,
        name: text.as_ref().map(naming).transpose()?,
        is_sequential: false,
        sub_process: SubProcess::default(),
    };
    for attribute in attributes.iter().flat_map(Value::items) {
        let mut object = attribute.object()?;
        let (name, value) = (object.need("name")?, object.need("value")?);
        object.finish("name and value")?;
        let quantity = || value.scalar::<NonZeroU32>("a number from 1 up").map(|number| Some(number.get()));
        let truth = || value.scalar::<bool>("true or false");
        match choice(&name, "an attribute that Braid knows", ATTRIBUTES.split_whitespace().map(|it| (it, it)))? {
            "name" => element.name = Some(naming(&value)?),
            "isForCompensation" => element.sub_process.for_compensation = truth()?,
            "isSequential" => element.is_sequential = truth()?,
            "startQuantity" => element.sub_process.start_quantity = quantity()?,
            "completionQuantity" => element.sub_process.completion_quantity = quantity()?,
            "triggeredByEvent" if truth()? => {
                return Err(value.fault("no sequence flow may lead to a sub-process that an event triggers"));
            }
            "gatewayDirection" => {
                choice(&value, "a direction", ["Converging", "Diverging", "Mixed", "Unspecified"].map(|it| (it, ())))?;
            }
            _ => {}
        }
    }
    Ok(element)
}

fn naming(value: &Value<'_>) -> Result<Naming, Fault> {
    match value.string()?.trim() {
        "" => Err(value.fault("it is blank")),
        text if text.starts_with('$') => {
            choice(value, "a keyword", [("$graph", Naming::Graph), ("$create", Naming::Create)])
        }
        text => Ok(Naming::Fixed(text.to_owned())),
    }
}
