//! Graphs laid out for drawing.

use async_graphql::Object;

#[derive(Default)]
pub(super) struct DrawingQueries;

#[Object]
impl DrawingQueries {
    async fn has_drawing(&self) -> bool {
        true
    }
}
