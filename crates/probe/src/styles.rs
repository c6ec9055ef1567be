//! Reads computed styles into a table with each distinct row once.

use rustc_hash::FxHashMap;
use webtest_format::Str;
use webtest_protocol::ProbeRequest;

use crate::dom::{self, Node};

/// What an element holds, which decides the styles that can show on it.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub text: bool,
    pub boxes: bool,
}

enum Column {
    Always,
    Pseudo,
    WithText,
    /// Around other boxes, a change shows in where they are.
    WithoutBoxes,
}

pub struct Styles {
    columns: Vec<(Str, Column)>,
    rows: FxHashMap<Vec<Str>, u32>,
    row: Vec<Str>,
}

impl Styles {
    pub fn new(request: &ProbeRequest) -> Self {
        let column = |name: &str| match name {
            _ if name.starts_with("::") => Column::Pseudo,
            _ if request.quick && name.starts_with("font-") => Column::WithText,
            "padding" | "text-align" if request.quick => Column::WithoutBoxes,
            _ => Column::Always,
        };
        let columns: Vec<_> =
            request.properties.iter().map(|name| (dom::intern(name), column(name))).collect();
        let unknown = vec![0; columns.len()];
        Self { columns, rows: FxHashMap::from_iter([(unknown, 0)]), row: Vec::new() }
    }

    /// The index of the element's row.
    pub fn read(&mut self, element: &Node, contents: Contents) -> u32 {
        let style = dom::style(element);
        self.row.clear();
        self.row.extend(self.columns.iter().map(|&(name, ref column)| match column {
            Column::Pseudo => dom::generated(element, name),
            Column::WithText if contents.boxes && !contents.text => 0,
            Column::WithoutBoxes if contents.boxes => 0,
            _ => dom::style_value(&style, name),
        }));
        if let Some(&index) = self.rows.get(&self.row) {
            return index;
        }
        let index = self.rows.len() as u32;
        self.rows.insert(self.row.clone(), index);
        index
    }

    pub fn into_rows(self) -> Vec<Vec<Str>> {
        let mut rows = vec![Vec::new(); self.rows.len()];
        for (row, index) in self.rows {
            rows[index as usize] = row;
        }
        rows
    }
}
