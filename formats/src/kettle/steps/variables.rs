//! "Get variables" and "Set variables".

use braid_schema::Expr;

use super::generate::read_any_input;
use super::text::trimmed;
use crate::kettle::element::Element;
use crate::kettle::expression::{Conversion, TEXT};
use crate::kettle::lowering::{Lowering, Outcome};

pub(super) fn get(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    read_any_input(lowering);
    for field in step.all("fields/field") {
        let conversion = Conversion::of(field);
        let value = trimmed(lowering.tool.scope.template(field.text("variable")), field);
        lowering.add_named(field.text("name"), conversion.apply(value, Some(&TEXT)), conversion.to);
    }
    Ok(())
}

pub(super) fn set(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    for field in step.all("fields/field") {
        let value = match (field.text("field_name"), field.text("default_value")) {
            (name, "") => lowering.value(name),
            ("", default) => lowering.tool.scope.template(default),
            (name, default) => {
                Expr::function("coalesce", vec![lowering.value(name), lowering.tool.scope.template(default)])
            }
        };
        lowering.set_variable(field.text("variable_name").trim(), value);
    }
    Ok(())
}
