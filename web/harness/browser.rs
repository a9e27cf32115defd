//! Headless Chromium, through ChromeDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::RgbaImage;
use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(300);
const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--autoplay-policy=document-user-activation-required",
];
/// Keeps what a page logs or throws in `logs` and `errors`. Warnings count as logs.
const RECORD_CONSOLE: &str = "
    window.logs = []; window.errors = [];
    for (const [level, list] of [['log', logs], ['warn', logs], ['error', errors]])
        console[level] = (...parts) => list.push(parts.join(' '));
    addEventListener('error', (event) => errors.push(event.message));
    addEventListener('unhandledrejection', (event) => errors.push(String(event.reason)));";

pub struct Browser {
    driver: Child,
    agent: ureq::Agent,
    session: String,
    profile: TempDir,
}

impl Browser {
    /// With empty storage, and a page of 960 by 540 pixels.
    pub fn start(more_flags: &[&str]) -> Self {
        let mut command = Command::new("chromedriver");
        let mut driver =
            command.arg("--port=0").stdout(Stdio::piped()).spawn().expect("chromedriver");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
        });
        std::thread::spawn(move || lines.for_each(drop));
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let (agent, profile) = (config.build().into(), TempDir::new().unwrap());
        let session = format!("http://127.0.0.1:{}/session", port.expect("chromedriver's port"));
        let mut browser = Self { driver, agent, session, profile };

        let mut flags = Vec::from_iter(FLAGS.iter().chain(more_flags).map(|flag| flag.to_string()));
        flags.push(format!("--user-data-dir={}", browser.profile.path().display()));
        if browser.profile.path().metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox".into());
        }
        // ChromeDriver would otherwise spare a hidden tab the throttling that players get.
        let excluded =
            ["disable-backgrounding-occluded-windows", "disable-background-timer-throttling"];
        let wanted = json!({
            "pageLoadStrategy": "eager",
            "timeouts": { "script": PATIENCE.as_millis() as u64 },
            "goog:chromeOptions": { "args": flags, "excludeSwitches": excluded },
        });
        let started = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap());
        browser.resize(960, 540, 1.0);
        browser.before_each_page(RECORD_CONSOLE);
        browser
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url }));
    }

    pub fn before_each_page(&self, script: &str) {
        self.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }));
    }

    /// The value of a JavaScript expression, or of its promise. The page doesn't take this for a gesture.
    pub fn evaluate(&self, expression: &str) -> Value {
        let call = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut answer = self.devtools("Runtime.evaluate", call);
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {}",
            answer["exceptionDetails"]
        );
        answer["result"]["value"].take()
    }

    /// Gives the expression's first value that isn't `false` or missing. It fails if the page reports an error first.
    pub fn wait_for(&self, expression: &str) -> Value {
        self.wait_until(expression, || {
            let both = self.evaluate(&format!("[{expression}, errors]"));
            let value =
                Some(both[0].clone()).filter(|it| !matches!(it, Value::Null | Value::Bool(false)));
            assert!(value.is_some() || both[1] == json!([]), "{}, before {expression}", both[1]);
            value
        })
    }

    pub fn wait_until<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(value) = look() {
                return value;
            }
            assert!(
                began.elapsed() < PATIENCE,
                "never {what}: {:.2000}",
                self.evaluate("logs.join()")
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// The JSON objects that the page has logged, of those that have `key`.
    pub fn reports(&self, key: &str) -> Vec<Value> {
        let logs = self.evaluate("logs");
        let parse = |line: &Value| serde_json::from_str::<Value>(line.as_str()?).ok();
        logs.as_array()
            .unwrap()
            .iter()
            .filter_map(parse)
            .filter(|it| it.get(key).is_some())
            .collect()
    }

    /// Waits for the report of that number among those with `key`, counted from 0.
    pub fn report(&self, key: &str, number: usize) -> Value {
        let found =
            format!("logs.filter((it) => it[0] == '{{' && '{key}' in JSON.parse(it))[{number}]");
        serde_json::from_str(self.wait_for(&found).as_str().unwrap()).unwrap()
    }

    /// Has the probe do one thing, and waits for its next report with `key`.
    pub fn ask(&self, verb: &str, paths: &[impl AsRef<str>], key: &str) -> Value {
        let number = self.reports(key).len();
        self.tell(verb, paths);
        self.report(key, number)
    }

    pub fn tell(&self, verb: &str, paths: &[impl AsRef<str>]) {
        let paths = Vec::from_iter(paths.iter().map(AsRef::as_ref));
        self.evaluate(&format!("commands.push({})", json!([verb, paths])));
    }

    /// As a real keyboard would. `key` is a character, or one of WebDriver's codes.
    pub fn press(&self, key: char) {
        let actions = ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        );
    }

    pub fn tap(&self, x: u32, y: u32) {
        for (kind, points) in [("touchStart", json!([{ "x": x, "y": y }])), ("touchEnd", json!([]))]
        {
            self.devtools(
                "Input.dispatchTouchEvent",
                json!({ "type": kind, "touchPoints": points }),
            );
        }
    }

    pub fn resize(&self, width: u32, height: u32, scale: f32) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn set_hidden(&self, is_hidden: bool) {
        let window = &self.devtools("Browser.getWindowForTarget", json!({}))["windowId"];
        let bounds = json!({ "windowState": if is_hidden { "minimized" } else { "normal" } });
        self.devtools("Browser.setWindowBounds", json!({ "windowId": window, "bounds": bounds }));
        self.wait_for(&format!("document.hidden == {is_hidden}"));
    }

    /// It is also saved, as `screenshots/NAME.png` beside the sites.
    pub fn screenshot(&self, name: &str) -> RgbaImage {
        Self::save(
            name,
            self.devtools("Page.captureScreenshot", json!({}))["data"].as_str().unwrap(),
        )
    }

    pub fn save(name: &str, base64_png: &str) -> RgbaImage {
        let (file, folder) =
            (BASE64_STANDARD.decode(base64_png).unwrap(), super::site("screenshots"));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{name}.png")), &file).unwrap();
        image::load_from_memory(&file).unwrap().into_rgba8()
    }

    /// The memory of the browser's processes that no file backs, in bytes. With a software adapter that
    /// includes the textures.
    pub fn memory(&self) -> u64 {
        let profile = self.profile.path().to_string_lossy();
        let of_process = |entry: std::fs::DirEntry| {
            let read = |name| std::fs::read_to_string(entry.path().join(name)).ok();
            read("cmdline").filter(|command| command.contains(&*profile))?;
            let status = read("status")?;
            let kilobytes = status.split_once("RssAnon:")?.1.split_whitespace().next()?;
            kilobytes.parse::<u64>().ok()
        };
        1024 * std::fs::read_dir("/proc").unwrap().flatten().filter_map(of_process).sum::<u64>()
    }

    pub fn devtools(&self, method: &str, parameters: Value) -> Value {
        self.post("/goog/cdp/execute", json!({ "cmd": method, "params": parameters }))
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let mut response =
            self.agent.post(format!("{}{path}", self.session)).send_json(&body).unwrap();
        let mut answer: Value =
            response.body_mut().with_config().limit(u64::MAX).read_json().unwrap();
        assert!(response.status().is_success(), "{body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
