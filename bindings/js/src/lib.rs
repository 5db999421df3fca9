//! The WebAssembly module that the JavaScript package calls. It only converts.

mod files;
mod world;

use fansim::api;
use files::Files;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(text: &str);
}

/// Without this, a panic would say only "unreachable".
#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

/// The version of fansim.
#[wasm_bindgen]
pub fn version() -> String {
    env!("CARGO_PKG_VERSION").to_owned()
}

/// An [`api::Outcome`], with a sweep's files made.
#[wasm_bindgen(getter_with_clone)]
pub struct Outcome {
    pub passed: bool,
    pub text: String,
    pub json: String,
    pub warnings: Vec<String>,
    #[wasm_bindgen(js_name = summaryCsv)]
    pub summary_csv: Option<String>,
    #[wasm_bindgen(js_name = runsCsv)]
    pub runs_csv: Option<String>,
}

/// Throws the command's message as a string.
#[wasm_bindgen]
pub fn call(command: &str, request: &str, files: &Files) -> Result<Outcome, String> {
    let answer = || -> Result<Outcome, api::Error> {
        let api::Outcome { passed, text, json, warnings, swept } =
            api::call(command, request, files, &|_| {})?;
        let summary_csv = swept.as_ref().map(api::Swept::summary_csv).transpose()?;
        let runs_csv = swept.as_ref().and_then(api::Swept::runs_csv).map(str::to_owned);
        Ok(Outcome { passed, text, json, warnings, summary_csv, runs_csv })
    };
    answer().map_err(|error| error.to_string())
}
