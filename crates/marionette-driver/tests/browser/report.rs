//! The HTML report, opened from disk.

use serde_json::json;

use crate::support::{Bench, Everyday, OLDEST, Site, eventually, firefox};

const TALL: &str =
    "<div id=first style='height: 200px; background: teal'></div><div style='height: 20000px'></div>
    <div id=second style='height: 50px; width: 50px; background: plum'></div>";

/// Whether the outline of the chosen cause is within the screenshots' scroller, on a loaded image.
const IN_SIGHT: &str = "
    const [box, port] = ['.chosen.after', '.scroller'].map(it => document.querySelector(it)?.getBoundingClientRect());
    const shows = image => image.naturalWidth && image.getBoundingClientRect().top <= box.top && image.getBoundingClientRect().bottom > box.top;
    return box?.top >= port?.top && box.top < port.bottom && [...document.images].some(shows)";

#[test]
fn the_report_leads_from_the_list_to_a_cause_and_back() {
    let mut bench = Bench::new();
    bench.browser = firefox(OLDEST);
    bench.freeze(&Site::of(TALL).url("/"), &[]).exits(0);
    bench.write("<img src=x>.webtest", "not an archive");
    bench.write("change.css", "#first { height: 300px !important } #second { width: 70px !important }");
    bench.run(&["<img src=x>.webtest", "--inject-css", "change.css", "--html", "report.html"]).0.exits(1);

    let mut firefox = Everyday::start(&bench);
    firefox.visit(&format!("file://{}", bench.path("report.html").display()));
    assert!(firefox.reads("1 of 2 tests failed").contains("<img src=x>.webtest"));
    assert_eq!(firefox.script("return document.images.length"), 0);
    firefox.click(".verdicts button:nth-of-type(2)");
    assert!(!firefox.reads("page.webtest").contains("<img"));

    firefox.click(".rows a");
    firefox.reads("2 changes");
    firefox.screen.focus("Failed: page.webtest");
    for (key, fragment) in
        [("j", "cause=2"), ("2", "view=slider"), ("3", "view=blink"), ("4", "view=difference")]
    {
        firefox.screen.press(key);
        eventually(fragment, || {
            firefox.script("return location.hash").as_str()?.contains(fragment).then_some(())
        });
        eventually("the cause to be in sight", || (firefox.script(IN_SIGHT) == true).then_some(()));
    }
    firefox.reads("pixels differ");

    firefox.call("WebDriver:Refresh", json!({}));
    eventually("the link to lead to the cause", || (firefox.script(IN_SIGHT) == true).then_some(()));
    assert_eq!(
        firefox.script("return document.querySelector('.cause[aria-expanded=true] code').textContent"),
        "#second"
    );
    firefox.script("history.back()");
    assert!(!firefox.reads("1 of 2 tests failed").contains("<img"), "the filter is kept");
}
