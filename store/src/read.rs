//! Reads the estate as it was at a revision.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use braid_schema::{Flow, native};
use rayon::prelude::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use tokio::task::spawn_blocking;

use crate::entity::{CHUNK, file, flow, holds_at, multi_flow, requirement, setting, text};
use crate::write::chunks;
use crate::{
    Digest, RemovedFlow, Revision, Settings, Store, StoreError, StoredFile, StoredFlow, StoredMultiFlow, bulk,
};

pub(crate) type Model = (Digest, Arc<Flow>);

impl Store {
    pub async fn text(&self, digest: Digest) -> Result<String, StoreError> {
        let row = text::Entity::find_by_id(digest.to_string()).one(&self.db).await?;
        row.map(|row| row.content).ok_or_else(|| lost(&digest.to_string()))
    }

    pub async fn files(&self, revision: Revision) -> Result<Vec<StoredFile>, StoreError> {
        let records = |rows: Vec<_>| rows.into_iter().map(file::Model::into_record).collect();
        if let Some(database) = self.sqlite_file() {
            return spawn_blocking(move || records(bulk::files(&database, revision)?)).await?;
        }
        let rows = file::Entity::find().filter(holds_at(file::Column::Since, file::Column::Until, revision));
        records(rows.all(&self.db).await?)
    }

    pub async fn file(&self, path: &str, revision: Revision) -> Result<Option<StoredFile>, StoreError> {
        let rows = file::Entity::find().filter(holds_at(file::Column::Since, file::Column::Until, revision));
        rows.filter(file::Column::Path.eq(path)).one(&self.db).await?.map(file::Model::into_record).transpose()
    }

    /// Every flow. Models that the caller holds already are shared, not read again.
    pub async fn flows(
        &self,
        revision: Revision,
        known: HashMap<Digest, Arc<Flow>>,
    ) -> Result<Vec<Arc<StoredFlow>>, StoreError> {
        let rows = flow::Entity::find().filter(holds_at(flow::Column::Since, flow::Column::Until, revision));
        let rows = match self.sqlite_file() {
            Some(database) => spawn_blocking(move || bulk::flows(&database, revision)).await??,
            None => rows.all(&self.db).await?,
        };
        self.with_models(rows, known).await
    }

    pub async fn flow(&self, name: &str, revision: Revision) -> Result<Option<Arc<StoredFlow>>, StoreError> {
        let rows = flow::Entity::find().filter(holds_at(flow::Column::Since, flow::Column::Until, revision));
        let rows = rows.filter(flow::Column::Name.eq(name)).all(&self.db).await?;
        Ok(self.with_models(rows, HashMap::new()).await?.pop())
    }

    /// The versions of a flow up to a revision, or just one of them, oldest first. Each is in the last state it had.
    pub async fn versions(
        &self,
        name: &str,
        only: Option<i32>,
        revision: Revision,
    ) -> Result<Vec<Arc<StoredFlow>>, StoreError> {
        let rows = flow::Entity::find().filter(flow::Column::Name.eq(name)).filter(flow::Column::Since.lte(revision));
        let rows = rows.order_by_asc(flow::Column::Since).all(&self.db).await?;
        let wanted = rows.into_iter().filter(|row| only.is_none_or(|version| version == row.version));
        let last_states: BTreeMap<_, _> = wanted.map(|row| (row.version, row)).collect();
        self.with_models(last_states.into_values().collect(), HashMap::new()).await
    }

    /// The flows that once were in the estate and are not now.
    pub async fn removed_flows(&self) -> Result<Vec<RemovedFlow>, StoreError> {
        use flow::Column;
        use sea_orm::ExprTrait;
        let rows = flow::Entity::find().select_only().column(Column::Name);
        let rows = rows.column_as(Column::Version.max(), "version").column_as(Column::Until.max(), "until");
        let rows = rows.group_by(Column::Name).having(Column::Since.count().eq(Column::Until.count()));
        let rows: Vec<(String, i32, Revision)> = rows.into_tuple().all(&self.db).await?;
        let record =
            |(name, last_version, removed): (String, _, _)| RemovedFlow { name: name.into(), last_version, removed };
        Ok(rows.into_iter().map(record).collect())
    }

    /// The latest version of each.
    pub async fn multi_flows(&self) -> Result<Vec<StoredMultiFlow>, StoreError> {
        use multi_flow::Column;
        let latest = multi_flow::Entity::find().select_only().column(Column::Name);
        let latest = latest.column_as(Column::Version.max(), "version").group_by(Column::Name);
        let mut multi_flows = Vec::new();
        for (name, version) in latest.into_tuple::<(String, i32)>().all(&self.db).await? {
            multi_flows.extend(self.multi_flow(&name, version).await?);
        }
        Ok(multi_flows)
    }

