//! Where an archive or a manifest is.

use std::{
    ffi::OsStr,
    fmt,
    path::{Path, PathBuf},
};

use url::{Position, Url};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    File(PathBuf),
    /// An HTTP or HTTPS address.
    Remote(Url),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LocationError {
    #[error("the path is empty")]
    Empty,
    #[error("this is not a valid URL: {0}")]
    Url(#[from] url::ParseError),
    #[error("only http, https and file URLs can be read")]
    Scheme,
    #[error("this file URL names a host: write file:///PATH, with three slashes")]
    FileHost,
    #[error("a remote manifest can name only http and https URLs, not local files")]
    LocalFromRemote,
}

impl Location {
    /// Reads a path or URL.
    pub fn parse(text: &OsStr) -> Result<Self, LocationError> {
        match text.to_str() {
            Some("") => Err(LocationError::Empty),
            Some(text) if text.contains("://") => {
                let url = Url::parse(text)?;
                match url.scheme() {
                    "http" | "https" => Ok(Self::Remote(url)),
                    "file" => url.to_file_path().map(Self::File).map_err(|()| LocationError::FileHost),
                    _ => Err(LocationError::Scheme),
                }
            }
            _ => Ok(Self::File(text.into())),
        }
    }

    /// What `reference` means in a manifest at this location.
    pub fn join(&self, reference: &str) -> Result<Self, LocationError> {
        match self {
            _ if reference.trim().is_empty() => Err(LocationError::Empty),
            Self::Remote(base) => match base.join(reference)? {
                url if matches!(url.scheme(), "http" | "https") => Ok(Self::Remote(url)),
                _ => Err(LocationError::LocalFromRemote),
            },
            Self::File(base) => Ok(match Self::parse(reference.replace('\\', "/").as_ref())? {
                Self::File(path) => Self::File(base.parent().unwrap_or(Path::new("")).join(path)),
                remote => remote,
            }),
        }
    }

    /// The last part of the path.
    pub fn file_name(&self) -> String {
        let path = match self {
            Self::File(path) => path,
            Self::Remote(url) => Path::new(url.path()),
        };
        path.file_name().map_or_else(|| self.to_string(), |name| name.to_string_lossy().into_owned())
    }
}

/// Leaves out a URL's password and query, which may be credentials.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Remote(url) => {
                write!(f, "{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
            }
        }
    }
}
