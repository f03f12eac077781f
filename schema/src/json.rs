//! Measures JSON before it is parsed, and parses it as deep as the limits allow.

use serde::Deserialize;

use crate::{Diagnostic, Limit};

/// What one pass over a text finds. The text need not be valid.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    pub depth: usize,
    /// The items of all lists and the members of all objects.
    pub values: usize,
    /// Those with a member.
    pub objects: usize,
}

impl Extent {
    pub fn of(json: &[u8]) -> Self {
        let (mut extent, mut depth, mut previous) = (Self::default(), 0usize, b' ');
        let mut bytes = json.iter().copied();
        while let Some(byte) = bytes.find(|byte| !byte.is_ascii_whitespace()) {
            if matches!(previous, b'[' | b'{' | b',') && !matches!(byte, b']' | b'}') {
                extent.values += 1;
                extent.objects += usize::from(previous == b'{');
            }
            match byte {
                b'"' => {
                    while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
                        bytes.next();
                    }
                }
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            (extent.depth, previous) = (extent.depth.max(depth), byte);
        }
        extent
    }

    pub fn check_depth(self, most: usize) -> Result<(), Diagnostic> {
        if self.depth > most { Err(Limit::JsonDepth.exceeded("the JSON nests more than", "deep")) } else { Ok(()) }
    }
}

/// [`serde_json::from_str`] without its fixed depth of 128, which real expressions pass.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    serde_json::from_str(text).or_else(|error| match Extent::of(text.as_bytes()).depth {
        depth if (128..=Limit::JsonDepth.ceiling()).contains(&depth) => parse_trusted(text),
        _ => Err(error),
    })
}

/// For a text that is known to nest no deeper than the stack takes.
pub(crate) fn parse_trusted<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let value = T::deserialize(&mut reader)?;
    reader.end().map(|()| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_in_strings_does_not_count() {
        let json = br#"{"a": [1, "[{,\"\\", [], { }], "b": {"c": null}}"#;
        assert_eq!(Extent::of(json), Extent { depth: 3, values: 7, objects: 2 });
        assert_eq!(Extent::of(br#"]]["\"#), Extent { depth: 1, values: 1, objects: 0 });
    }

    #[test]
    fn json_is_parsed_past_the_depth_of_serde_but_not_past_the_ceiling() {
        let parses = |depth| parse::<serde_json::Value>(&("[".repeat(depth) + &"]".repeat(depth))).is_ok();
        assert_eq!([127, 128, 300, 100_000].map(parses), [true, true, true, false]);
    }
}
