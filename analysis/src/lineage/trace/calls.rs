//! Follows columns through the flows that a step calls.

use std::collections::BTreeMap;

use braid_schema::{Call, ColumnId, Dataset, DatasetKind, Flow, Opaque};

use super::locals::Locals;
use super::{Rows, Tracer};
use crate::lineage::provenance::Provenance;
use crate::lineage::references::visit;

impl Tracer<'_> {
    pub(super) fn call(&mut self, call: &Call, mut rows: Rows, arriving: &[ColumnId]) -> Rows {
        if let Some(procedure) = &call.procedure {
            self.procedure(procedure, &rows.steering);
            return rows;
        }
        let Some(body) = &call.body else {
            let adds = call.outputs.iter().map(|binding| binding.column).collect();
            let uses = call.inputs.iter().map(|binding| binding.column).collect();
            return self.opaque(&Opaque { adds, uses, ..Opaque::default() }, rows, arriving);
        };
        let mut ports = Locals::default();
        let reads = body.steps.iter().flat_map(|step| step.operation.datasets_read());
        for port in reads.filter(|dataset| dataset.kind == DatasetKind::Port) {
            ports.given(port).steering = rows.steering.completed();
        }
        for binding in &call.inputs {
            let port = ports.given(&Dataset::port(&binding.port));
            port.fields.insert(binding.name.to_lowercase(), rows.column(binding.column));
        }
        let earlier_writes = self.lineage.writes.len();
        let ports = Tracer::run(body, self.lineage, ports);
        for write in self.lineage.writes[earlier_writes..].iter_mut().filter(|_| call.guessed) {
            write.steering = write.steering.uncertain();
            write.fields.iter_mut().for_each(|(_, provenance)| *provenance = provenance.uncertain());
        }
        let writes = body.steps.iter().flat_map(|step| step.operation.datasets_written());
        let results = writes
            .filter(|dataset| dataset.kind == DatasetKind::Port)
            .flat_map(|port| ports.seen(port, None, self.place()));
        let steering = Provenance::merge(results.map(|port| &port.steering));
        if !steering.is_complete() {
            self.doubt(&mut rows);
        }
        rows.steer(&steering);
        let own = std::mem::replace(&mut self.locals, ports);
        for binding in &call.outputs {
            rows.columns.insert(binding.column, self.field(&Dataset::port(&binding.port), &binding.name));
        }
        self.locals = own;
        if call.guessed {
            self.doubt(&mut rows);
        }
        rows
    }

    /// It reads and writes its caller's temporary datasets. `steering` decides whether it runs.
    fn procedure(&mut self, procedure: &Flow, steering: &Provenance) {
        let mut shared = BTreeMap::new();
        visit(procedure, &mut |_, step| {
            shared.extend(
                step.operation.datasets().filter(|it| it.kind == DatasetKind::Temporary).map(|it| (it.key(), it)),
            );
        });
        let (earlier_writes, place) = (self.lineage.writes.len(), self.place());
        let given = self.locals.handed_over(shared.keys(), place).into_given();
        let mut left = Tracer::run(procedure, self.lineage, given);
        for write in &mut self.lineage.writes[earlier_writes..] {
            write.steering = write.steering.with(steering);
        }
        shared.values().for_each(|dataset| self.locals.take_back(&mut left, dataset, self.current, place));
    }
}
