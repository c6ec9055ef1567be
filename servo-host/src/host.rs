//! The WebDriver commands that Servo leaves to its embedder.
//!
//! A reply that cannot be sent is dropped, since the server has given up on it. So is the reply to a
//! command for a closed window, which the server reports as an error.

use std::ops::ControlFlow;

use servo::{Servo, WebDriverCommandMsg as Command, WebDriverLoadStatus, WebDriverScriptCommand, WebViewId};
use url::Url;

use crate::window::{Display, Window};

pub struct Host<'a> {
    servo: &'a Servo,
    display: Display,
    windows: Vec<Window>,
    selected: WebViewId,
}

impl<'a> Host<'a> {
    pub fn new(servo: &'a Servo, display: Display, url: Url) -> Self {
        let first = Window::open(servo, display, url);
        Self { servo, display, selected: first.view.id(), windows: vec![first] }
    }

    /// Breaks when the command is to shut down.
    pub fn obey(&mut self, command: Command) -> ControlFlow<()> {
        if matches!(command, Command::Shutdown) {
            return ControlFlow::Break(());
        }
        self.answer(command);
        ControlFlow::Continue(())
    }

    fn window(&self, id: WebViewId) -> Option<&Window> {
        self.windows.iter().find(|window| window.view.id() == id)
    }

    /// `None` if the window is closed or the reply was dropped.
    fn answer(&mut self, command: Command) -> Option<()> {
        match command {
            Command::NewWindow(_, reply, loaded) => {
                let blank = Url::parse("about:blank").expect("a valid URL");
                let window = Window::open(self.servo, self.display, blank);
                let id = window.view.id();
                window.report_load(loaded);
                self.windows.push(window);
                reply.send(id).ok()?;
            }
            Command::CloseWebView(id, reply) => {
                self.windows.retain(|window| window.view.id() != id);
                reply.send(()).ok()?;
            }
            Command::GetAllWebViews(reply) => {
                reply.send(self.windows.iter().map(|window| window.view.id()).collect()).ok()?;
            }
            Command::IsWebViewOpen(id, reply) => reply.send(self.window(id).is_some()).ok()?,
            Command::SelectWebViewForInteraction(id) => self.selected = id,
            Command::GetWebViewSelectedForInteraction(reply) => {
                reply.send(self.window(self.selected).map(|_| self.selected)).ok()?;
            }

            Command::GetWindowRect(id, reply) | Command::MaximizeWebView(id, reply) => {
                reply.send(self.window(id)?.rect()).ok()?;
            }
            Command::GetViewportSize(id, reply) => {
                reply.send(self.window(id)?.rect().size().to_f32()).ok()?
            }
            Command::SetWindowRect(id, rect, reply) => {
                let window = self.window(id)?;
                window.resize(rect.size());
                reply.send(window.rect()).ok()?;
            }

            Command::LoadUrl(id, url, loaded) => {
                let window = self.window(id)?;
                window.report_load(Some(loaded));
                window.view.load(url);
            }
            Command::Refresh(id, loaded) => {
                let window = self.window(id)?;
                window.report_load(Some(loaded));
                window.view.reload();
            }
            Command::GoBack(_, loaded) | Command::GoForward(_, loaded) => {
                eprintln!("servoshell: this host cannot go back or forward");
                loaded.send(WebDriverLoadStatus::Timeout).ok()?;
            }

            Command::InputEvent(id, event, handled) => self.window(id)?.input(event, handled),
            Command::TakeScreenshot(id, area, reply) => {
                let area = area.map(|area| area.to_box2d().into());
                self.window(id)?.view.take_screenshot(area, move |image| drop(reply.send(image)));
            }
            Command::ResetAllCookies(reply) => {
                self.servo.site_data_manager().clear_cookies(None);
                reply.send(()).ok()?;
            }

            // A dialog is dismissed as it opens, so there never is one.
            Command::CurrentUserPrompt(_, reply) => reply.send(None).ok()?,
            Command::HandleUserPrompt(_, _, reply) | Command::GetAlertText(_, reply) => {
                reply.send(Err(())).ok()?;
            }
            Command::SendAlertText(..) => {}

            command => {
                self.watch_loads(&command);
                self.servo.execute_webdriver_command(command);
            }
        }
        Some(())
    }

    /// A script or a click may navigate. The server hears of the start from Servo, and of the end from us.
    fn watch_loads(&self, command: &Command) -> Option<()> {
        let Command::ScriptCommand(_, command) = command else { return None };
        match command {
            WebDriverScriptCommand::AddLoadStatusSender(id, reply) => {
                self.window(*id)?.report_load(Some(reply.clone()));
            }
            WebDriverScriptCommand::RemoveLoadStatusSender(id) => self.window(*id)?.report_load(None),
            _ => {}
        }
        Some(())
    }
}
