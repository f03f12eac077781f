//! BPMN and its dictionary.
