//! What an estate holds, as an architect asks it.
