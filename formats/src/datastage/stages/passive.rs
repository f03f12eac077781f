//! What the stages share that read and write datasets: each link in is a write, and each link out a read.

use braid_schema::{Column, Dataset, Expr, Operation, Operator, StepId, TargetKey};

use crate::canvas::{Outcome, Rows, Unsupported};
use crate::datastage::design::{Kind, Link, LinkColumn, Role};
use crate::datastage::expression::{Scope, own};
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Settings;

/// Writes the current rows, or starts new ones. The settings are the link's, and then the stage's.
pub(super) type Access = fn(&mut Lowering<'_>, &Link, &Settings) -> Outcome;

/// A server stage reads what it has written. A parallel one has one link for its rows, and any other is for rejects.
pub(super) fn is_server_stage(lowering: &Lowering<'_>) -> bool {
    let vendor_type = &lowering.stage().vendor_type;
    lowering.tool.design.kind == Kind::Server || (vendor_type.starts_with('C') && vendor_type.ends_with("Stage"))
}

/// Gives the last step of each access.
pub(super) fn access(lowering: &mut Lowering<'_>, write: Access, read: Access) -> Result<Vec<StepId>, Unsupported> {
    let (stage, is_server) = (lowering.stage(), is_server_stage(lowering));
    let (mut writes, mut reads, mut rejected) = (Vec::new(), Vec::new(), Vec::new());
    for &index in &stage.inputs {
        let link = lowering.link(index);
        lowering.begin_with(Some(index));
        write(lowering, link, &link.receiver.with(&stage.settings))?;
        writes.push(lowering.last_step());
        rejected.push(lowering.current.rejected.take());
    }
    let (outputs, _) = lowering.ways_out();
    for &index in &stage.outputs {
        let link = lowering.link(index);
        let settings = link.sender.with(&stage.settings);
        lowering.rows = Rows::default();
        if !stage.inputs.is_empty() && (!is_server || link.role == Role::Reject) {
            let source = settings.text("rejectfromlink").parse().unwrap_or(0_usize);
            lowering.deliver_rejects(index, rejected.get(source).or(rejected.first()).cloned().flatten());
        } else if is_server || outputs.first() == Some(&index) {
            lowering.after(writes.iter().copied(), |lowering| read(lowering, link, &settings))?;
            let rows = std::mem::take(&mut lowering.rows);
            if rows.stream.is_some() {
                lowering.deliver(index, rows, &Scope::by_name());
                reads.push(lowering.last_step());
            }
        } else {
            let main = outputs.first().map(|main| lowering.link(*main)).ok_or("it has only a reject link")?;
            read(lowering, &Link::default(), &main.sender.with(&stage.settings))?;
            unreadable_records(lowering, index);
        }
    }
    lowering.rows = Rows::default();
    Ok([writes, reads].concat())
}

/// The records of the current source that do not fit its layout, each as one value.
fn unreadable_records(lowering: &mut Lowering<'_>, link: usize) {
    let record: Vec<_> = lowering.rows.columns().into_iter().map(Expr::Column).collect();
    lowering.then(Operation::Filter { condition: own("is_unreadable", record.clone()) });
    let columns = lowering.link(link).columns.iter().map(|column| column.name.as_str());
    let names = columns.chain(lowering.link(link).columns.is_empty().then_some("rejected"));
    lowering.select(names.map(|name| (name.to_owned(), own("record", record.clone()), None)).collect());
    let rows = std::mem::take(&mut lowering.rows);
    lowering.current.sent.push((link, rows));
}

/// Starts rows with the columns of a link, and with a wildcard if the dataset may give it more.
pub(super) fn read_columns(lowering: &mut Lowering<'_>, dataset: Dataset, link: &Link, has_more: bool) {
    let listed = link.columns.iter().map(LinkColumn::column);
    let columns = listed.chain((has_more || link.columns.is_empty()).then(|| Column::named(Column::WILDCARD)));
    lowering.read(dataset, columns.map(|column| (column.name.clone(), column)).collect());
}

/// Finds a target's rows by the fields of these names.
pub(super) fn target_keys<'n>(lowering: &mut Lowering<'_>, names: impl Iterator<Item = &'n str>) -> Vec<TargetKey> {
    let key = |name: &str| TargetKey {
        name: name.to_owned(),
        operator: Operator::Equal,
        value: Expr::Column(lowering.column(name)),
    };
    names.map(key).collect()
}
