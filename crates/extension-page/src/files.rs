//! Tests as files: reading one that a person chose, and saving one.

use js_sys::{Array, Uint8Array};
use sycamore::web::document;
use wasm_bindgen::JsCast as _;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, BlobPropertyBag, File, HtmlAnchorElement, Url};
use webtest_format::{Archive, ArchiveError, MAX_TOTAL_BYTES, Test};

use crate::errand::{Error, Result};

/// The most characters of an address that go into a file's name.
const NAME_LENGTH: usize = 60;

pub struct TestFile {
    pub name: String,
    pub archive: Archive,
    /// The file's contents, which stay outside the module's memory.
    blob: Blob,
}

impl TestFile {
    pub async fn read(file: File) -> Result<Self> {
        let name = file.name();
        if file.size() > MAX_TOTAL_BYTES as f64 {
            return Err(Error(format!("{name}: {}", ArchiveError::TooLarge)));
        }
        let bytes = bytes_of(&file).await?;
        Self::new(name.clone(), bytes).map_err(|why| Error(format!("{name}: {why}")))
    }

    pub fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        let options = BlobPropertyBag::new();
        options.set_type("application/octet-stream");
        let parts = Array::of1(&Uint8Array::from(bytes.as_slice()));
        let blob = Blob::new_with_u8_array_sequence_and_options(&parts, &options)?;
        Ok(Self { name, archive: Archive::from_bytes(bytes)?, blob })
    }

    pub async fn bytes(&self) -> Result<Vec<u8>> {
        bytes_of(&self.blob).await
    }

    /// Hands the file to the browser's downloads.
    pub fn save(&self) -> Result<()> {
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&Url::create_object_url_with_blob(&self.blob)?);
        link.set_download(&self.name);
        link.click();
        Ok(())
    }
}

async fn bytes_of(blob: &Blob) -> Result<Vec<u8>> {
    Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec())
}

/// Such as `example-org-shop.webtest`. The query is left out, since it may hold a secret.
pub fn name_for(test: &Test) -> Result<String> {
    let url = Url::new(&test.url)?;
    let address = url.hostname() + &url.pathname();
    let words: Vec<_> =
        address.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    Ok(format!("{:.NAME_LENGTH$}.webtest", words.join("-")))
}
