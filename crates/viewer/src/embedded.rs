//! How a report holds its data: in `<script>` elements that the browser does not run, found by id.

use serde::{Deserialize, Serialize};
use webtest_format::Size;

/// The id of the run, as JSON.
pub const RUN: &str = "run";

/// The id of a test's two [`Picture`]s, before and after, as JSON. It follows the PNGs that it names.
pub fn pictures_id(test: usize) -> String {
    format!("pictures-{test}")
}

/// The id of a PNG, in base64.
pub fn png_id(number: usize) -> String {
    format!("png-{number}")
}

/// A screenshot that names its PNGs by number.
#[derive(Serialize, Deserialize)]
pub struct Picture {
    pub page: Size,
    /// The top, the height and the PNG of each strip.
    pub strips: Vec<(u32, u32, usize)>,
}
