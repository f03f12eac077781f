//! Saved views. They are derived data: one that is missing, damaged or of another build is as good as none.

use std::fs;
use std::io::{self, BufWriter, ErrorKind, Seek, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Location, StoreError};

const BUFFER_BYTES: usize = 1 << 20;

/// The saved views of one repository.
#[derive(Debug, Clone)]
pub struct Snapshots {
    folder: PathBuf,
    /// Seals each file, so that no build relies on what another one computed.
    key: [u8; blake3::KEY_LEN],
}

impl Snapshots {
    pub fn at(location: &Location) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata).and_then(|it| Ok((it.len(), it.modified()?)));
        // A program that cannot be identified shares its snapshots with no other process.
        let build = program.unwrap_or_else(|_| (0, SystemTime::now()));
        let key = *blake3::hash(format!("{build:?}").as_bytes()).as_bytes();
        Self { folder: location.file.with_added_extension("views"), key }
    }

    pub fn save<T: Serialize>(&self, name: &str, value: &T) -> Result<(), StoreError> {
        let (path, part) = (self.folder.join(name), self.folder.join(name).with_added_extension("part"));
        let saving = || {
            fs::create_dir_all(&self.folder)?;
            // It is streamed, since the bytes of a large view would add much to the peak of memory.
            let file = fs::File::options().read(true).write(true).create(true).truncate(true).open(&part)?;
            let mut writer = BufWriter::with_capacity(BUFFER_BYTES, file);
            rmp_serde::encode::write(&mut writer, value).map_err(io::Error::other)?;
            let mut file = writer.into_inner()?;
            file.rewind()?;
            let seal = blake3::Hasher::new_keyed(&self.key).update_reader(&file)?.finalize();
            file.write_all(seal.as_bytes())?;
            fs::rename(&part, &path)
        };
        // What was written of it may hold the disk's last room.
        saving().inspect_err(|_| _ = fs::remove_file(&part)).map_err(StoreError::io(&path))
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let content = fs::read(self.folder.join(name)).ok()?;
        let (bytes, seal) = content.split_last_chunk()?;
        (blake3::keyed_hash(&self.key, bytes) == *seal).then(|| rmp_serde::from_slice(bytes).ok())?
    }

    /// The folder stays, since a view may be being saved into it.
    pub fn clear(&self) -> Result<(), StoreError> {
        let unless_gone = |outcome: io::Result<()>| match outcome {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        };
        let clearing = || fs::read_dir(&self.folder)?.try_for_each(|file| unless_gone(fs::remove_file(file?.path())));
        unless_gone(clearing()).map_err(StoreError::io(&self.folder))
    }
}
