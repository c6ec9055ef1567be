//! Where a HAR's bytes are: in a file, gzipped or not, or in a zip, and its bodies perhaps beside it.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use webtest_format::{MAX_ENTRY_BYTES, MAX_TOTAL_BYTES};
use zip::ZipArchive;

use crate::{
    Error, MAX_HAR_BYTES,
    model::{Log, Root},
};

/// The files that Playwright puts bodies in.
pub struct Attachments {
    place: Place,
    read: HashMap<String, Bytes>,
    total: u64,
}

enum Place {
    Folder(PathBuf),
    /// With the folder of the HAR in it.
    Zip(ZipArchive<BufReader<File>>, String),
}

pub fn open(path: &Path) -> Result<(Log, Attachments), Error> {
    let mut file = BufReader::new(File::open(path)?);
    let size = file.get_ref().metadata()?.len();
    let folder = || path.canonicalize().map(|it| it.with_file_name("")).unwrap_or_default();
    let (json, place) = match file.fill_buf()? {
        [b'P', b'K', ..] => {
            let mut zip = ZipArchive::new(file)?;
            let name = only_har(&mut zip)?;
            let entry = zip.by_name(&name)?;
            let json = read_up_to(MAX_HAR_BYTES, entry.size(), entry)?;
            (json, Place::Zip(zip, name[..name.rfind('/').map_or(0, |slash| slash + 1)].into()))
        }
        [0x1f, 0x8b, ..] => {
            (read_up_to(MAX_HAR_BYTES, 0, MultiGzDecoder::new(file))?, Place::Folder(folder()))
        }
        _ => (read_up_to(MAX_HAR_BYTES, size, file)?, Place::Folder(folder())),
    };
    Ok((parse(&json)?, Attachments { place, read: HashMap::new(), total: 0 }))
}

fn only_har(zip: &mut ZipArchive<BufReader<File>>) -> Result<String, Error> {
    let mut names = Vec::new();
    for index in 0..zip.len() {
        let name = String::from_utf8_lossy(zip.by_index_raw(index)?.name_raw()).into_owned();
        // The Finder adds a file of attributes for each file.
        if name.to_ascii_lowercase().ends_with(".har") && !name.starts_with("__MACOSX/") {
            names.push(name);
        }
    }
    match &names[..] {
        [] => Err(Error::NoHarInZip),
        [name] => Ok(name.clone()),
        [one, another, ..] => Err(Error::SeveralInZip(one.clone(), another.clone())),
    }
}

fn read_up_to(limit: u64, stated: u64, reader: impl Read) -> Result<Vec<u8>, Error> {
    if stated <= limit {
        let mut bytes = Vec::with_capacity(stated as usize);
        if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    Err(Error::TooLarge(limit))
}

fn parse(json: &[u8]) -> Result<Log, Error> {
    let (text, _, false) = encoding_rs::UTF_8.decode(json) else { return Err(Error::NotText) };
    match serde_json::from_str(&text) {
        Ok(Root { log }) => Ok(log),
        Err(_) if text.trim().is_empty() => Err(Error::Empty),
        Err(error) if error.is_eof() => Err(Error::Truncated(error.line())),
        Err(error) => Err(Error::NotHar(error)),
    }
}

impl Attachments {
    /// `None` if there is no such file, or if it is not the HAR's to name.
    pub fn get(&mut self, name: &str) -> Result<Option<Bytes>, Error> {
        if let Some(bytes) = self.read.get(name) {
            return Ok(Some(bytes.clone()));
        }
        let bytes = Bytes::from(match &mut self.place {
            Place::Zip(zip, folder) => {
                let Some(index) = zip.index_for_name(&format!("{folder}{name}")) else { return Ok(None) };
                let entry = zip.by_index(index)?;
                read_up_to(MAX_ENTRY_BYTES, entry.size(), entry)?
            }
            Place::Folder(folder) => {
                let Some(path) = attachment_in(folder, name) else { return Ok(None) };
                read_up_to(MAX_ENTRY_BYTES, path.metadata()?.len(), File::open(path)?)?
            }
        });
        self.total += bytes.len() as u64;
        if self.total > MAX_TOTAL_BYTES {
            return Err(Error::TooLarge(MAX_TOTAL_BYTES));
        }
        self.read.insert(name.into(), bytes.clone());
        Ok(Some(bytes))
    }
}

/// A HAR from a stranger must not bring a person's own files into a test. Playwright's are named by a hash.
fn attachment_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name).canonicalize().ok()?;
    let stem = path.file_stem()?.to_str()?;
    let is_hash = stem.len() >= 32 && stem.chars().all(|c| c.is_ascii_hexdigit());
    (is_hash && folder.is_absolute() && path.starts_with(folder) && path.is_file()).then_some(path)
}