    pub async fn multi_flow(&self, name: &str, version: i32) -> Result<Option<StoredMultiFlow>, StoreError> {
        use requirement::Column;
        let row = multi_flow::Entity::find_by_id((name.to_owned(), version)).one(&self.db).await?;
        let Some(multi_flow::Model { name, version, revision }) = row else { return Ok(None) };
        let members = requirement::Entity::find().filter(Column::MultiFlow.eq(&name));
        let members = members.filter(holds_at(Column::Since, Column::Until, revision)).all(&self.db).await?;
        let requirements = members.into_iter().map(|member| member.flow.into()).collect();
        Ok(Some(StoredMultiFlow { name, version, revision, requirements }))
    }

    /// Those of one kind, or all.
    pub async fn settings(&self, kind: Option<&str>, revision: Revision) -> Result<Settings, StoreError> {
        use setting::Column;
        let rows = setting::Entity::find().filter(holds_at(Column::Since, Column::Until, revision));
        let mut settings = Settings::new();
        for row in rows.apply_if(kind, |rows, kind| rows.filter(Column::Kind.eq(kind))).all(&self.db).await? {
            settings.entry(row.kind).or_default().insert(row.key, row.value);
        }
        Ok(settings)
    }

    pub async fn setting(&self, kind: &str, key: &str, revision: Revision) -> Result<Option<String>, StoreError> {
        use setting::Column;
        let rows = setting::Entity::find().filter(holds_at(Column::Since, Column::Until, revision));
        let row = rows.filter(Column::Kind.eq(kind)).filter(Column::Key.eq(key)).one(&self.db).await?;
        Ok(row.map(|row| row.value))
    }

    pub(crate) async fn with_models(
        &self,
        rows: Vec<flow::Model>,
        mut models: HashMap<Digest, Arc<Flow>>,
    ) -> Result<Vec<Arc<StoredFlow>>, StoreError> {
        let is_known = |digest: &&String| Digest::parse(digest).is_ok_and(|it| models.contains_key(&it));
        let mut wanted: Vec<_> = rows.iter().map(|row| &row.model).filter(|it| !is_known(it)).cloned().collect();
        wanted.sort_unstable();
        wanted.dedup();
        models.extend(self.models(wanted).await?);
        let is_few = rows.len() < CHUNK;
        let recording = move || {
            let record = |row: flow::Model| {
                let model = models.get(&Digest::parse(&row.model)?).ok_or_else(|| lost(&row.model))?;
                Ok(Arc::new(row.to_record(model.clone())?))
            };
            rows.into_par_iter().with_min_len(CHUNK).map(record).collect()
        };
        if is_few { recording() } else { spawn_blocking(recording).await? }
    }

    async fn models(&self, digests: Vec<String>) -> Result<Vec<Model>, StoreError> {
        if let Some(database) = self.sqlite_file().filter(|_| digests.len() >= CHUNK) {
            return spawn_blocking(move || bulk::models(&database, &digests)).await?;
        }
        // Each chunk is parsed while the next is fetched.
        let (mut models, mut parsing) = (Vec::new(), None);
        for digests in chunks(digests) {
            let texts = text::Entity::find().filter(text::Column::Digest.is_in(digests)).all(&self.db).await?;
            let parse_all = move || {
                let texts = texts.par_iter().with_min_len(CHUNK / 8);
                texts.map(|row| parse(&row.digest, &row.content)).collect::<Result<Vec<_>, _>>()
            };
            if let Some(earlier) = parsing.replace(spawn_blocking(parse_all)) {
                models.extend(earlier.await??);
            }
        }
        if let Some(last) = parsing {
            models.extend(last.await??);
        }
        Ok(models)
    }

    fn sqlite_file(&self) -> Option<PathBuf> {
        (!self.location().is_shared()).then(|| self.location().file.clone())
    }
}

pub(crate) fn parse(digest: &str, text: &str) -> Result<Model, StoreError> {
    let model = native::read_trusted(text).map_err(|error| StoreError::Damaged(error.message))?;
    Ok((Digest::parse(digest)?, crate::held(model)))
}

pub(crate) fn lost(digest: &str) -> StoreError {
    StoreError::Damaged(format!("the text {digest} is missing"))
}
