//! The page's controls, above the viewer.

use sycamore::{
    prelude::*,
    web::{bind, events, tags::*},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DragEvent, Event, EventTarget, File, FileList, HtmlInputElement};
use webtest_protocol::{Request, Role};
use webtest_viewer::widgets::{action, each, sentence};

use crate::{
    desk::Desk,
    errand::{Error, Result},
};

pub fn view(desk: Desk) -> View {
    accept_drops(desk);
    for event in ["focus", "visibilitychange"] {
        listen(&window(), event, move |_| spawn_local(async move { _ = desk.look_around().await }));
    }
    let controls = div().class("controls").children((
        live_controls(desk),
        test_controls(desk),
        tab_controls(desk),
        recording_controls(desk),
    ));
    let bar = section()
        .attr("aria-label", "Actions")
        .class(move || if desk.busy.get() { "bar busy" } else { "bar" })
        .children(controls)
        .children(p().role("status").children(desk.status))
        .children(p().role("alert").children(move || sentence(&desk.error.get_clone())))
        .children(p().class("meta").children(move || sentence(&desk.hint.get_clone())));
    let welcome = main().class("welcome").hidden(desk.busy).children((
        h1().children("Drop a test here"),
        p().children("Drop one .webtest file to open it, or two to compare them."),
        p().hidden(move || !desk.survey.with(|it| it.can_freeze))
            .children("To make one, press the webtest button in the toolbar while you are on a page."),
    ));
    (bar, welcome, div().r#ref(desk.viewer)).into()
}

/// A button that starts a job. It keeps the focus while the job runs, which a disabled one would not.
fn job<F>(desk: Desk, id: &'static str, label: &'static str, start: impl Fn() -> F + 'static) -> HtmlButton
where
    F: Future<Output = Result<String>> + 'static,
{
    idle(desk, action(label, move || desk.work(start())).id(id))
}

fn idle(desk: Desk, button: HtmlButton) -> HtmlButton {
    button.attr("aria-disabled", move || desk.busy.get().then_some("true"))
}

/// A button that asks for files, and the input behind it.
fn chooser(
    desk: Desk,
    id: &'static str,
    label: &'static str,
    take: impl Fn(Vec<File>) + 'static,
) -> (HtmlButton, HtmlInput) {
    let field = create_node_ref();
    let element = move || field.get().unchecked_into::<HtmlInputElement>();
    let chosen = move |_| {
        let files = listed(element().files());
        // Else choosing the same file again would be no change.
        element().set_value("");
        take(files);
    };
    let input = input().r#type("file").accept(".webtest").hidden(true).id(format!("{id}-file")).r#ref(field);
    (idle(desk, action(label, move || element().click()).id(id)), input.on(events::change, chosen))
}

fn live_controls(desk: Desk) -> HtmlDiv {
    div().hidden(move || desk.role.get() != Some(Role::Live)).children((
        job(desk, "again", "Compare again", move || desk.live(Request::Compare))
            .class("primary")
            .accesskey("a"),
        job(desk, "afresh", "Replay afresh", move || desk.live(Request::Replay)).accesskey("r"),
    ))
}

fn test_controls(desk: Desk) -> HtmlDiv {
    let no_test = move || desk.test.with(Option::is_none);
    let (open, open_input) =
        chooser(desk, "open", "Open a test…", move |files| desk.work(desk.open(files)));
    let (other, other_input) = chooser(desk, "other", "Compare with a file…", move |files| {
        files.into_iter().for_each(|file| desk.work(desk.compare_with_file(file)));
    });
    let save = move || async move { desk.open_test()?.save().map(|()| String::new()) };
    div()
        .children((
            open.bool_attr("autofocus", true),
            open_input.multiple(true),
            other.hidden(no_test),
            other_input,
        ))
        .children(
            job(desk, "replay", "Replay", move || desk.replay())
                .hidden(move || no_test() || desk.role.get() != Some(Role::Host)),
        )
        .children(
            job(desk, "inspect", "Inspect live", move || desk.inspect())
                .hidden(move || no_test() || desk.role.get().is_none()),
        )
        .children(job(desk, "save", "Save", save).hidden(no_test))
}

fn tab_controls(desk: Desk) -> HtmlDiv {
    let tabs = create_selector(move || desk.survey.with(|survey| survey.tabs.clone()));
    let options =
        move || each(tabs.get_clone(), |(id, title)| option().value(id.to_string()).children(title));
    let list = create_node_ref();
    let tab = move || {
        let value = list.get().unchecked_into::<web_sys::HtmlSelectElement>().value();
        value.parse().map_err(|_| Error("no tab is chosen".into()))
    };
    let freeze = job(desk, "freeze", "Freeze tab", move || async move { desk.freeze(tab()?).await });
    let compare =
        job(desk, "tab", "Compare with tab", move || async move { desk.compare_with_tab(tab()?).await });
    div()
        .hidden(move || {
            tabs.with(Vec::is_empty)
                || desk.survey.with(|it| it.snapshots.is_some())
                || desk.role.get() == Some(Role::Live)
        })
        .children(select().attr("aria-label", "Tab").r#ref(list).children(options))
        .children(freeze.hidden(move || !desk.survey.with(|it| it.can_freeze)))
        .children(
            job(desk, "interact", "Record interactions", move || async move { desk.interact(tab()?).await })
                .hidden(move || !desk.survey.with(|it| it.can_freeze)),
        )
        .children(compare.hidden(move || desk.test.with(Option::is_none)))
}

fn recording_controls(desk: Desk) -> HtmlDiv {
    let taken = create_selector(move || desk.survey.with(|it| it.snapshots));
    let names = create_signal(Vec::<Signal<String>>::new());
    let scope = use_current_scope();
    let fields = move || {
        let count = taken.get().unwrap_or_default();
        names.update_silent(|names| names.resize_with(count, || scope.run_in(Signal::default)));
        each((1..).zip(names.get_clone_untracked()), |(nth, name)| {
            let label = format!("Name of snapshot {nth}");
            input().class("name").attr("aria-label", label.clone()).placeholder(label).bind(bind::value, name)
        })
    };
    let finish = move || desk.finish(names.get_clone().into_iter().map(|name| name.get_clone()).collect());
    div().hidden(move || taken.get().is_none()).children((
        fields,
        job(desk, "snapshot", "Take a snapshot", move || desk.take_snapshot()),
        job(desk, "finish", "Stop and save", finish).class("primary"),
        job(desk, "cancel", "Discard", move || desk.cancel()),
    ))
}

fn accept_drops(desk: Desk) {
    listen(&document(), "dragover", |event| event.prevent_default());
    listen(&document(), "drop", move |event| {
        event.prevent_default();
        let files = event.unchecked_into::<DragEvent>().data_transfer().and_then(|dropped| dropped.files());
        desk.work(desk.open(listed(files)));
    });
}

fn listed(files: Option<FileList>) -> Vec<File> {
    files.iter().flat_map(|files| (0..files.length()).filter_map(|at| files.get(at))).collect()
}

/// Listens for as long as the page lives.
fn listen(target: &EventTarget, event: &str, handler: impl Fn(Event) + 'static) {
    let handler = Closure::<dyn Fn(Event)>::new(handler).into_js_value();
    _ = target.add_event_listener_with_callback(event, handler.unchecked_ref());
}
