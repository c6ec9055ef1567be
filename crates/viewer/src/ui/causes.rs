//! A test's ranked causes and findings. The chosen one opens to show its box model and styles, or its diff.

use std::rc::Rc;

use layout_diff::{BoxState, Cause, Scope};
use sycamore::{prelude::*, web::tags::*};
use webtest_format::Rect;
use webtest_results::{Finding, TestResult};

use super::{dom, route::Router, widgets::*};
use crate::words;

/// One item of the list.
#[derive(Clone)]
pub enum Change {
    Cause(Box<Cause>),
    Finding(Finding),
}

impl Change {
    fn sentence(&self) -> &str {
        match self {
            Self::Cause(cause) => &cause.sentence,
            Self::Finding(finding) => &finding.sentence,
        }
    }

    /// Where it is in the baseline, and now.
    pub fn rects(&self) -> [Option<Rect>; 2] {
        match self {
            Self::Cause(cause) => [&cause.before, &cause.after].map(|it| it.as_ref().map(|it| it.rect)),
            Self::Finding(finding) => [finding.before, finding.after],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Causes {
    /// The visible causes and the findings, then the invisible causes.
    all: Signal<Rc<[Change]>>,
    pub visible: usize,
    pub chosen: ReadSignal<Option<usize>>,
    /// Fires on every choice, even of the cause that was already chosen.
    pub choices: Signal<()>,
    router: Router,
}

impl Causes {
    pub fn new(test: &TestResult, router: Router) -> Self {
        let [seen, unseen] =
            [&test.causes, &test.invisible].map(|all| all.iter().map(|it| Change::Cause(it.clone().into())));
        let all: Rc<[Change]> =
            seen.chain(test.findings.iter().cloned().map(Change::Finding)).chain(unseen).collect();
        let (total, visible) = (all.len(), test.sentences().count());
        let chosen = create_selector(move || {
            let asked = router.get().cause.parse().ok().filter(|number| (1..=total).contains(number));
            asked.map(|number| number - 1).or((visible > 0).then_some(0))
        });
        Self { all: create_signal(all), visible, chosen, choices: create_signal(()), router }
    }

    pub fn all(self) -> Rc<[Change]> {
        self.all.get_clone_untracked()
    }

    pub fn current(self) -> Option<Change> {
        self.chosen.get().map(|at| self.all()[at].clone())
    }

    pub fn choose(self, at: usize) {
        self.router.replace(|route| route.cause = (at + 1).to_string());
        self.choices.set(());
        show_in_list(at);
    }

    pub fn step(self, by: isize) {
        let next = self.chosen.get().map_or(Some(0), |at| at.checked_add_signed(by));
        if let Some(at) = next.filter(|at| *at < self.all().len()) {
            self.choose(at);
            dom::focus(&format!("#cause-{at}"));
        }
    }

    pub fn view(self) -> View {
        if let Some(linked @ 1..) = self.chosen.get() {
            on_mount(move || show_in_list(linked));
        }
        let invisible = self.all().len() - self.visible;
        let needed = move |first: usize, total| {
            move || {
                self.chosen
                    .get()
                    .and_then(|at| at.checked_sub(first))
                    .filter(|at| *at < total)
                    .map_or(0, |at| at + 1)
            }
        };
        let list = |class, first, total| {
            long_list(class, total, needed(first, total), move |at| self.item(first + at))
        };
        let seen = when(self.visible > 0, || {
            (h2().children(words::count(self.visible, "change", "changes")), list("causes", 0, self.visible))
        });
        let unseen = when(invisible > 0, || {
            let holds_chosen = create_selector(move || needed(self.visible, invisible)() > 0);
            details()
                .open(holds_chosen)
                .children(summary().children(words::count(
                    invisible,
                    "invisible change",
                    "invisible changes",
                )))
                .children(p().class("meta").children("Nobody can see these, so they do not fail the test."))
                .children(list("invisible-causes", self.visible, invisible))
        });
        (seen, unseen).into()
    }

    fn item(self, at: usize) -> View {
        let open = create_selector(move || self.chosen.get() == Some(at));
        let check = match &self.all()[at] {
            Change::Finding(finding) => (span().class("tag").children(finding.check.name()), " ").into(),
            Change::Cause(_) => View::new(),
        };
        let label = (
            span().class("number").children(at + 1),
            " ",
            span().children((check, sentence(self.all()[at].sentence()))),
        );
        let head = action(label, move || self.choose(at))
            .id(format!("cause-{at}"))
            .class("cause")
            .attr("aria-expanded", move || open.get().to_string());
        let body = move || match &self.all()[at] {
            Change::Cause(cause) => particulars(cause),
            Change::Finding(finding) => evidence(finding),
        };
        (head, move || when(open.get(), body)).into()
    }
}

fn show_in_list(at: usize) {
    dom::scroll_into_view(&format!("li:has(> #cause-{at})"));
}

/// The way to an element, unless the sentence tells it.
fn element(within: &[Scope], selector: &str, sentence: &str) -> View {
    let scopes =
        each(words::scopes(within), |(what, selector)| View::from((what, " ", mono(selector), " › ")));
    let named = within.is_empty() && words::spans(sentence).any(|it| it == (selector, true));
    when(!named, || p().class("selector").children((scopes, mono(selector))))
}

fn evidence(finding: &Finding) -> View {
    let lines = each(&finding.lines, |line| match line.chars().next() {
        Some('-') => View::from(del().class("before").children(line.clone())),
        Some('+') => ins().class("after").children(line.clone()).into(),
        _ => span().children(line.clone()).into(),
    });
    let element = each(&finding.selector, |it| element(&finding.within, it, &finding.sentence));
    let diff = when(!finding.lines.is_empty(), || pre().class("diff").children(lines));
    div().class("particulars").children((element, diff)).into()
}

fn particulars(cause: &Cause) -> View {
    let followers = when(cause.affected > 0, || {
        p().class("meta").children(format!(
            "In all, {} changed with it.",
            words::count(cause.affected, "other box", "other boxes")
        ))
    });
    div()
        .class("particulars")
        .children(element(&cause.within, &cause.selector, &cause.sentence))
        .children((styles(cause), box_model(cause), followers))
        .into()
}

fn styles(cause: &Cause) -> View {
    when(!cause.styles.is_empty(), || {
        let names = each(["Style", "Baseline", "Now"], |name| th().attr("scope", "col").children(name));
        let rows = each(&cause.styles, |style| {
            tr().children(th().attr("scope", "row").children(style.property.clone()))
                .children(td().class("before").children(style.before.clone()))
                .children(td().class("after").children(style.after.clone()))
        });
        table().children((thead().children(tr().children(names)), tbody().children(rows)))
    })
}

/// One measure of the box. If it changed, both values show.
fn measure(cause: &Cause, name: String, read: impl Fn(&BoxState) -> f32) -> HtmlSpan {
    let [before, after] =
        [&cause.before, &cause.after].map(|it| it.as_ref().map(|it| words::length(read(it))));
    let value: View = match (before, after) {
        (Some(before), Some(after)) if before != after => {
            let to = span().class("unseen").children(" changed to ");
            (del().class("before").children(before), to, ins().class("after").children(after)).into()
        }
        (before, after) => before.or(after).unwrap_or_default().into(),
    };
    span().class("measure").children((span().class("unseen").children(name + " "), value))
}

fn box_model(cause: &Cause) -> View {
    let ring = |name: &'static str, read: fn(&BoxState) -> [f32; 4], inner: View| -> View {
        let sides = each(["top", "right", "bottom", "left"].into_iter().enumerate(), |(at, side)| {
            measure(cause, format!("{name} {side}"), |it| read(it)[at])
                .prop("style", format!("grid-area: {side}"))
        });
        div().class("ring").attr("data-name", name).children((sides, inner)).into()
    };
    // The space that a box's border and padding take on two opposite sides.
    let inset = |it: &BoxState, side: usize| {
        it.border[side] + it.border[side + 2] + it.padding[side] + it.padding[side + 2]
    };
    let content = div().class("content").children((
        measure(cause, "content width".into(), |it| (it.rect.width - inset(it, 1)).max(0.0)),
        " × ",
        measure(cause, "content height".into(), |it| (it.rect.height - inset(it, 0)).max(0.0)),
    ));
    let rings = ring("padding", |it| it.padding, content.into());
    let rings = ring("margin", |it| it.margin, ring("border", |it| it.border, rings));
    let outer = |name: &'static str, read: fn(&BoxState) -> f32| {
        div().children((dt().children(name), dd().children(measure(cause, String::new(), read))))
    };
    let border_box = dl().class("border-box").children((
        outer("x", |it| it.rect.x),
        outer("y", |it| it.rect.y),
        outer("width", |it| it.rect.width),
        outer("height", |it| it.rect.height),
    ));
    group("box-model", "Box model").children((border_box, rings)).into()
}
