//! Expands folders and manifests into tests, without opening any archive.

use std::{
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    path::Path,
};

use serde_json::value::RawValue;
use walkdir::WalkDir;

use super::{
    Case,
    case::read_file,
    download,
    manifest::{self, Entry, Location, MAX_MANIFEST_BYTES},
};
use crate::{
    exit::{About, Failure},
    files::{self, has_extension},
};

/// Every test that `sources` name. A source that cannot be read becomes one case that says why.
pub async fn cases(sources: &[OsString]) -> Vec<Case> {
    let mut cases = Vec::new();
    for source in sources {
        cases.extend(of_source(source).await);
    }
    make_names_unique(&mut cases);
    cases
}

async fn of_source(source: &OsStr) -> Vec<Case> {
    let location = match Location::parse(source).about(source.display()) {
        Ok(location) => location,
        Err(failure) => return vec![Case::new(source.to_string_lossy(), Err(failure))],
    };
    let name = location.file_name();
    let found = match &location {
        Location::File(folder) if folder.is_dir() => Ok(in_folder(folder)),
        _ if has_extension(&name, "webtest") => return vec![Case::new(name, Ok(location))],
        _ => in_unknown(&location).await,
    };
    found
        .and_then(|cases| if cases.is_empty() { Err(Failure::new("it holds no tests")) } else { Ok(cases) })
        .about(&location)
        .unwrap_or_else(|failure| vec![Case::new(name, Err(failure))])
}

fn in_folder(folder: &Path) -> Vec<Case> {
    let name = |path: &Path| slashed(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy());
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        .filter_map(|entry| match entry {
            Ok(entry) if entry.file_type().is_dir() || !has_extension(entry.path(), "webtest") => None,
            Ok(entry) => Some(Case::new(name(entry.path()), Ok(Location::File(entry.into_path())))),
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => Some(Case::new(name(error.path().unwrap_or(folder)), Err(Failure::new(&error)))),
        })
        .collect()
}

/// The tests of a manifest, or the one test that a zip under some other name is.
async fn in_unknown(location: &Location) -> Result<Vec<Case>, Failure> {
    let is_json = has_extension(location.file_name(), "json");
    let limit = if is_json { MAX_MANIFEST_BYTES } else { webtest_format::MAX_TOTAL_BYTES };
    let (base, bytes) = match location {
        Location::File(path) => (location.clone(), read_file(path, limit).await.map_err(Failure::new)?),
        Location::Remote(url) => {
            let (landed_at, bytes) = download::fresh(url, limit).await.map_err(Failure::new)?;
            (Location::Remote(landed_at), bytes)
        }
    };
    if bytes.starts_with(b"PK") {
        return Ok(vec![Case::new(location.file_name(), Ok(location.clone()))]);
    }
    if bytes.len() as u64 > MAX_MANIFEST_BYTES {
        return Err(Failure::new(download::TooLarge(MAX_MANIFEST_BYTES)));
    }
    let text = files::decode(&bytes)?;
    let items = manifest::items(&text).map_err(Failure::new)?;
    Ok((1..).zip(items).map(|(number, item)| of_item(&base, number, item)).collect())
}

fn of_item(manifest: &Location, number: usize, item: &RawValue) -> Case {
    let place = format!("{manifest}, entry {number}");
    let entry = match Entry::parse(item).about(&place) {
        Ok(entry) => entry,
        Err(failure) => return Case::new(format!("{}, entry {number}", manifest.file_name()), Err(failure)),
    };
    let location = manifest.join(&entry.path).about(&place);
    let name = entry.name.clone().filter(|name| !name.trim().is_empty()).unwrap_or_else(|| match &location {
        Ok(location @ Location::Remote(_)) if entry.path.contains("://") => location.file_name(),
        Ok(Location::Remote(_)) => slashed(entry.path.split('?').next().unwrap_or_default()),
        _ => slashed(&entry.path),
    });
    Case { entry, item: Some(item.to_owned()), ..Case::new(name, location) }
}

/// A path as every platform's report spells it.
fn slashed(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").into()
}

/// Different archives of one name go by their whole location, and repeats are numbered.
fn make_names_unique(cases: &mut [Case]) {
    let mut places: HashMap<String, HashSet<Location>> = HashMap::new();
    for case in cases.iter() {
        places.entry(case.name.clone()).or_default().extend(case.location.clone());
    }
    let mut uses: HashMap<String, usize> = HashMap::new();
    for case in cases {
        if let (Ok(location), None, 2..) = (&case.location, &case.entry.name, places[&case.name].len()) {
            case.name = slashed(&location.to_string());
        }
        while let repeat @ 2.. = *uses.entry(case.name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
            case.name = format!("{} ({repeat})", case.name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_unique() {
        let case = |name: &str, path: &str| Case::new(name, Ok(Location::File(path.into())));
        let mut cases =
            [case("a", "x/a"), case("a", "y/a"), case("b (2)", "c"), case("b", "b"), case("b", "b")];
        make_names_unique(&mut cases);
        assert_eq!(cases.map(|case| case.name), ["x/a", "y/a", "b (2)", "b", "b (2) (2)"]);
    }
}
