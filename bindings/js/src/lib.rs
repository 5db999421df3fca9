//! The WebAssembly module that the JavaScript package calls. It only converts.

use wasm_bindgen::prelude::*;

/// The version of fansim.
#[wasm_bindgen]
pub fn version() -> String {
    env!("CARGO_PKG_VERSION").to_owned()
}
