//! The columns that a component declares for a link.

use braid_schema::{Column, DataType};
use roxmltree::Node;

use crate::canvas::expression::TEXT;
use crate::xml::children;

#[derive(Debug)]
pub(super) struct Schema<'a> {
    pub name: &'a str,
    /// The kind of link that it is for.
    pub connector: &'a str,
    pub columns: Vec<Declared<'a>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Declared<'a> {
    /// A Java name.
    pub name: &'a str,
    /// What a database calls it.
    pub stored_name: &'a str,
    /// Without the `id_` of the file.
    pub java_type: &'a str,
    pub length: Option<u32>,
    pub precision: Option<u32>,
    pub nullable: bool,
    pub is_key: bool,
    /// A date's pattern, without its quotes.
    pub pattern: &'a str,
    /// Java code.
    pub default: &'a str,
}

impl<'a> Schema<'a> {
    pub fn read(metadata: Node<'a, 'a>) -> Self {
        let [name, connector] = ["name", "connector"].map(|it| metadata.attribute(it).unwrap_or_default());
        Self { name, connector, columns: children(metadata, "column").map(Declared::read).collect() }
    }
}

impl<'a> Declared<'a> {
    pub fn read(element: Node<'a, 'a>) -> Self {
        // A mapper's entries leave `nullable` out where it is false, and a schema's where it is true.
        let mut column = Self { nullable: element.tag_name().name() == "column", ..Self::default() };
        for attribute in element.attributes() {
            let value = attribute.value();
            match attribute.name() {
                "name" => column.name = value,
                "originalDbColumnName" => column.stored_name = value.trim().trim_matches(['\\', '"', '`', '[', ']']),
                "type" => column.java_type = value.strip_prefix("id_").unwrap_or(value),
                "length" => column.length = value.parse().ok().filter(|length| *length > 0),
                "precision" => column.precision = value.parse().ok(),
                "nullable" => column.nullable = value == "true",
                "key" => column.is_key = value == "true",
                "pattern" => column.pattern = value.trim().trim_matches('"'),
                "defaultValue" => column.default = value.trim(),
                _ => {}
            }
        }
        if column.stored_name.is_empty() {
            column.stored_name = column.name;
        }
        column
    }

    pub fn data_type(&self) -> Option<DataType> {
        data_type(self.java_type)
    }

    /// The field of a source that has this column under its name.
    pub fn field(&self) -> (String, Column) {
        (self.name.to_owned(), Column { name: self.name.to_owned(), data_type: self.data_type() })
    }

    /// It stands for all the columns that the schema does not list.
    pub fn is_dynamic(&self) -> bool {
        self.java_type == "Dynamic"
    }
}

pub(super) fn data_type(java_type: &str) -> Option<DataType> {
    Some(match java_type {
        "String" | "Character" | "Password" | "File" | "Directory" => TEXT,
        "Boolean" | "boolean" => DataType::Boolean,
        "Byte" | "Short" | "byte" | "short" => DataType::SmallInt,
        "Integer" | "int" => DataType::Integer,
        "Long" | "long" => DataType::BigInt,
        "Float" | "float" => DataType::Real,
        "Double" | "double" => DataType::Double,
        "BigDecimal" => DataType::Decimal { precision: None, scale: None },
        "Date" => DataType::Timestamp,
        "byte[]" => DataType::Binary,
        _ => return None,
    })
}
