//! The BPMN pattern dictionary, and its matches in a flow.
