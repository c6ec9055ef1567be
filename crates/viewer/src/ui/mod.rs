//! The UI: a list of a run's tests, or one test, as the URL's fragment says.

mod causes;
mod dom;
mod facts;
mod from_document;
mod index;
mod route;
mod run;
mod stage;
mod test;
pub mod widgets;

use std::{cell::Cell, rc::Rc};

use sycamore::{prelude::*, web::render_in_scope};
use wasm_bindgen::JsCast as _;
use web_sys::{CssStyleSheet, Element};
use webtest_results::{Run, Screenshots};

pub use from_document::show_report;
use index::Index;
use route::Router;

const STYLESHEET: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/run.css"),
    include_str!("style/test.css"),
    include_str!("style/stage.css"),
);

thread_local! {
    static STYLED: Cell<bool> = const { Cell::new(false) };
    static MOUNTED: Cell<Option<RootHandle>> = const { Cell::new(None) };
}

/// What every view needs.
#[derive(Clone)]
struct App {
    index: Rc<Index>,
    router: Router,
    screenshots: Rc<dyn Fn(usize) -> Option<Screenshots>>,
    /// Whether more screenshots may still arrive.
    loading: Signal<bool>,
}

/// Shows `run` in `parent`, in place of whatever run the document showed before. A run of one test
/// opens on that test. The viewer keeps its state in the URL's fragment.
///
/// `screenshots` is called with a test's index when that test is opened. To show a page with no
/// comparison, give the test the verdict `Skip` and a baseline, and leave the `after` screenshot empty.
pub fn mount(parent: &Element, run: Run, screenshots: impl Fn(usize) -> Option<Screenshots> + 'static) {
    unmount();
    add_stylesheet();
    parent.set_text_content(None);
    let _ = parent.class_list().add_1("viewer");
    let root = create_root(|| {
        let app = App {
            index: Rc::new(Index::new(run)),
            router: Router::new(),
            screenshots: Rc::new(screenshots),
            loading: create_signal(document().ready_state() == "loading"),
        };
        dom::listen(&document(), "readystatechange", move || app.loading.set(false));
        render_in_scope(|| app.view(), parent);
        let parent = parent.clone();
        on_cleanup(move || parent.set_text_content(None));
    });
    MOUNTED.set(Some(root));
}

/// Removes what [`mount`] showed, and frees its screenshots.
pub fn unmount() {
    if let Some(root) = MOUNTED.take() {
        root.run_in(|| root.dispose());
    }
}

/// Gives the document the viewer's colours and controls. [`mount`] does this itself.
pub fn add_stylesheet() {
    // A constructed stylesheet needs no exception in a content security policy.
    if !STYLED.replace(true)
        && let Ok(sheet) = CssStyleSheet::new()
        && sheet.replace_sync(STYLESHEET).is_ok()
    {
        document().adopted_style_sheets().unchecked_into::<js_sys::Array>().push(&sheet);
    }
}

impl App {
    fn view(self) -> View {
        let (index, router) = (Rc::clone(&self.index), self.router);
        let open = create_selector(move || index.find(&router.get().test));
        let mut previous = None;
        View::from_dynamic(move || {
            let open = open.get();
            let came_from = std::mem::replace(&mut previous, open);
            untrack(|| match open {
                Some(at) => test::view(&self, at),
                None => run::view(&self, came_from),
            })
        })
    }
}
