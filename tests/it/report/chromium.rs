//! Just enough of the DevTools protocol to drive headless Chromium over a pipe.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use tempfile::TempDir;

/// Without `--allow-pre-commit-input`, Chromium may drop the keys and clicks that come before a page's first paint.
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --disable-dev-shm-usage --disable-back-forward-cache --remote-debugging-pipe \
    --allow-pre-commit-input --disable-features=PaintHolding --disable-ipc-flooding-protection --disable-hang-monitor \
    --disable-renderer-backgrounding --disable-backgrounding-occluded-windows --disable-background-timer-throttling";
/// Only a browser that has hung takes this long.
const PATIENCE: Duration = Duration::from_secs(600);

/// A browser with one tab.
pub struct Chromium {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Chromium {
    /// Starts `FANSIM_CHROMIUM`, or else the `chromium` on the path.
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // The protocol's pipes are descriptors 3 and 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "${FANSIM_CHROMIUM:-chromium}" "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let texts = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            texts.map_while(|text| serde_json::from_slice(&text).ok()).try_for_each(|one| sender.send(one))
        });
        let mut browser =
            Self { process, messages, session: None, calls: 0, events: Vec::new(), _profile: profile };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let session =
            browser.call("Target.attachToTarget", json!({ "targetId": tab["targetId"], "flatten": true }));
        browser.session = Some(session["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.setLifecycleEventsEnabled", json!({ "enabled": true }));
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser
    }

    fn receive(&self) -> Value {
        self.messages
            .recv_timeout(PATIENCE)
            .expect("no answer from Chromium: is it on PATH, or in FANSIM_CHROMIUM?")
    }

    fn send(&mut self, method: &str, params: Value) {
        self.calls += 1;
        let mut message = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        // A browser that has gone is noticed when it does not answer.
        let _ = self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes());
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].clone();
            }
            self.events.push(message);
        }
    }

    /// Loads a file in a window of this width.
    pub fn open(&mut self, path: &Path, width: u32) {
        let screen = json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.load("Page.navigate", json!({ "url": format!("file://{}", path.display()) }));
    }

    /// Goes back to the page before, which is loaded anew. A script that did so could be gone before it answered.
    pub fn back(&mut self) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let before = &history["entries"][history["currentIndex"].as_u64().unwrap() as usize - 1];
        self.load("Page.navigateToHistoryEntry", json!({ "entryId": before["id"] }));
    }

    /// Navigates, and waits for the new document's own load: that of the one before may still be on its way.
    fn load(&mut self, method: &str, params: Value) {
        let before = self.call("Page.getFrameTree", json!({}))["frameTree"]["frame"]["loaderId"].take();
        self.events.clear();
        self.call(method, params);
        let is_loaded = |event: &Value| {
            let details = &event["params"];
            event["method"] == "Page.lifecycleEvent"
                && details["name"] == "load"
                && details["loaderId"] != before
        };
        while !self.events.iter().any(is_loaded) {
            self.events.push(self.receive());
        }
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let answer = self.call("Runtime.evaluate", params);
        assert!(answer["exceptionDetails"].is_null(), "{script}: {answer}");
        answer["result"]["value"].clone()
    }

    /// The text of every element that fits a selector.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script = format!("[...document.querySelectorAll({selector:?})].map((one) => one.textContent)");
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    /// Moves the mouse to these fractions of an element's width and height. Returns where that is.
    pub fn hover(&mut self, selector: &str, [across, down]: [f64; 2]) -> Value {
        let mut at = self.eval(&format!(
            "(async () => {{
                const element = document.querySelector({selector:?});
                element.scrollIntoView({{ block: 'center' }});
                await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
                const box = element.getBoundingClientRect();
                return {{ x: box.x + {across} * box.width, y: box.y + {down} * box.height }};
            }})()"
        ));
        at["type"] = "mouseMoved".into();
        self.call("Input.dispatchMouseEvent", at.clone());
        at
    }

    /// Presses a key, such as `Tab` or `ArrowLeft`.
    pub fn press(&mut self, key: &str) {
        let code = [("Tab", 9), ("Enter", 13), ("Escape", 27)]
            .iter()
            .find(|one| one.0 == key)
            .map_or(0, |one| one.1);
        let text = if key == "Enter" { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Types over what a field holds.
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.click(selector);
        self.eval("document.activeElement.select()");
        self.call("Input.insertText", json!({ "text": text }));
    }

    /// Picks the option with this text from a list.
    pub fn select(&mut self, selector: &str, text: &str) {
        self.eval(&format!(
            "{{ const list = document.querySelector({selector:?});
                list.value = [...list.options].find((option) => option.text === {text:?}).value;
                list.dispatchEvent(new Event('change')); }}"
        ));
    }

    pub fn click(&mut self, selector: &str) {
        self.click_at(selector, [0.5, 0.5]);
    }

    pub fn click_at(&mut self, selector: &str, fractions: [f64; 2]) {
        let at = self.hover(selector, fractions);
        for kind in ["mousePressed", "mouseReleased"] {
            let event =
                json!({ "type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Every error, console message and request since the page was opened, but for the page's own.
    pub fn noise(&mut self) -> Vec<Value> {
        let page = self.eval("location.href");
        let is_noise = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => {
                ![&page, &json!("data:,")].contains(&&event["params"]["request"]["url"])
            }
            _ => false,
        };
        self.events.iter().filter(is_noise).cloned().collect()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        self.session = None;
        self.send("Browser.close", json!({}));
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
