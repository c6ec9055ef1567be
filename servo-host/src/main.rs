//! A headless Servo behind WebDriver, which stands in for `servoshell` in webtest's own tests.
//! `scripts/servo` builds it.

mod flags;
mod host;
mod window;

use std::panic;
use std::process::{self, ExitCode};

use crossbeam_channel::Sender;
use servo::{EventLoopWaker, ServoBuilder};

use flags::Flags;
use host::Host;

fn main() -> ExitCode {
    match Flags::parse() {
        Ok(flags) => {
            serve(flags);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("servoshell: {error}");
            ExitCode::from(2)
        }
    }
}

/// Answers WebDriver commands until one says to shut down.
fn serve(flags: Flags) {
    abort_on_panic();
    rustls::crypto::aws_lc_rs::default_provider().install_default().expect("nothing else sets a provider");

    let (waker, wakes) = crossbeam_channel::bounded(1);
    let waker = Waker(waker);
    let servo = ServoBuilder::default()
        .opts(flags.options)
        .preferences(flags.preferences.clone())
        .event_loop_waker(waker.clone_box())
        .build();
    servo.setup_logging();

    let mut host = Host::new(&servo, flags.display, flags.url);
    let (sender, commands) = crossbeam_channel::unbounded();
    webdriver_server::start_server(flags.port, sender, waker.clone_box(), flags.preferences);
    while commands.try_iter().try_for_each(|command| host.obey(command)).is_continue() {
        servo.spin_event_loop();
        wakes.recv().expect("this function holds a sender");
    }
}

/// Servo outlives most of its threads, so a panic would otherwise look like a page that hangs.
fn abort_on_panic() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        print(panic);
        // The exception is a panic of the SVG library, which Servo expects and catches.
        if !servo::should_panic_hook_suppress_termination() {
            process::abort();
        }
    }));
}

/// Wakes the main thread. Unparking it would not do: a channel inside Servo can use up that signal.
#[derive(Clone)]
struct Waker(Sender<()>);

impl EventLoopWaker for Waker {
    fn clone_box(&self) -> Box<dyn EventLoopWaker> {
        Box::new(self.clone())
    }

    fn wake(&self) {
        // If the channel is full, a wake is already on its way.
        let _ = self.0.try_send(());
    }
}
