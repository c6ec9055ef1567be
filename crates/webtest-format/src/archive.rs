//! The zip file: `test.json`, and each body, snapshot and picture once, under its hash.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    io::{self, Cursor, Read, Seek, Write},
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

use crate::{RULES_VERSION, Snapshot, Test};

/// The version of the format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
/// The most that one entry may inflate to.
pub const MAX_ENTRY_BYTES: u64 = 512 << 20;
/// The most that all entries together may inflate to.
pub const MAX_TOTAL_BYTES: u64 = 2 << 30;

const INDEX: &str = "test.json";

/// The SHA-256 of a blob.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    fn entry(self) -> String {
        format!("blobs/{self}")
    }

    pub(crate) fn damaged(self, why: &str) -> ArchiveError {
        ArchiveError::DamagedEntry(self.entry(), why.into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why an archive cannot be read. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("the file is empty")]
    Empty,
    #[error("this is a Git LFS pointer, not the archive: run `git lfs pull`")]
    LfsPointer,
    #[error("this is an HTML page, not an archive: a server may have sent an error or login page")]
    Html,
    #[error("this is not a .webtest archive")]
    NotZip,
    #[error("the archive is truncated or damaged: {0}")]
    Damaged(#[from] ZipError),
    #[error("the archive lacks the entry {0}")]
    MissingEntry(String),
    #[error("the entry {0:?} escapes the archive's folder")]
    UnsafeEntry(String),
    #[error("the entry {0:?} inflates past the limit of {limit} MiB", limit = MAX_ENTRY_BYTES >> 20)]
    EntryTooLarge(String),
    #[error("the archive inflates past the limit of {} MiB", MAX_TOTAL_BYTES >> 20)]
    TooLarge,
    #[error("the entry {0} is damaged: {1}")]
    DamagedEntry(String, String),
    #[error("the archive has {what} version {found}, newer than this webtest's {known}: upgrade webtest")]
    Newer { what: &'static str, found: u32, known: u32 },
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// Whether [`Archive::write`] spends time on making the file small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Compressed,
    /// For handing an archive to another process.
    Plain,
}

/// A test with its blobs. Blobs of an opened file are inflated only when asked for.
#[derive(Clone, Debug, Default)]
pub struct Archive {
    pub test: Test,
    zip: Option<ZipArchive<Cursor<Bytes>>>,
    added: HashMap<Digest, Bytes>,
}

#[derive(Serialize, Deserialize)]
struct Index<T> {
    format: u32,
    #[serde(flatten)]
    test: T,
}

impl Archive {
    pub fn new(test: Test) -> Self {
        Self { test, ..Self::default() }
    }

    /// Opens the bytes of a `.webtest`, and checks that it has every blob that it refers to.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self, ArchiveError> {
        let zip = open_zip(bytes.into())?;
        let test = parse_index(&read_entry(&zip, INDEX)?)?;
        if let Some(name) = test.digests().map(Digest::entry).find(|name| zip.index_for_name(name).is_none())
        {
            return Err(ArchiveError::MissingEntry(name));
        }
        Ok(Self { test, zip: Some(zip), added: HashMap::new() })
    }

    /// Stores a blob. It is written only if the test refers to it.
    pub fn add_blob(&mut self, bytes: impl Into<Bytes>) -> Digest {
        let bytes = bytes.into();
        let digest = Digest::of(&bytes);
        self.added.insert(digest, bytes);
        digest
    }

    pub fn blob(&self, digest: Digest) -> Result<Bytes, ArchiveError> {
        match (self.added.get(&digest), &self.zip) {
            (Some(bytes), _) => Ok(bytes.clone()),
            (None, Some(zip)) => read_entry(zip, &digest.entry()).map(Bytes::from),
            (None, None) => Err(ArchiveError::MissingEntry(digest.entry())),
        }
    }

    /// The body of a request or response, which is empty if it has none.
    pub fn body(&self, digest: Option<Digest>) -> Result<Bytes, ArchiveError> {
        digest.map_or(Ok(Bytes::new()), |digest| self.blob(digest))
    }

    pub fn snapshot(&self, digest: Digest) -> Result<Snapshot, ArchiveError> {
        Snapshot::decode(&self.blob(digest)?).ok_or_else(|| digest.damaged("it is not a valid snapshot"))
    }

    /// Writes the zip. The same test always gives the same bytes.
    pub fn write(&self, out: impl Write + Seek, packing: Packing) -> Result<(), ArchiveError> {
        let mut writer = ZipWriter::new(out);
        let index = serde_json::to_vec(&Index { format: FORMAT_VERSION, test: &self.test });
        write_entry(&mut writer, INDEX, &index.map_err(io::Error::from)?, packing)?;
        let mut source = self.zip.clone();
        for digest in self.test.digests().collect::<BTreeSet<_>>() {
            let name = digest.entry();
            let packed = source.as_mut().and_then(|zip| zip.by_index_raw(zip.index_for_name(&name)?).ok());
            match packed.filter(|entry| entry.compression() == CompressionMethod::Deflated) {
                Some(entry) => writer.raw_copy_file(entry).map_err(write_error)?,
                None => write_entry(&mut writer, &name, &self.blob(digest)?, packing)?,
            }
        }
        Ok(writer.finish().map_err(write_error)?.flush()?)
    }

    pub fn to_bytes(&self, packing: Packing) -> Result<Vec<u8>, ArchiveError> {
        let mut out = Cursor::new(Vec::new());
        self.write(&mut out, packing)?;
        Ok(out.into_inner())
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Archive {
    pub fn open(path: &std::path::Path) -> Result<Self, ArchiveError> {
        if path.metadata()?.len() > MAX_TOTAL_BYTES {
            return Err(ArchiveError::TooLarge);
        }
        Self::from_bytes(std::fs::read(path)?)
    }

    /// Writes the archive to `path` in one step: a reader finds the old file or the whole new one.
    pub fn save(&self, path: &std::path::Path) -> Result<(), ArchiveError> {
        Ok(write_atomically(path, &self.to_bytes(Packing::Compressed)?)?)
    }
}

/// Replaces the file at `path` in one step, keeping its permissions and any link to it, and
/// creating its folder if need be.
#[cfg(not(target_arch = "wasm32"))]
pub fn write_atomically(path: &std::path::Path, bytes: &[u8]) -> io::Result<()> {
    use std::fs;

    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut file =
        tempfile::Builder::new().prefix(".webtest-").make_in(folder, |at| fs::File::create_new(at))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

fn open_zip(bytes: Bytes) -> Result<ZipArchive<Cursor<Bytes>>, ArchiveError> {
    match bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes).trim_ascii_start() {
        [] => return Err(ArchiveError::Empty),
        [b'P', b'K', ..] => {}
        [b'<', ..] => return Err(ArchiveError::Html),
        text if text.starts_with(b"version https://git-lfs") => return Err(ArchiveError::LfsPointer),
        _ => return Err(ArchiveError::NotZip),
    }
    let mut zip = ZipArchive::new(Cursor::new(bytes))?;
    let mut total = 0;
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if name.starts_with(['/', '\\']) || name.split(['/', '\\']).any(|part| part == "..") {
            return Err(ArchiveError::UnsafeEntry(name));
        }
        if entry.size() > MAX_ENTRY_BYTES {
            return Err(ArchiveError::EntryTooLarge(name));
        }
        total += entry.size();
    }
    if total > MAX_TOTAL_BYTES { Err(ArchiveError::TooLarge) } else { Ok(zip) }
}

fn read_entry(zip: &ZipArchive<Cursor<Bytes>>, name: &str) -> Result<Vec<u8>, ArchiveError> {
    let damaged = |why: &dyn fmt::Display| ArchiveError::DamagedEntry(name.into(), why.to_string());
    let index = zip.index_for_name(name).ok_or_else(|| ArchiveError::MissingEntry(name.into()))?;
    let mut zip = zip.clone();
    let entry = zip.by_index(index).map_err(|error| damaged(&error))?;
    let size = entry.size();
    let mut bytes = Vec::with_capacity(size as usize);
    entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
    if bytes.len() as u64 == size {
        Ok(bytes)
    } else {
        Err(damaged(&"it does not inflate to its stated size"))
    }
}

fn parse_index(json: &[u8]) -> Result<Test, ArchiveError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged = |why: String| ArchiveError::DamagedEntry(INDEX.into(), why);
    let supported = |what, found, known| match found > known {
        true => Err(ArchiveError::Newer { what, found, known }),
        false => Ok(()),
    };
    let Version { format } = serde_json::from_slice(json).map_err(|error| damaged(error.to_string()))?;
    supported("format", format, FORMAT_VERSION)?;
    let test: Test = serde_json::from_slice(json).map_err(|error| damaged(error.to_string()))?;
    supported("replay rules", test.rules.version, RULES_VERSION)?;
    if !["http://", "https://"].iter().any(|scheme| test.url.starts_with(scheme)) {
        return Err(damaged("the page's url is not http or https".into()));
    }
    match test.environment.invalid_field() {
        Some(field) => Err(damaged(format!("the environment's {field} is out of range"))),
        None => Ok(test),
    }
}

fn write_entry(
    writer: &mut ZipWriter<impl Write + Seek>,
    name: &str,
    bytes: &[u8],
    packing: Packing,
) -> Result<(), ArchiveError> {
    if bytes.len() as u64 > MAX_ENTRY_BYTES {
        return Err(ArchiveError::EntryTooLarge(name.into()));
    }
    let method = match packing {
        Packing::Compressed => CompressionMethod::Deflated,
        Packing::Plain => CompressionMethod::Stored,
    };
    let options = SimpleFileOptions::DEFAULT.compression_method(method);
    writer.start_file(name, options).map_err(write_error)?;
    Ok(writer.write_all(bytes)?)
}

fn write_error(error: ZipError) -> ArchiveError {
    ArchiveError::Io(error.into())
}
