//! A person's own Firefox: headed, with the packaged extension, and not started by the driver.
//! Marionette only stands in for their hands and eyes.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use super::{Bench, Reply, Screen, Site, eventually};

const TOOLBAR_BUTTON: &str = "#webtest_webtest_invalid-BAP";
/// Installing returns before the background page has started, and until then a key or a click is lost.
const HEARS_HOTKEYS: &str = "
    const { extension } = WebExtensionPolicy.getByID('webtest@webtest.invalid');
    return extension.apiManager.getAPI('commands', extension, 'addon_parent').has('command')";

pub struct Everyday {
    process: Child,
    marionette: BufReader<TcpStream>,
    downloads: PathBuf,
    pub screen: Screen,
    /// The proxy for all that is not on loopback.
    _dead_end: Site,
}

impl Everyday {
    /// Its home folder is that of the bench's commands.
    pub fn start(bench: &Bench) -> Self {
        bench.finish(&mut bench.command(&["extension", "-o", "webtest.xpi"])).exits(0);
        let (profile, downloads) = (bench.path("profile"), bench.path("downloads"));
        let (screen, dead_end) = (Screen::new(), Site::http(|_| Reply::not_found()));
        let prefs = json!({
            "marionette.port": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": downloads,
            "browser.download.alwaysOpenPanel": false,
            "network.dns.forceResolve": "127.0.0.1",
            "network.proxy.type": 1,
            "network.proxy.http": "127.0.0.1",
            "network.proxy.http_port": dead_end.port,
            "network.proxy.ssl": "127.0.0.1",
            "network.proxy.ssl_port": dead_end.port,
            "network.proxy.failover_direct": false,
        });
        let lines =
            prefs.as_object().unwrap().iter().map(|(name, value)| format!("user_pref({name:?}, {value});\n"));
        for folder in [&profile, &downloads] {
            fs::create_dir_all(folder).unwrap();
        }
        fs::write(profile.join("user.js"), lines.collect::<String>()).unwrap();

        let mut command = Command::new(&bench.browser);
        command.args(["--marionette", "--no-remote", "--profile"]).arg(&profile);
        bench
            .confine(&mut command)
            .env("DISPLAY", &screen.display)
            .env("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "1");
        // Firefox's own temporary files are not the product's litter.
        let process =
            command.env("TMPDIR", &profile).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let port =
            || fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        let marionette =
            BufReader::new(TcpStream::connect(("127.0.0.1", eventually("Marionette", port))).unwrap());
        let mut firefox = Self { process, marionette, downloads, screen, _dead_end: dead_end };
        let _greeting = firefox.read();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox.call("Addon:Install", json!({"path": bench.path("webtest.xpi"), "temporary": true}));
        eventually("the extension to listen", || {
            (firefox.in_chrome(|it| it.script(HEARS_HOTKEYS)) == true).then_some(())
        });
        firefox
    }

    fn read(&mut self) -> Value {
        let mut length = Vec::new();
        self.marionette.read_until(b':', &mut length).unwrap();
        let mut message = vec![0; str::from_utf8(&length).unwrap().trim_end_matches(':').parse().unwrap()];
        self.marionette.read_exact(&mut message).unwrap();
        serde_json::from_slice(&message).unwrap()
    }

    fn try_call(&mut self, command: &str, parameters: Value) -> Result<Value, Value> {
        let message = json!([0, 1, command, parameters]).to_string();
        self.marionette.get_mut().write_all(format!("{}:{message}", message.len()).as_bytes()).unwrap();
        let mut reply = self.read();
        let result = reply[3].take();
        if reply[2].is_null() {
            Ok(result.get("value").cloned().unwrap_or(result))
        } else {
            Err(reply[2].take())
        }
    }

    #[track_caller]
    pub fn call(&mut self, command: &str, parameters: Value) -> Value {
        self.try_call(command, parameters).unwrap_or_else(|error| panic!("{command}: {}", error["message"]))
    }

    #[track_caller]
    pub fn script(&mut self, script: &str) -> Value {
        self.call("WebDriver:ExecuteScript", json!({"script": script, "args": []}))
    }

    pub fn in_chrome<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        self.call("Marionette:SetContext", json!({"value": "chrome"}));
        let outcome = act(self);
        self.call("Marionette:SetContext", json!({"value": "content"}));
        outcome
    }

    pub fn visit(&mut self, url: &str) {
        self.call("WebDriver:Navigate", json!({"url": url}));
    }

    #[track_caller]
    fn find(&mut self, selector: &str) -> Value {
        let query = json!({"using": "css selector", "value": selector});
        let found = eventually(selector, || self.try_call("WebDriver:FindElement", query.clone()).ok());
        found.as_object().unwrap().values().next().unwrap().clone()
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        let id = self.find(selector);
        self.call("WebDriver:ElementClick", json!({"id": id}));
    }

    pub fn type_into(&mut self, selector: &str, text: &str) {
        let id = self.find(selector);
        self.call("WebDriver:ElementSendKeys", json!({"id": id, "text": text}));
    }

    pub fn choose_files(&mut self, input: &str, paths: &[PathBuf]) {
        self.type_into(input, &Vec::from_iter(paths.iter().map(|path| path.to_str().unwrap())).join("\n"));
    }

    pub fn press_toolbar_button(&mut self) {
        self.in_chrome(|firefox| firefox.click(TOOLBAR_BUTTON));
    }

    pub fn wait_for_badge(&mut self, text: &str) {
        let script = format!("return document.querySelector('{TOOLBAR_BUTTON}').getAttribute('badge')");
        eventually("the button's badge", || (self.in_chrome(|it| it.script(&script)) == text).then_some(()));
    }

    /// Turns to the first tab whose address starts with `prefix`, without bringing it to the front.
    #[track_caller]
    pub fn turn_to(&mut self, prefix: &str) {
        eventually(&format!("a tab at {prefix}"), || {
            let handles = self.call("WebDriver:GetWindowHandles", json!({}));
            handles.as_array()?.iter().find_map(|handle| {
                self.try_call("WebDriver:SwitchToWindow", json!({"handle": handle, "focus": false})).ok()?;
                self.try_call("WebDriver:GetCurrentURL", json!({}))
                    .ok()?
                    .as_str()?
                    .starts_with(prefix)
                    .then_some(())
            })
        });
    }

    /// Waits until the page says `text`, and gives all that it says. An alert that says otherwise fails.
    #[track_caller]
    pub fn reads(&mut self, text: &str) -> String {
        eventually(&format!("the page to say {text:?}"), || {
            let said = self.script("return document.body?.innerText ?? ''").as_str()?.to_owned();
            assert!(said.contains(text) || !said.contains("That did not work"), "{said}");
            said.contains(text).then_some(said)
        })
    }

    /// Waits for a finished download, and takes it away.
    pub fn take_download(&self, to: PathBuf) {
        let whole = || {
            let files =
                Vec::from_iter(fs::read_dir(&self.downloads).ok()?.flatten().map(|entry| entry.path()));
            let [file] = <[_; 1]>::try_from(files).ok()?;
            (file.extension()? == "webtest" && file.metadata().ok()?.len() > 0).then_some(file)
        };
        fs::rename(eventually("a download", whole), to).unwrap();
    }
}

impl Drop for Everyday {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
